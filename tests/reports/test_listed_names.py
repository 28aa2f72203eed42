from pathlib import Path

import pytest

from support.tagged import counted, named, post, report, row, sighting, spotted

WATCH = ["--watch", "clients.csv"]


@pytest.fixture(autouse=True)
def clients(own_folder_and_cache):
    rows = ["id,name,aliases,type", "brn,Brand & Sons,B&S; Brand,ORG", "kv,Korvela,,ORG", "zed,Zed Air,,"]
    Path("clients.csv").write_text("\n".join(rows))


def test_listed_names_come_first_with_those_of_no_post_and_are_joined_by_id():
    posts = [
        row(named("BRAND N SONS", sighting(), id="brn"), named("Oslo", kind="LOC")),
        row(named("B&S", id="brn"), named("Oslo", kind="LOC")),
        row(named("Oslo", kind="LOC"), shown=[named("Korvela", sighting(), id="kv")]),
    ]
    assert list(counted(posts, "id", "listed", "type", "posts", "shown", "only_seen", flags=WATCH).items()) == [
        ("Brand & Sons", "brn true ORG 2 1 0"),
        ("Korvela", "kv true ORG 0 1 1"),
        ("Zed Air", "zed true watched 0 0 0"),
        ("Oslo", "false LOC 3 0 0"),
    ]


def test_ids_join_names_without_the_list_and_keep_one_spelling_apart():
    posts = [row(named("Korvela Oy", id="kv")), row(named("#korvela", id="kv")), row(named("Korvela Oy", id="other"))]
    assert report(posts + [row(named("Oslo"))] * 3, "--output", "counts.csv") == 0
    assert [line.split(",")[:3] for line in Path("counts.csv").read_text().splitlines()[1:]] == [
        ["Korvela Oy", "ORG", "2"],
        ["Korvela Oy", "ORG", "1"],
        ["Oslo", "ORG", "3"],
    ]


def test_another_id_is_not_counted_for_a_listed_name_of_its_spelling():
    rows = counted([row(named("Brand", kind="PER", id="comedian"))], "listed", "posts", flags=WATCH)
    assert (rows["Brand"], rows["Brand & Sons"]) == ("false 1", "true 0")


@pytest.mark.parametrize("make", [post, lambda word, kind: row(named(word, kind=kind))], ids=["earlier", "today"])
def test_a_file_tagged_without_the_list_is_joined_by_its_spellings(make, capsys):
    posts = [make("#korvela", kind="PER"), make("KORVELA", kind="ORG"), make("b&s", kind="MISC")]
    posts += [make("zed air", kind="ORG"), post(spotted=spotted("Korvela")), post("Jo Brand", "Brand")]
    assert counted(posts, "type", "posts", "only_seen", flags=WATCH) == {
        "Korvela": "ORG 2 1",
        "Brand & Sons": "ORG 1 0",
        "Zed Air": "ORG 1 0",
        "Jo Brand": "PER 1 0",
    }
    assert "matched by spelling alone 4 times" in capsys.readouterr().err


@pytest.mark.parametrize(
    "posts",
    [
        [row(named("Brand"), namesakes=["brn"])],
        [row(named("Brand")), row(named("Korvela", id="kv"))],
    ],
    ids=["the row says so", "other rows have the list's ids"],
)
def test_a_namesake_that_the_tagger_turned_down_is_not_counted(posts, capsys):
    rows = counted(posts, "listed", "posts", flags=WATCH)
    assert (rows["Brand & Sons"], rows["Brand"]) == ("true 0", "false 1")
    assert "taken for a namesake 1 time," in capsys.readouterr().err


def test_an_alias_that_was_added_after_the_tagging_counts():
    posts = [row(named("Korvela", id="kv"), namesakes=[]), row(named("B&S"), namesakes=[])]
    assert counted(posts, "posts", flags=WATCH) == {"Brand & Sons": "1", "Korvela": "1", "Zed Air": "0"}


def test_aliases_add_to_the_list_and_set_no_name_apart():
    Path("a.csv").write_text("name,aliases\nKorvela,KV\nInès Okafor,The Boss\nNobody,No One\n")
    posts = [row(named("KV")), row(named("Korvela", id="kv")), post("The Boss")]
    assert counted(posts, "listed", "posts", flags=[*WATCH, "--aliases", "a.csv"]) == {
        "Korvela": "true 2",
        "Brand & Sons": "true 0",
        "Zed Air": "true 0",
        "Inès Okafor": "false 1",
    }


def test_entries_that_share_a_spelling_are_told_apart_by_type():
    Path("clients.csv").write_text("id,name,aliases,type\np,Tom Jordan,Jordan,PER\nc,Jordan River,Jordan,LOC\n")
    posts = [post("Jordan"), post("Jordan", kind="LOC"), post("Jordan", kind="LOC"), post("Jordan", kind="ORG")]
    assert counted(posts, "posts", flags=WATCH) == {"Jordan River": "2", "Tom Jordan": "1", "Jordan": "1"}


def test_a_short_form_joins_the_listed_name_of_its_post():
    posts = [row(named("Inès Okafor", kind="PER", id="io"), named("Okafor", sighting("text"), kind="PER"))]
    assert counted(posts, "id", "mentions", "shown") == {"Inès Okafor": "io 2 1"}
