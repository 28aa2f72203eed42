import base64
import csv
import io
import re
import tracemalloc
from pathlib import Path

import pytest
from PIL import Image

from mner.data.post_files import PostFile
from mner.jobs.file_job import FileJob
from mner.reports.counts import Counts
from mner.reports.tagged_files import TaggedFile
from mner_command import main
from support.corpora import picture, write_json_lines

BOX = {"xmin": 8, "ymin": 8, "xmax": 40, "ymax": 36}


def result(text, *found, spotted=()):
    """Each of `found` is a word, its type, and the image that shows it, if one does."""
    entities = [
        {"word": word, "entity_group": kind, "start": text.index(word), "end": text.index(word) + len(word), "score": 1}
        | {"box": None if image is None else BOX, "box_score": image and 0.9, "image_index": image}
        for word, kind, image in found
    ]
    seen = [{"name": name, "box": BOX, "box_score": 0.9, "image_index": 0} for name in spotted]
    return text, {"entities": entities, "spotted": seen, "error": None}


TAGGED = dict(
    [
        result("Ada Quill, or Quill", ("Ada Quill", "PER", 1), ("Quill", "PER", 1)),
        result("@AdaQuill at Acme", ("@AdaQuill", "PER", None), ("Acme", "ORG", None), spotted=["acme"]),
        result("=<b>Co</b> & the boss", ("=<b>Co</b>", "ORG", None), ("the boss", "PER", None), spotted=["Zed"]),
        result("nothing"),
    ]
)


@pytest.fixture
def tagged(tmp_path, monkeypatch):
    def write(output, explode=False):
        job = FileJob(PostFile(tmp_path / "in.jsonl"), tmp_path / output)
        results = [[TAGGED[text] for text in TAGGED]]
        job.run(lambda _: results, "model", layout=job.table(explode, watching=True))
        return output

    monkeypatch.chdir(tmp_path)
    picture(colour="blue").save("blue.png")
    picture().save("red.png")
    own = {"image": ["blue.png", "red.png"], "entities": "mine", "word": "mine", "post": 0}
    write_json_lines(tmp_path / "in.jsonl", [{"text": text} | own for text in TAGGED])
    return write


def counted(*flags):
    assert main(["report", *flags, "--output", "counts.csv"]) == 0
    return [tuple(row) for row in csv.reader(Path("counts.csv").read_text("utf-8-sig").splitlines())]


@pytest.mark.parametrize("explode", [False, True])
@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet"])
def test_every_output_gives_the_same_counts_and_page(tagged, tmp_path, output, explode):
    assert counted(tagged(output, explode), "--html", "page.html") == [
        ("name", "type", "posts", "seen", "spotted", "mentions", "variants"),
        ("Ada Quill", "PER", "2", "1", "0", "3", "Quill | @AdaQuill"),
        ("Acme", "ORG", "1", "0", "1", "1", ""),
        ("'=<b>Co</b>", "ORG", "1", "0", "0", "1", ""),
        ("the boss", "PER", "1", "0", "0", "1", ""),
        ("Zed", "watched", "0", "0", "1", "0", ""),
    ]
    page = (tmp_path / "page.html").read_text()
    assert "4 posts mention 4 names" in page and '<mark class="name">@AdaQuill</mark> at Acme' in page
    assert "<b>Co" not in page and "&lt;b&gt;Co" in page
    crops = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]+)', page)]
    assert [(crop.size, crop.getpixel((9, 9))[0] > 200) for crop in crops] == [((33, 29), red) for red in (1, 0, 0)]


def test_aliases_merge_and_keep_apart(tagged, tmp_path, capsys):
    (tmp_path / "aliases.csv").write_text(
        "\ufeffName;Alias\r\nA. Quill;The Boss\r\nA. Quill;Ada Quill\r\nQuill;Quill\r\n"
    )
    rows = counted(tagged("out.jsonl"), "--aliases", "aliases.csv")
    assert [row[:3] for row in rows if row[1] == "PER"] == [("A. Quill", "PER", "3"), ("Quill", "PER", "1")]
    (tmp_path / "aliases.csv").write_text("alias,name\na,b\nb,c\n")
    assert main(["report", "out.jsonl", "--aliases", "aliases.csv"]) == 2
    assert "aliases.csv, line 2: 'b' is itself an alias of 'c'" in capsys.readouterr().err


def test_a_missing_image_costs_only_its_crop(tagged, tmp_path, caplog):
    (tmp_path / "red.png").unlink()
    counted(tagged("out.jsonl"), "--html", "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 2 and "red.png': No such file" in caplog.text


@pytest.mark.parametrize(
    ("record", "output", "message"),
    [
        ({"text": "a"}, "counts.csv", "bad.jsonl, line 1 has no column 'entities'"),
        ({"entities": [{"word": "a"}]}, "counts.csv", "bad.jsonl, line 1: these are not mner's entities"),
        ({"entities": []}, "link.csv", "is the input"),
    ],
)
def test_wrong_files_are_named(tmp_path, capsys, record, output, message):
    (tmp_path / "link.csv").symlink_to(write_json_lines(tmp_path / "bad.jsonl", [record]))
    assert main(["report", str(tmp_path / "bad.jsonl"), "--output", str(tmp_path / output)]) == 2
    assert message in capsys.readouterr().err


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(rows):
        file = TaggedFile(write_json_lines(tmp_path / "many.jsonl", [{"text": "Ada Quill"} | found] * rows))
        tracemalloc.start()
        try:
            assert Counts(file, {}).ranked[0].posts == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    found = TAGGED["Ada Quill, or Quill"]
    assert peak(1500) < 300_000  # the rows themselves would take ten times that
