import datetime
import gzip
import json

import openpyxl
import pytest

from mner.data.post_files import PostFile
from mner.data.result_files import csv_cell
from mner.data.tables.cells import cell
from mner.data.tables.image_cells import images_in

ROWS = [["1", "Zoë, in Oslo"], ["2", "two\nlines"]]
SAVED = {
    "clean": 'id,text\n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
    "byte-order mark": '\ufeffid,text\n1,"Zoë, in Oslo"\n2,"two\nlines"',
    "CRLF": 'id,text\r\n1,"Zoë, in Oslo"\r\n2,"two\nlines"\r\n',
    "semicolons": 'id;text\n1;Zoë, in Oslo\n2;"two\nlines"\n',
    "header case": 'ID, Text \n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
    "blank rows": '\nid,text\n,\n1,"Zoë, in Oslo"\n\n2,"two\nlines"\n,\n',
    "title": 'Posts of May,\n\nid,text\n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
    "title with a comma": 'Posts, May\nid;text\n1;Zoë, in Oslo\n2;"two\nlines"\n',
    "tabs": 'id\ttext\n1\tZoë, in Oslo\n2\t"two\nlines"\n',
}


def read(tmp_path, content, name="posts.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [list(record.values()) for _, record in PostFile(tmp_path / name, **options).records()]


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_need_naming(tmp_path, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read(tmp_path, SAVED["clean"].encode(encoding))
    assert read(tmp_path, SAVED["clean"].encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "id,tweet\n1,a\n", "no column 'text'; it has 'id', 'tweet'"),
        ("p.csv", "id,text\n1,a, b\n", "line 2: 3 cells under 2 columns"),
        ("p.csv", 'id,text\n1,"open\n2,b\n', "line 2"),
        ("p.csv", "text,text\na,b\n", "two columns are called"),
        ("p.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("p.jsonl", '["a"]\n', "line 1: expected a JSON object"),
        ("p.parquet", "text", "not a Parquet file"),
        ("p.xlsx", "text", "not an Excel workbook"),
        ("p.xls", "text", "accepted: .csv"),
        ("p.json", '[{"text": "a"},\n3]', "record 2: expected a JSON object"),
        ("p.json", "[" * 10**5, "line 1: JSON that cannot be read"),
        ("p.csv", b"text\n" + b"a\n" * 9000 + b"Zo\xeb\n", "line 9002: not utf-8 text"),
        ("p.csv.gz", gzip.compress(b"text\na\n", mtime=0)[:-9], "not a whole gzip file"),
        ("p.csv", "id,type,content\n1,photo,Obama\n2,photo,NASA\n3,text,Merkel", "it has 'id', 'type', 'content'"),
        ("p.csv", ",type,content\n0,text,Merkel", "it has '', 'type', 'content'"),
        ("p.csv", "tweet\nObama\ntext\nMerkel", "it has 'tweet'"),
        ("p.csv", 'id,tweet\n1,Obama\n2,"Call; text; or email NASA"', "it has 'id', 'tweet'"),
        ("p.csv", 'id,tweet\n1,"Ways:\nCall; text; or email"', "it has 'id', 'tweet'"),
        ("p.csv", "Search field,text\nid,text\n1,a", "line 1 or line 2 may be the header"),
        ("p.csv", "Search field,text,\n\ntext,id,user\na,1,b", "line 1 or line 3 may be the header"),
        ("p.txt", "id\ttweet\n1\ta\n", "it has 'id', 'tweet'"),
        ("p.tsv", 'id\ttext\n1\t"open\n2\tb\n3\tshut"\n', "line 2: a cell that starts with . runs on to line 4"),
        ("p.tsv", 'id\ttext\n1\t"Yes" he said\n', "line 2: .*--quotes false"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_malformed_files_name_the_place(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_flags_settle_what_is_in_doubt(tmp_path):
    assert read(tmp_path, "Search field,text\nid,text\n1,a", header_line=2) == [["1", "a"]]
    unquoted = 'id\ttext\n1\t"open\n2\tshut"\n'
    assert read(tmp_path, unquoted, "p.tsv", quotes=False) == [["1", '"open'], ["2", 'shut"']]
    assert read(tmp_path, unquoted, "p.tsv", quotes=True) == [["1", "open\n2\tshut"]]


def test_a_cell_that_says_text_is_no_header_and_a_skipped_title_is_told(tmp_path, caplog):
    assert read(tmp_path, "type,text\ntext,a\n") == [["text", "a"]] and not caplog.text
    assert read(tmp_path, "Exported,May\nid,user,text\n1,b,a\n") == [["1", "b", "a"]]
    assert "the header is taken to be line 2" in caplog.text


def test_excels_unicode_text_is_a_table(tmp_path):
    assert read(tmp_path, SAVED["tabs"].encode("utf-16"), "posts.txt") == ROWS


def test_a_byte_order_mark_that_denies_the_encoding(tmp_path):
    with pytest.raises(ValueError, match="byte-order mark says UTF-8, not cp1252"):
        read(tmp_path, SAVED["byte-order mark"], encoding="cp1252")


def test_json_arrays_and_gzip(tmp_path):
    array = json.dumps([{"id": number, "text": text} for number, text in ROWS], indent=1)
    assert read(tmp_path, array, "p.json") == read(tmp_path, gzip.compress(array.encode()), "p.json.gz") == ROWS
    assert read(tmp_path, gzip.compress(SAVED["title"].encode()), "P.CSV.GZ") == ROWS


def test_an_excel_workbook(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 5, 1)
    for row in (["Posts of May"], [], ["day", " Text"], [day, "a_x000D_\nb", "note"], [], [None, 2024]):
        book.active.append(row)
    book.create_sheet("June").append(["text"])
    book["June"].append(["c"])
    book.save(path := tmp_path / "posts.xlsx")
    assert list(PostFile(path, sheet="Sheet").records()) == [
        ("row 4", {"day": day, " Text": "a\r\nb", "column 3": "note"}),
        ("row 6", {"day": None, " Text": "2024", "column 3": None}),
    ]
    with pytest.raises(ValueError, match="several sheets: 'Sheet', 'June'; choose one with --sheet"):
        list(PostFile(path).records())
    assert [place for place, _ in PostFile(path, ["day"]).records()] == ["row 4", "row 6"]
    assert list(PostFile(path, sheet="June").records()) == [("row 2", {"text": "c"})]
    with pytest.raises(ValueError, match="no sheet 'July'; it has 'Sheet', 'June'"):
        list(PostFile(path, sheet="July").records())


def test_a_json_file_may_be_one_object_or_several_in_a_row(tmp_path):
    pages = [json.dumps({"id": number, "text": text}, indent=1) for number, text in ROWS]
    assert read(tmp_path, pages[0], "p.json") == ROWS[:1]
    assert read(tmp_path, "\n".join(pages), "p.json") == ROWS
    with pytest.raises(ValueError, match="p.json, line 7: not valid JSON"):
        read(tmp_path, "\n".join(["", pages[0], "{", "text"]), "p.json")


def test_nested_cells_and_lists_of_images(tmp_path):
    record = {"a.b": 1, "tweet": {"full_text": "Bo", "media": [{"url": "a.png"}, {}, {"url": "b.png"}]}}
    assert [cell(record, name) for name in ("a.b", "tweet.full_text")] == [1, "Bo"]
    forms = [cell(record, "tweet.media.url"), '["a.png", "b.png"]', "['a.png', 'b.png']", ["a.png", " ", "b.png"]]
    assert [images_in(form, tmp_path) for form in forms] == [[tmp_path / "a.png", tmp_path / "b.png"]] * 4
    assert images_in(["[1] a [2]", float("nan")], tmp_path) == [tmp_path / "[1] a [2]"]


def test_plain_text_is_a_post_a_line(tmp_path):
    assert read(tmp_path, "\ufeffa, b\r\n\r\nc\u2028d", "posts.txt") == [["a, b"], ["c\u2028d"]]


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@ada", " -x", "+cmd", "-3.5", -2, "a=b", None]
    assert list(map(csv_cell, cells)) == ["'=1+1", "'@ada", "' -x", "'+cmd", "-3.5", "-2", "a=b", ""]
