import codecs
import re
from datetime import datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas
import pytest

from mner.data.name_lists import read_catalogue
from mner.data.post_files import PostFile
from mner.data.tables.sheets import sheet_rows
from mner.jobs.file_job import FileJob
from mner.jobs.row_tagging import tag_whatever_the_images
from mner_command import main
from support.corpora import picture, write_json_lines
from support.tagged import BOX, counted, counts_in, found, named, post, report, row, sighting, spotted


def result(text, *entities, watched=(), error=None):
    return text, {"entities": [found(text, *one) for one in entities], "spotted": spotted(*watched), "error": error}


TAGGED = dict(
    [
        result("Ada Quill, or Quill", ("Ada Quill", "PER", 1), ("Quill", "PER", 1)),
        result("@AdaQuill at Acme", ("@AdaQuill", "PER"), ("Acme", "ORG"), watched=["acme"]),
        result("=<b>Co</b> & the boss", ("=<b>Co</b>", "ORG"), ("the boss", "PER"), watched=["Zed"]),
        result("Acme", ("Acme", "ORG"), error="cannot read the image 'a.png'"),
        result("nothing"),
    ]
)


def tag(output, explode=False):
    """The input has columns with our names, and only its first row has them all."""
    own = {"entities": {"tags": ["a"]}, "word": "mine", "post": 0, "spotted": "mine", "id": "mine"}
    rows = [{"text": text, "image": ["blue.png", "red.png"], "error": "mine"} for text in TAGGED]
    job = FileJob(PostFile(write_json_lines(Path("in.jsonl"), [rows[0] | own, *rows[1:]])), Path(output))
    results = partial(map, lambda chunk: [TAGGED[task.post.text] for task in chunk])
    job.run(results, {}, job.table(explode, watching=True))
    return output


@pytest.mark.parametrize("explode", [False, True])
@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_every_output_gives_the_same_counts_and_page(output, explode):
    picture(colour="blue").save("blue.png")
    picture().save("red.png")
    assert main(["report", tag(output, explode), "--output", "counts.csv", "--html", "page.html"]) == 0
    assert [",".join(line.split(",")[:11]) for line in Path("counts.csv").read_text("utf-8-sig").splitlines()] == [
        "name,type,posts,seen,spotted,mentions,variants,only_named,unread,only_seen,may_be",
        "Acme,ORG,2,1,1,2,,0,1,0,",
        "Zed,watched,0,0,1,0,,0,0,1,",
        "Ada Quill,PER,2,1,0,3,Quill | @AdaQuill,1,0,0,",
        "'=<b>Co</b>,ORG,1,0,0,1,,1,0,0,",
        "the boss,PER,1,0,0,1,,1,0,0,",
    ]
    page = Path("page.html").read_text()
    assert "5 posts, 5 names" in page and '<mark class="name">@AdaQuill</mark> at Acme' in page
    assert "<b>Co" not in page and "&lt;b&gt;Co" in page and "1 post has a picture that was never read" in page
    assert re.findall('alt="The box of (.*?)"', page) == ["acme", "Zed", "Ada Quill"]


@pytest.mark.parametrize("explode", [False, True])
@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_every_output_keeps_ids_namesakes_times_sizes_and_dates(output, explode):
    Path("clients.csv").write_text("id,name\n007,Acme\nz,Zed\n")
    seen = [sighting(time=time, duration=2) for time in (0, 1)]
    posts = {"ACME CO": row(named("ACME CO", *seen, id="007")), "Zed": row(named("Zed"))}

    results = {text: (one["entities"], one["spotted"]) for text, one in posts.items()}
    options = SimpleNamespace(catalogue=read_catalogue("clients.csv"))
    ner = SimpleNamespace(options=lambda: options, tag=lambda given, *_: [results[one.text] for one in given])
    picture(size=(64, 56)).save("a.png")
    cells = {"id": [1, 2], "text": list(posts), "image": "a.png", "day": datetime(2025, 3, 4), "likes": [1200, 5]}
    pandas.DataFrame(cells).to_excel("in.xlsx", index=False)
    job = FileJob(PostFile(Path("in.xlsx")), Path(output))
    job.run(partial(map, partial(tag_whatever_the_images, ner)), {}, job.table(explode, watching=True))
    Path("a.png").unlink()
    flags = ["--watch", "clients.csv", "--date_column", "day", "--weight_column", "likes"]
    assert main(["report", output, "--output", "counts.csv", *flags]) == 0
    figures = counts_in("counts-by-day.csv", "id", "day", "total_weight", "seconds", "logo_size", "spotted")
    assert figures == {"Acme": "007 2025-03-04 1200 3 0.25 1", "Zed": "2025-03-04 5 0  0"}


