import subprocess
import sys
import tomllib
from pathlib import Path

import mner
from support.processes import python

ROOT = Path(__file__).resolve().parents[1]


def test_tests_and_their_processes_run_the_working_tree(tmp_path):
    expected = ROOT / "modeling" / "modeling_mner.py"
    assert Path(mner.modeling.modeling_mner.__file__) == expected
    found = python("-c", "from importlib.util import find_spec; print(find_spec('mner').origin)", cwd=tmp_path)
    assert ROOT in Path(found.stdout.strip()).parents


def test_help_imports_no_heavy_library():
    script = "import sys, mner_command\ntry: mner_command.main(['--help'])\nfinally: assert 'torch' not in sys.modules"
    assert "predict" in python("-c", script).stdout


def test_one_text_imports_no_library_for_tables_charts_or_training(checkpoint):
    script = "import gc, sys, mner_command; mner_command.main(sys.argv[1:]); print(gc.isenabled(), *sys.modules)"
    printed = set(python("-c", script, "predict", "Bo visits Oslo", "--model", str(checkpoint)).stdout.split())
    assert {'"Oslo",', "True"} <= printed
    assert not printed & {"datasets", "matplotlib", "onnxruntime", "openpyxl", "peft", "pyarrow", "scipy", "timm"}


def test_the_command_keeps_its_status_its_output_and_the_clean_up_of_libraries():
    work = "lambda: [atexit.register(print, 'cleaned'), print('said'), 3][2]"
    script = f"import atexit, mner_command; mner_command.main = {work}; mner_command.console()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (3, ["said", "cleaned"])


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [path.parent.relative_to(ROOT / "src") for path in ROOT.glob("src/mner/**/__init__.py")]
    for top in ("modeling", "processing", "hub", "scripts"):
        folders += ["mner" / path.parent.relative_to(ROOT) for path in (ROOT / top).rglob("__init__.py")]
    assert sorted(listed) == sorted(".".join(folder.parts) for folder in folders)
