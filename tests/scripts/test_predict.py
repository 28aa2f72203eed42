import csv
import json
import signal
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from mner.scripts.main import main
from support.batches import about, names
from support.corpora import picture, write_json_lines
from support.processes import MNER, python
from support.servers import serving

POST = "Ada Quill visits Oslo today"
FOUND = [("Ada Quill", "PER"), ("Oslo", "LOC")]
KILLED_IN_THE_SECOND_CHUNK = """
import os, signal, sys
from mner.serving.journal import Journal
from mner.scripts.main import main
append = Journal.append
def append_or_die(journal, results):
    if journal.done:
        with journal.path.open("a") as file:
            file.write('{"entities": [')
        os.kill(os.getpid(), signal.SIGKILL)
    append(journal, results)
Journal.append = append_or_die
main()
"""


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def predict(checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: main(["predict", "--model", checkpoint, "--box_threshold", "0", *flags])


@pytest.fixture
def many(checkpoint, tmp_path):
    """A job of three chunks."""
    posts = [{"id": at, "text": f"{POST} {at}" if at % 3 else "we saw Bo in Lima"} for at in range(1100)]
    return ["predict", "--model", checkpoint, "--input", str(write_json_lines(tmp_path / "many.jsonl", posts))]


@pytest.fixture
def ray_folder():
    """Short, because Ray puts sockets in it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_one_post(predict, tmp_path, capsys):
    picture().save("a.png")
    assert predict(POST, "--image", "a.png", "--html", "page.html") == 0
    assert names(json.loads(capsys.readouterr().out)) == FOUND
    assert 'class="box"' in (tmp_path / "page.html").read_text()


def test_a_bad_image_costs_only_its_boxes(predict, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    picture().save("in/a.png")
    (tmp_path / "in/posts.csv").write_text(f"id;Text;Image\n007;{POST};a.png\n8;{POST};absent.png\n9;{POST};\n")
    assert predict("--input", "in/posts.csv", "--output", "out.jsonl", "--html", "page.html") == 1
    rows = read(tmp_path / "out.jsonl")
    assert [(row["id"], names(row["entities"]), "error" in row) for row in rows] == [
        ("007", FOUND, False),
        ("8", FOUND, True),
        ("9", FOUND, False),
    ]
    assert [row["entities"][0]["box"] is not None for row in rows] == [True, False, False]
    assert "3 rows, 6 entities, 1 rows with an error\n  line 3: " in capsys.readouterr().err
    assert (tmp_path / "page.html").read_text().count("<section") == 3


def test_csv_output_keeps_formulas_as_text_and_own_columns_apart(predict, tmp_path):
    write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "note": "=1+1", "entities": "mine"}])
    assert predict("--input", "in.jsonl", "--output", "out.csv") == 0
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["note"], row["entities"], names(json.loads(row["mner_entities"]))) == ("'=1+1", "mine", FOUND)


def test_parquet_keeps_its_types(predict):
    table = pyarrow.table({"tweet": [POST, None], "n": pyarrow.array([1, 2], pyarrow.int8())})
    pyarrow.parquet.write_table(table, "in.parquet")
    assert predict("--input", "in.parquet", "--output", "out.parquet", "--text_column", "tweet") == 0
    written = pyarrow.parquet.read_table("out.parquet")
    assert written.select(["tweet", "n"]) == table
    assert list(map(names, written["entities"].to_pylist())) == [FOUND, []]


def test_urls_in_files_need_the_flag(predict, tmp_path):
    picture().save("a.png")
    asked = []
    with serving(lambda _, path, __: asked.append(path) or (200, {}, (tmp_path / "a.png").read_bytes())) as address:
        write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "image": f"{address}/a.png"}])
        assert (predict("--input", "in.jsonl", "--output", "out.jsonl"), asked) == (1, [])
        assert (predict("--input", "in.jsonl", "--output", "out.jsonl", "--fetch_urls"), asked) == (0, ["/a.png"])


def test_the_input_is_never_overwritten(predict, tmp_path, capsys):
    before = write_json_lines(tmp_path / "in.jsonl", [{"text": POST}]).read_text()
    (tmp_path / "link.jsonl").symlink_to("in.jsonl")
    assert predict("--input", "in.jsonl", "--output", "link.jsonl") == 2
    assert "is the input" in capsys.readouterr().err and (tmp_path / "in.jsonl").read_text() == before


def test_a_killed_job_resumes_with_no_row_lost_or_doubled(many, tmp_path, caplog):
    job = [*many, "--output", str(tmp_path / "resumed.jsonl")]
    python("-c", KILLED_IN_THE_SECOND_CHUNK, *job, status=-signal.SIGKILL)
    assert main([*job, "--threshold", "0.9"]) == 2
    assert main(job) == main([*many, "--output", str(tmp_path / "whole.jsonl")]) == 0
    assert "Resuming after row 512" in caplog.text
    whole = read(tmp_path / "whole.jsonl")
    assert read(tmp_path / "resumed.jsonl") == [row | {"entities": about(row["entities"])} for row in whole]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.jsonl", "resumed.jsonl", "whole.jsonl"]


def test_two_ray_workers_give_the_single_process_output(many, tmp_path, ray_folder):
    python(*MNER, *many, "--output", tmp_path / "ray.jsonl", "--ray", "--workers", 2, RAY_TMPDIR=ray_folder)
    assert main([*many, "--output", str(tmp_path / "one.jsonl")]) == 0
    one = read(tmp_path / "one.jsonl")
    assert read(tmp_path / "ray.jsonl") == [row | {"entities": about(row["entities"], 1e-6)} for row in one]
    logs = {path.name for path in (ray_folder / "ray" / "session_latest" / "logs").iterdir()}
    assert "raylet.out" in logs and "dashboard.log" not in logs
