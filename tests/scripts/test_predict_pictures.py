"""Posts that are only pictures, the names in pictures, and catalogues, on the command line."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

from mner.data.result_tables import ResultTable
from mner.data.table_files import read_table
from mner.inference.engine import Engine
from mner.scripts import predict_file as command
from mner_command import main
from support.clips import scenery, video
from support.corpora import picture, write_json_lines
from support.pictured import NAME, find_a_name_in_every_picture
from support.servers import serving

POST, JOB = "Bo visits Oslo today", ["--input", "in.csv", "--output", "out.jsonl"]


@pytest.fixture
def predict(checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    find_a_name_in_every_picture(monkeypatch)
    picture().save("a.png")
    return lambda *flags: main(["predict", "--model", checkpoint, *flags])


def read(path="out.jsonl"):
    def parsed(key, value):
        return json.loads(value) if key in ("entities", "spotted", "image_sizes") and isinstance(value, str) else value

    return [{key: parsed(key, value) for key, value in row.items()} for _, row in read_table(Path(path), ["image"])]


def spotted(rows):
    return [[one["name"] for one in row["spotted"]] for row in rows]


def interrupted(predict, *flags):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ResultTable, "write", interrupt)
        assert predict(*flags) == 130


def test_one_picture_is_a_post(predict, capsys):
    assert predict("--image", "a.png", "--html", "page.html") == 0
    assert json.loads(capsys.readouterr().out) == [NAME.as_dict()]
    assert "Dana Reed" in Path("page.html").read_text()
    for flags, words in (([], ["Bo", "Oslo"]), (["--picture_names"], ["Bo", "Oslo", "Dana Reed"])):
        assert predict(POST, "--image", "a.png", *flags) == 0
        assert [entity["word"] for entity in json.loads(capsys.readouterr().out)] == words


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_picture_names_fill_spotted(predict, capsys, output):
    Path("in.csv").write_text(f"text,image\n{POST},a.png\n{POST},\n")
    assert predict("--input", "in.csv", "--output", output, "--picture_names", "--html", "page.html") == 0
    assert "2 rows, 4 entities, 1 names in pictures alone" in capsys.readouterr().err
    rows, whole = read(output), {key: value for key, value in NAME.as_dict().items() if key not in ("start", "end")}
    assert [row["spotted"] for row in rows] == [[{"name": whole.pop("word")} | whole], []]
    assert [(entity["word"], entity["id"]) for entity in rows[0]["entities"]] == [("Bo", None), ("Oslo", None)]
    assert [row["image_sizes"] for row in rows] == [[[64, 48]], []]
    assert "Dana Reed" in Path("page.html").read_text()


def test_a_row_with_no_text_is_read_as_its_picture_and_no_column_varies(predict):
    posts = [{"text": POST, "image": "a.png"}, {"text": " ", "image": "a.png"}, {"image": "a.png", "likes": 7}]
    write_json_lines(Path("in.jsonl"), [*posts, {"image": "a.png", "caption": "lol"}])
    assert predict("--input", "in.jsonl", "--output", "out.jsonl") == 1
    assert spotted(read()) == [[], ["Dana Reed"], ["Dana Reed"], ["Dana Reed"]]
    assert [row.get("error") for row in read()] == [None, None, None, "the row has no 'text'"]
    assert predict("--input", "in.jsonl", "--output", "out.jsonl", "--picture_names", "false") == 1
    assert spotted(read()) == [[]] * 4


@pytest.mark.parametrize(
    "table",
    [
        "image\na.png\n",
        "Screenshots\n\nid;Image;author;posted\n7;a.png;Ada Quill;Tue Mar 3 16:32:35 UTC 2026\n",
        "text,image,link\n,a.png,https://photos.test/a-fine-day\n",
    ],
)
def test_a_table_of_pictures(predict, table):
    Path("in.csv").write_text(table)
    assert predict(*JOB) == 0
    assert (spotted(read()), read()[0]["entities"]) == ([["Dana Reed"]], [])


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("caption", "lol"),
        ("Post Body", "wow"),
        ("Inhalt", "Bo besucht Oslo 2026 https://t.test/20260304"),
        ("正文", "我们今天去北京"),
    ],
)
def test_a_text_under_another_heading_is_not_overlooked(predict, capsys, column, cell):
    Path("in.csv").write_text(f"photo,{column}\na.png,\na.png,{cell}\n", encoding="utf-8")
    assert predict(*JOB) == 2 and "has no column 'text'" in capsys.readouterr().err
    assert predict(*JOB, "--image_column", "photo") == 2
    assert f"{column!r} may hold the text (line 3)" in capsys.readouterr().err
    assert predict(*JOB, "--image_column", "photo", "--no_text") == 0
    assert json.loads(Path("out.jsonl").read_text().splitlines()[1])[column] == cell


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        ("image\na.png\n", ["--text_column", "text"], "has no column 'text'"),
        ("image\na.png,b\n", [], "line 2: 2 cells under 1 columns"),
        ("image\na.png\n", ["--picture_names", "false"], "nothing to look for"),
        ("text,photo\nBo,a.png\n", ["--picture_names"], "name one with --image_column"),
        ("text,photo\nBo,a.png\n", ["--no_text"], "Name one with --image_column"),
    ],
)
def test_a_job_that_could_find_nothing_is_refused(predict, capsys, table, flags, cause):
    Path("in.csv").write_text(table)
    assert predict(*JOB, *flags) == 2 and cause.lower() in capsys.readouterr().err.lower()


def test_a_folder(predict, capsys):
    odd = ["A.PNG", "b.png; c.png", "data:1", "sub/ [d].png", "sub/deep/é.png", os.fsdecode(b"z\xe9.png")]
    for name in [*odd, ".thumbnails/a.png", "._A.PNG"]:
        Path("shots", name).parent.mkdir(parents=True, exist_ok=True)
        picture().save(Path("shots", name), "PNG")
    Path("shots/notes.txt").write_text("no picture")
    Path("shots/cut.jpg").write_text("no picture either")
    Path("shots/clip.mp4").write_bytes(video([scenery(0)] * 2))
    Path("shots/loop").symlink_to(".")
    job = ["--input", "shots", "--output", "shots/out.jsonl"]
    interrupted(predict, *job)
    assert "2 left out as no picture: 'loop', 'notes.txt'" in capsys.readouterr().err
    assert predict(*job) == 1
    assert "Resuming after row 8" in capsys.readouterr().err
    rows = {row["image"].removeprefix("shots/"): row for row in read("shots/out.jsonl")}
    assert list(rows) == sorted([*odd, "cut.jpg", "clip.mp4"])
    assert (rows.pop("cut.jpg")["image_sizes"], rows.pop("clip.mp4")["image_sizes"]) == ([None], [[320, 160]])
    assert spotted(rows.values()) == [["Dana Reed"]] * len(odd)


def test_a_folder_with_other_pictures_or_none_is_refused(predict, capsys):
    Path("empty").mkdir()
    assert predict("--input", "empty", "--output", "out.csv") == 2 and "holds no picture" in capsys.readouterr().err
    interrupted(predict, "--input", ".", "--output", "out.csv")
    picture().save("0.png")
    assert predict("--input", ".", "--output", "out.csv") == 2 and "differs in its input" in capsys.readouterr().err


def test_sizes_are_those_that_a_viewer_shows_and_cost_no_second_download(predict):
    exif, asked = Image.Exif(), []
    exif[0x0112] = 6
    picture().save("turned.jpg", exif=exif)
    with serving(lambda _, path, __: asked.append(path) or (200, {}, Path("a.png").read_bytes())) as address:
        images = ["turned.jpg", "absent.png", f"{address}/a.png", "none"]
        write_json_lines(Path("in.jsonl"), [{"text": POST, "image": images}])
        flags = ["--fetch_urls", "--allow_private_urls"]
        assert predict("--input", "in.jsonl", "--output", "out.parquet", *flags) == 1
    assert (read("out.parquet")[0]["image_sizes"], asked) == ([[48, 64], None, [64, 48], None], ["/a.png"])


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_entities_carry_their_id(predict, output):
    Path("in.csv").write_text(f"text,image\n{POST},\n")
    Path("places.csv").write_text("id,name,type\nno-03,Oslo,LOC\n")
    job = ["--input", "in.csv", "--output", output, "--watch", "places.csv"]
    assert predict(*job) == 0
    assert [entity["id"] for entity in read(output)[0]["entities"]] == [None, "no-03"]
    assert predict(*job, "--explode") == 0
    assert [row["id"] or None for _, row in read_table(Path(output), ["word"])] == [None, "no-03"]


def test_a_job_is_not_resumed_with_another_option_or_example(predict, capsys):
    Path("in.csv").write_text(f"text,image\n{POST},a.png\n")
    Path("brands.csv").write_text("name,type,examples\nAcme,ORG,logo.png\n")
    scenery(0).save("logo.png")
    interrupted(predict, *JOB, "--watch", "brands.csv")
    assert predict(*JOB, "--watch", "brands.csv", "--picture_names") == 2
    assert "differs in its options;" in capsys.readouterr().err
    scenery(1).save("logo.png")
    assert predict(*JOB, "--watch", "brands.csv") == 2 and "differs in its catalogue;" in capsys.readouterr().err
    scenery(0).save("logo.png")
    assert predict(*JOB, "--watch", "brands.csv") == 0


def test_a_broken_example_stops_before_the_model_is_loaded(predict, monkeypatch, capsys):
    monkeypatch.setattr(command, "load_pipeline", pytest.fail)
    Path("in.csv").write_text(f"text,image\n{POST},a.png\n")
    Path("brands.csv").write_text("name,examples\nAcme,in.csv\n")
    assert predict(*JOB, "--watch", "brands.csv") == 2
    assert "brands.csv, the examples of 'Acme': cannot read the image" in capsys.readouterr().err


def test_a_fault_that_every_picture_meets_is_not_blamed_on_the_rows(predict, monkeypatch, capsys):
    def refusing(engine, posts, *rest):
        if any(post.images for post in posts):
            raise ValueError("this model has no linker")
        return tag(engine, posts, *rest)

    tag = Engine.tag
    monkeypatch.setattr(Engine, "tag", refusing)
    Path("in.csv").write_text(f"text,image\n{POST},a.png\n")
    assert predict(*JOB) == 2 and "has no linker" in capsys.readouterr().err and not Path("out.jsonl").exists()