def test_exploded_rows_that_were_sorted_are_refused(capsys):
    header, *rows = Path(tag("out.csv", explode=True)).read_text().splitlines()
    Path("out.csv").write_text("\n".join([header, *rows, *rows]))
    assert main(["report", "out.csv", "--output", "counts.csv"]) == 0
    assert counts_in("counts.csv", "posts")["Ada Quill"] == "4"
    Path("out.csv").write_text("\n".join([header, *rows[:2], *rows[3:], rows[2]]))
    assert main(["report", "out.csv"]) == 2
    assert "post '2' follows post 5; sort the rows by 'post'" in capsys.readouterr().err


def test_a_file_from_before_image_index_has_its_boxes_in_the_first_image():
    picture().save("a.png")
    entity = {"entity_group": "PER", "word": "Bo", "start": 0, "end": 2, "score": 1, "box": BOX, "box_score": 0.5}
    assert counted([{"text": "Bo", "image": "a.png", "entities": [entity]}], "seen", flags=["--html", "p.html"]) == {
        "Bo": "1"
    }
    assert 'alt="The box of Bo"' in Path("p.html").read_text()


@pytest.mark.parametrize(("flag", "name"), [("--output", "mine.csv"), ("--html", "mine.html")])
def test_only_its_own_file_is_replaced_unasked(flag, name, capsys):
    Path(name).write_text("mine")
    assert report([post("Bo")], flag, name) == 2
    assert Path(name).read_text() == "mine" and "--overwrite" in capsys.readouterr().err
    assert report([post("Bo")], flag, name, "--overwrite") == report([post("Cyrus")], flag, name) == 0
    assert "Cyrus" in Path(name).read_text()


def test_the_counts_tell_excel_their_encoding():
    assert counted([post("Zoë")], "posts") == {"Zoë": "1"}
    assert Path("counts.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_a_workbook_has_numbers_dates_and_text_that_stays_text():
    names = ["=1+1", "#N/A", "007", "Bo\x1b_x0041_"]
    posts = [row(*map(named, names), date="2025-03-04", likes="1.2K")]
    assert report(posts, "--output", "counts.xlsx", "--date_column", "date", "--weight_column", "likes") == 0
    book = openpyxl.load_workbook("counts.xlsx")
    assert book.sheetnames == ["Names", "By day", "Notes"]
    assert {cell.data_type for sheet in book for cell in sheet["A"]} == {"s"}
    day = dict(zip(*list(book["By day"].values)[:2], strict=True))
    assert (day["day"], day["total"], day["total_weight"]) == (datetime(2025, 3, 4), 1, 1200)
    assert [cells[0] for _, cells in sheet_rows(Path("counts.xlsx"), "Names")] == ["name", *sorted(names)]


def test_it_says_what_was_never_read(capsys):
    errors = [
        "cannot read the image 'a.png': No such file",
        "the image https://a.example/b is a URL",
        "no 'text'",
        None,
    ]
    assert counted([post("Bo", error=error) for error in errors[:2] + [None]], "only_named", "unread") == {"Bo": "1 2"}
    capsys.readouterr()
    report([post(error=error) for error in errors])
    assert re.findall("(.*) that was never read", capsys.readouterr().err) == [
        "2 posts have a picture",
        "1 post has a text",
    ]


def test_terminal_escapes_are_printed_as_text(capsys):
    posts = [post("Bo\x1b[2J\x9b\ud83d", kind="\x1b]0;P\x07", image_index=0, image="\x1b[31m.png"), post("Zed")]
    assert report(posts, "--html", "page.html", "--top", "1") == 0
    out, err = capsys.readouterr()
    assert (out + err).replace("\n", "").isprintable()
    assert r"Bo\u001b[2J\u009b" in out and r"\u001b[31m.png" in err and "The top 1 of 2 names" in out


@pytest.mark.parametrize(
    ("record", "output", "message"),
    [
        ({"text": "a"}, "counts.csv", "tagged.jsonl, line 1 has no column 'entities'"),
        ({"entities": [{"word": "a"}]}, "counts.csv", "tagged.jsonl, line 1: these are not mner's entities"),
        ({"entities": {"hashtags": []}}, "counts.csv", "tagged.jsonl, line 1: these are not mner's entities"),
        ({"text": "Total", "entities": ""}, "counts.csv", "tagged.jsonl, line 1: these are not mner's entities"),
        ({"entities": []}, "link.csv", "is the input"),
    ],
)
def test_wrong_files_are_named(capsys, record, output, message):
    Path("link.csv").symlink_to("tagged.jsonl")
    assert report([record], "--output", output, "--overwrite") == 2
    assert message in capsys.readouterr().err
