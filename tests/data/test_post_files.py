import pytest

from mner.data.post_files import PostFile
from mner.data.result_files import csv_cell

ROWS = [["1", "Zoë, in Oslo"], ["2", "two\nlines"]]
SAVED = {
    "clean": 'id,text\n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
    "byte-order mark": '\ufeffid,text\n1,"Zoë, in Oslo"\n2,"two\nlines"',
    "CRLF": 'id,text\r\n1,"Zoë, in Oslo"\r\n2,"two\nlines"\r\n',
    "semicolons": 'id;text\n1;Zoë, in Oslo\n2;"two\nlines"\n',
    "header case": 'ID, Text \n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
    "blank rows": '\nid,text\n,\n1,"Zoë, in Oslo"\n\n2,"two\nlines"\n,\n',
    "title": 'Posts of May,\n\nid,text\n1,"Zoë, in Oslo"\n2,"two\nlines"\n',
}


def read(tmp_path, content, name="posts.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [list(record.values()) for _, record in PostFile(tmp_path / name, **options).records()]


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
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
        ("p.xlsx", "text", "accepted: .csv"),
    ],
)
def test_malformed_files_name_the_place(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content, name)


def test_plain_text_is_a_post_a_line(tmp_path):
    assert read(tmp_path, "\ufeffa, b\r\n\r\nc\u2028d", "posts.txt") == [["a, b"], ["c\u2028d"]]


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@ada", " -x", "+cmd", "-3.5", -2, "a=b", None]
    assert list(map(csv_cell, cells)) == ["'=1+1", "'@ada", "' -x", "'+cmd", "-3.5", "-2", "a=b", ""]
