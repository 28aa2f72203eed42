import openpyxl
import pytest

from mner.catalogue import Entry
from mner.data.name_lists import read_catalogue
from mner.processing.media.downloads import PublicUrl


def names(path):
    return [entry.name for entry in read_catalogue(path)]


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
    assert names(tmp_path / name) == ["Acme", "1,000 Oaks"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["alias", "name"], ["A", "Acme, Inc."], ["P", 911]):
        book.active.append(row)
    book.save(tmp_path / "l.xlsx")
    assert names(tmp_path / "l.xlsx") == ["Acme, Inc.", "911"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.csv", "place,kind\nLisbon,city\n", "no column 'name' or 'names' or 'canonical'; it has 'place', 'kind'$"),
        ("l.txt", "Acme\nNike, Lisbon, Adidas\n", "line 2: 'Nike, Lisbon, Adidas' may be one name or several"),
        ("l.csv", "alias,name\n", "holds no names"),
        ("l.txt", "Acme\n" + "long" * 500, "line 2: a name must be text"),
        ("l.jsonl", '{"name": ["Acme"]}', "line 1: a name must be text"),
        ("l.csv", "The Boss,Bo\n", "no column 'name'"),
        ("l.csv", "alias,name,canonical\na,b,c\n", "line 2: it has both 'name' and 'canonical'"),
        ("l.csv", "alias,name\na,\n", "line 2: the alias 'a' has no name"),
        ("l.csv", "alias,name\na,b\nA,c\n", "line 3: 'A' is already an alias of 'b'"),
        ("l.csv", "alias,name\na,b\nb,c\n", "line 2: 'b' is itself an alias of 'c'"),
        ("l.csv", "id,name\n7,Acme\n7,Bolt\n", "line 3: the id '7' is already that of 'Acme' .*line 2"),
        ("l.csv", "name,type,examples\nAda,Singer,\nAda,,ada.png\n", "line 3: 'Ada' is a person"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubt_is_an_error(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        names(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "alias,name,type\nThe Boss,Inès Okafor,\nP&O,Ines Okafor,PER\n"),
        ("a.csv", "\ufeff Canonical ;ALIAS;Type\r\nInès Okafor;The Boss;PER\r\nInès Okafor;P&O;PER\r\n"),
        ("a.csv", "name,type,posts,aliases\nInès Okafor,PER,1,The Boss; P&O;\nthe boss,PER,1,\n"),
        ("a.jsonl", '{"name": "Inès Okafor", "aliases": ["The Boss", "P&O"], "type": "PER"}'),
    ],
)
def test_aliases_in_each_form(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read_catalogue(tmp_path / name).entries == (Entry("Inès Okafor", "Inès Okafor", ("The Boss", "P&O"), "PER"),)


def test_examples_start_at_the_catalogues_folder(tmp_path):
    (tmp_path / "c.csv").write_text("ID,name,Examples\nk,Kelo,logos\\k.png; https://example.com/k; b.jpg\n")
    [entry] = read_catalogue(tmp_path / "c.csv")
    assert entry.id == "k"
    assert entry.examples == (tmp_path / "logos" / "k.png", PublicUrl("https://example.com/k"), tmp_path / "b.jpg")
