import openpyxl
import pytest

from mner.data.name_lists import read_names


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.txt", "\ufeffAcme\r\n\r\n 1,000 Oaks \r\nACME"),
        ("brands", "Acme\n1,000 Oaks\n"),
        ("l.txt", "Name\nAcme\n1,000 Oaks\n"),
        ("l.csv", "kind;Name\nbrand;Acme\nnone;\ncity;1,000 Oaks\n"),
        ("l.jsonl", '{"name": "Acme"}\n{"name": "1,000 Oaks"}'),
    ],
)
def test_lists_and_tables(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read_names(tmp_path / name) == ["Acme", "1,000 Oaks"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["alias", "name"], ["A", "Acme, Inc."], ["P", 911]):
        book.active.append(row)
    book.save(tmp_path / "l.xlsx")
    assert read_names(tmp_path / "l.xlsx") == ["Acme, Inc.", "911"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.csv", "place,kind\nLisbon,city\n", "no column 'name' or 'names'; it has 'place', 'kind'$"),
        ("l.txt", "Acme\nNike, Lisbon, Adidas\n", "line 2: 'Nike, Lisbon, Adidas' may be one name or several"),
        ("l.csv", "alias,name\n", "holds no names"),
        ("l.txt", "Acme\n" + "long" * 500, "line 2: a name must be text"),
        ("l.jsonl", '{"name": ["Acme"]}', "line 1: a name must be text"),
    ],
    ids=["other columns", "commas", "empty", "too long", "not text"],
)
def test_a_doubt_is_an_error(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        read_names(tmp_path / name)
