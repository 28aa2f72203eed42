"""Runs each page's `python` and `bash` blocks in order, on tiny models.

`console` blocks install, upload, serve or launch processes; those commands have tests of their own.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib.cbook import get_sample_data

import mner
from mner.drawing.screenshot import SAMPLE_POST, Screenshot
from mner.inference.installed_pipeline import load_pipeline
from mner.scripts.api_reference import api_reference
from mner.scripts.train import parse_overrides
from mner.training.recipe import SECTIONS, load_recipe
from mner_command import main
from support import tiny
from support.boxed import write_boxed_posts
from support.corpora import picture, voc, write_twitter
from support.recipes import tiny_parts

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def stand_ins(checkpoint, tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("base", "open")}
    ner = load_pipeline(checkpoint)
    ner.model.config.other_readers = {"labels": "open"}
    ner.save_pretrained(folders["base"])
    tiny.pipeline(reader="open", grounder_kind="owlvit", linker=True).save_pretrained(folders["open"])
    return {name: str(folder) for name, folder in folders.items()} | {"small": checkpoint}


@pytest.fixture
def users_folder(tmp_path, monkeypatch, parts, stand_ins, flickr):
    def load_tiny_recipe(name, settings):
        swaps = tiny_parts(load_recipe(name, settings).run, parts, stand_ins["base"])
        return load_recipe(name, settings | swaps | {"max_train_posts": 4, "cache_dir": "cache"})

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mner.training.run.load_recipe", load_tiny_recipe)
    for owner in (mner, mner.hub.builtin.assemble, mner.inference.installed_pipeline):
        monkeypatch.setattr(owner, "builtin", lambda name="base", images=True: stand_ins.get(name, stand_ins["base"]))
    for name in ("my-corpus", "data/twitter2015", "data/twitter2017", "data/genia"):
        write_twitter(Path(name))
    shutil.copytree(flickr, "data/flickr30k_entities")
    shutil.copy(get_sample_data("grace_hopper.jpg", asfileobj=False), "hopper.jpg")
    Screenshot(SAMPLE_POST).image.save("screenshot.png")
    Path("posts.csv").write_text("text,image\nBo visits Oslo,hopper.jpg\n")
    write_boxed_posts(Path("my-boxed-posts"))
    Path("my-boxes").mkdir()
    picture().save("my-boxes/a.png")
    Path("my-boxes/a.xml").write_text(voc([(["PER"], [8, 8, 40, 36])]))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_snippets_run(page, users_folder, parts, monkeypatch):
    variables = {}
    if page.name == "README.md":  # a newcomer has no file yet
        Path("empty").mkdir()
        monkeypatch.chdir("empty")
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, variables)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            tiny = ["--encoder", parts["encoder"], "--similarity", "0"] * (arguments[:2] == ["corpus", "transfer"])
            assert (program, main(arguments + tiny)) == ("mner", 0), arguments


def test_every_ablation_flag_is_a_setting():
    rows = re.findall(r"\| `(--[^`]+)` \|", (ROOT / "docs/papers.md").read_text().replace(" K`", " 2`"))
    assert len(rows) > 15
    for flags in rows:
        overrides = parse_overrides(flags.split())
        assert load_recipe("paper/twitter2015", overrides).given != load_recipe("paper/twitter2015").given, flags


def test_every_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    assert [name for name in SECTIONS["run"] | SECTIONS["model"] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text().lower().replace("-", " "), anchor


def test_the_api_reference_is_that_of_the_docstrings():
    assert (ROOT / "docs/api.md").read_text() == api_reference() + "\n"
