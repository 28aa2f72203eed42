import tracemalloc
from itertools import islice, product
from pathlib import Path
from string import ascii_uppercase

import pandas
import pytest

from mner.processing import names
from mner.reports import counts
from mner.reports.counts import Counts
from mner.reports.joining import Names
from mner.reports.tagged_files import TaggedFile
from support.corpora import write_json_lines
from support.tagged import BOX, counted, post, report, spotted


def test_a_short_form_in_another_post_is_suggested_and_not_counted():
    people = ["Okafor", "Okafor", "Inès Okafor", "InesOkafor", "Emeka Okafor", "Tom Reyes", "Tom B. Reyes"]
    firms = ["AR", "Acme Rail", "B&Q", "BQ", "Okafor Steel"]
    assert counted([*map(post, people), *(post(name, kind="ORG") for name in firms)], "posts", "may_be") == {
        "Okafor": "2 Inès Okafor | Emeka Okafor",
        "Inès Okafor": "2",
        "Tom Reyes": "1 Tom B. Reyes",
        "AR": "1 Acme Rail",
    } | dict.fromkeys(["Emeka Okafor", "Tom B. Reyes", *firms[1:]], "1")


def test_a_short_form_joins_the_full_name_of_its_own_post():
    posts = [
        post("Okafor", "Inès Okafor"),
        post("Emeka Okafor", "E. Okafor"),
        post("Inès Okafor", "Emeka Okafor", "Okafor"),
        post("Acme Rail", "AR", kind="ORG"),
        post("Guinea", "Equatorial Guinea", kind="LOC"),
    ]
    assert counted(posts, "posts", "mentions", "variants") == {
        "Inès Okafor": "2 3 Okafor",
        "Emeka Okafor": "2 3 E. Okafor",
        "Okafor": "1 1",
        "Acme Rail": "1 2 AR",
        "Guinea": "1 1",
        "Equatorial Guinea": "1 1",
    }


def test_each_post_is_counted_once_for_a_watched_or_pictured_name():
    in_the_picture = {"word": "ACME", "entity_group": "ORG", "start": None, "box": BOX, "source": "picture"}
    posts = [
        post(spotted=spotted("acme")),
        post("Acme", kind="ORG", image_index=0, spotted=spotted("acme")),
        post("Acme", kind="ORG", spotted=spotted("acme")),
        post("Acme", kind="ORG"),
        {"text": "", "entities": [in_the_picture], "spotted": spotted("acme")},
    ]
    assert counted(posts, "type", "posts", "seen", "only_named", "only_seen", "spotted") == {"Acme": "ORG 3 2 1 2 4"}


POSTS = [post("Inès Okafor"), post("The Boss"), post("P&amp;O", kind="ORG")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "alias,name,type\nthe boss,Inès Okafor,\nP&O,Inès Okafor,PER\n"),
        ("a.csv", "\ufeff Canonical ;ALIAS;Type\r\nInès Okafor;The Boss;PER\r\nInès Okafor;P&O;PER\r\n"),
        ("a.csv", "name,type,posts,aliases\nInès Okafor,PER,1,The Boss; P&amp;O\nThe Boss,PER,1,\n"),
        ("a.jsonl", '{"name": "Inès Okafor", "aliases": ["The Boss", "P&O"], "type": "PER"}'),
        ("a.xlsx", {"Name": ["Inès Okafor"] * 3, "Alias": ["The Boss", "P&O", 49], "type": "PER"}),
    ],
)
def test_aliases_are_read_by_their_columns_names(name, content):
    if name.endswith(".xlsx"):
        pandas.DataFrame(content).to_excel(name, index=False)
    else:
        Path(name).write_text(content, encoding="utf-8")
    assert counted(POSTS, "type", "posts", flags=["--aliases", name]) == {"Inès Okafor": "PER 3"}


def test_a_listed_name_joins_no_other():
    Path("a.csv").write_text("alias,name\nOkafor,Okafor\n")
    rows = counted([post("Inès Okafor", "Okafor")], "posts", "may_be", flags=["--aliases", "a.csv"])
    assert rows == {"Inès Okafor": "1", "Okafor": "1"}


WANTED = "gives no aliases; it needs the columns 'name' and 'aliases'"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("The Boss,Bo\n", "has no column 'name'"),
        ("alias,means\nThe Boss,Bo\n", "has no column 'name'"),
        ("alias,name,canonical\na,b,c\n", "both 'name' and 'canonical'"),
        ("alias,name\na,\n", "a.csv, line 2: the alias 'a' has no name"),
        ("alias,name\na,b\nA,c\n", "a.csv, line 3: 'A' is already an alias of 'b'"),
        ("alias,name\na,b\nb,c\n", "a.csv, line 2: 'b' is itself an alias of 'c'"),
    ],
)
def test_aliases_in_doubt_are_refused(content, message, capsys):
    Path("a.csv").write_text(content)
    assert report(POSTS, "--aliases", "a.csv") == 2
    assert message in capsys.readouterr().err


def test_the_counts_are_no_list_of_aliases(capsys):
    """Their variants held within single posts."""
    counted([post("Okafor", "Inès Okafor")])
    assert report(POSTS, "--aliases", "counts.csv") == 2
    assert WANTED in capsys.readouterr().err


@pytest.mark.parametrize("in_one_post", [False, True])
def test_a_large_family_takes_few_comparisons_a_name(in_one_post, monkeypatch):
    compared, compare = [], names.is_short_for
    for module in (names, counts):
        monkeypatch.setattr(module, "is_short_for", lambda *pair: compared.append(pair) or compare(*pair))
    family = [f"A{''.join(letters).lower()} Okafor" for letters in islice(product(ascii_uppercase, repeat=3), 3000)]
    rows = counted([post(*family, "Okafor")] if in_one_post else list(map(post, [*family, "Okafor"])), "may_be")
    assert len(rows) == 3001 and rows["Okafor"] == " | ".join(family[:3])
    assert len(compared) < 3 * len(rows)


def test_memory_does_not_grow_with_the_rows():
    file = TaggedFile(write_json_lines(Path("many.jsonl"), [post("Ada Quill", "Quill", image_index=0)] * 1500))
    tracemalloc.start()
    try:
        assert Counts(file, Names(file, (), ())).ranked[0].tally.posts() == 1500
        assert tracemalloc.get_traced_memory()[1] < 300_000  # the rows themselves would take ten times that
    finally:
        tracemalloc.stop()
