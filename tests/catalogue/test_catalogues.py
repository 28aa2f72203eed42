import pickle

import pandas
import pytest
from PIL import Image

from mner.catalogue import Catalogue, Entry
from mner.inference.pipeline_mner import PortablePipeline
from mner.processing import catalogues
from mner.processing.catalogues import as_catalogue

PHOTO = Image.effect_noise((64, 64), 60).convert("RGB")


def test_names_dicts_and_data_frames():
    rows = [{"name": " Acme ", "id": 7, "aliases": "AC; Acme Co"}, {"name": "Bolt", "type": "brand"}]
    expected = (Entry("7", "Acme", ("AC", "Acme Co")), Entry("Bolt", "Bolt", type="brand"))
    assert Catalogue([*rows, "BOLT"]).entries == as_catalogue(pandas.DataFrame(rows)).entries == expected
    assert pickle.loads(pickle.dumps(Catalogue(expected))).entries == expected


def test_what_a_spreadsheet_hides_changes_no_name_and_no_usual_type():
    [entry] = Catalogue([{"name": "Cafe\u0301\xa0 Noir", "type": "Org"}])
    assert (entry.id, entry.type) == ("Café Noir", "ORG")


def test_namesakes_may_share_a_name_and_an_alias():
    rows = [{"id": kind, "name": "Mercury", "aliases": ["Merc"]} for kind in ("planet", "singer")]
    assert [entry.id for entry in Catalogue(rows)] == ["planet", "singer"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["Acme", " "], "catalogue entry 1: a name must be text"),
        ([{"title": "Acme"}], "entry 0: it has no 'name' among 'title'"),
        ({"Acme": "ORG"}, "a catalogue is a path, or a list"),
        (map(str, range(10**9)), "the limit of a catalogue is 5 entries"),
    ],
)
def test_what_is_no_catalogue(given, message, monkeypatch):
    monkeypatch.setattr(catalogues, "MAX_ENTRIES", 5)
    with pytest.raises(ValueError, match=message):
        as_catalogue(given)


def test_a_list_is_checked_again_only_when_it_changes():
    rows = [{"name": "Acme", "aliases": ["AC"]}]
    first = as_catalogue(rows)
    assert as_catalogue([{"name": "Acme", "aliases": ["AC"]}]) is first
    rows[0]["aliases"].append("Acme Co")
    assert as_catalogue(rows).entries[0].aliases == ("AC", "Acme Co") and as_catalogue(rows).digest != first.digest


def test_a_file_is_read_again_only_when_it_or_an_example_changes(ner, tmp_path):
    path = tmp_path / "c.csv"
    path.write_text("name,examples\nAcme,a.png\n")
    (tmp_path / "a.png").write_bytes(b"one")
    first = ner.options(catalogue=path).catalogue
    assert ner.options(catalogue=str(path)).catalogue is first
    digest = first.digest
    (tmp_path / "a.png").write_bytes(b"another")
    assert ner.options(catalogue=path).catalogue.digest != digest
    path.write_text("name,examples\nBolt,gone.png\n")
    with pytest.raises(ValueError, match="cannot read the example .*gone.png' of 'Bolt'"):
        ner.options(catalogue=path).catalogue.digest  # noqa: B018


def test_a_checkpoints_own_code_says_that_it_reads_no_file(ner, tmp_path):
    (tmp_path / "c.csv").write_text("name\nAcme\n")
    with pytest.raises(ValueError, match="give a list of names or dicts"):
        PortablePipeline(ner.model, ner.processor, catalogue=tmp_path / "c.csv")


def test_spot_takes_any_catalogue(ner, tmp_path):
    (tmp_path / "c.csv").write_text("id,name,type\na1,Acme,brand\n")
    for given in ([{"id": "a1", "name": "Acme", "type": "brand"}], tmp_path / "c.csv"):
        assert [(one["name"], one["id"], one["entity_group"]) for one in ner.spot(PHOTO, given)] == [
            ("Acme", "a1", "brand")
        ]


def test_link_keeps_a_callers_id_unless_there_is_a_catalogue(ner):
    given = [{"start": 0, "end": 4, "type": "LOC", "id": "mine"}]
    assert ner.link("Oslo", given)[0]["id"] == "mine"
    assert ner.link("Oslo", given, catalogue=["Acme"])[0]["id"] is None
