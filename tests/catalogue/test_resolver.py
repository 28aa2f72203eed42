"""The reader's entities are given here, so that these hold whatever weights the readers have."""

import json
from pathlib import Path

import pytest
import regex
from transformers import AutoTokenizer

from mner.catalogue import Catalogue, descriptions, entry_choice
from mner.catalogue.resolver import Reading, resolve
from mner.catalogue.vocabulary import Vocabulary
from mner.hub.builtin.assemble import HERE
from mner.inference.resolving import PLAIN_READING
from mner.processing.entities import Entity
from mner.processing.posts import Post
from support import tiny

ROWS = [
    ("rovers", "Halden Rovers", "Hal Rov; HRFC", "ORG", "English football club"),
    ("quorvy", "Quorvy", "", "brand", "maker of tents"),
    ("dell", "Dell", "", "ORG", "maker of computers"),
    ("orange", "Orange", "", "ORG", "mobile phone network"),
    ("kansas", "Kansas", "", "ORG", "American rock band"),
    ("quill", "Ada Quill", "", "PER", "Irish novelist"),
    ("mills", "Marsh & Mills", "", "ORG", "chain of bakeries"),
]
FIELDS = ("id", "name", "aliases", "type", "description")
NAMES_ALONE, TYPED, DESCRIBED = ([dict(zip(FIELDS[:n], row, strict=False)) for row in ROWS] for n in (3, 4, 5))
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def resolved(ner):
    base = json.loads(Path(HERE, "base", "manifest.json").read_text())["base_model"]
    vocabulary = Vocabulary(AutoTokenizer.from_pretrained(base["repo"], revision=base["revision"]))

    def run(marked, catalogue, **options):
        """`marked` has the reader's entities as [word|TYPE]."""
        text, entities = "", []
        for before, word, kind in regex.findall(r"([^\[]*)(?:\[(.*?)\|(\w+)\])?", marked):
            text += before + word
            entities += [Entity(kind, word, len(text) - len(word), len(text))] * bool(word)
        readings = [Reading(Post(text), entities, vocabulary)]
        [found] = resolve(readings, ner.options(catalogue=catalogue, **options), lambda own: ["?"] * len(own))
        assert all(text[one.start : one.end] == one.word for one in found)
        return found

    return run


def ids(entities):
    return {one.word: one.entry.id for one in entities if one.entry}


@pytest.mark.parametrize("catalogue", [NAMES_ALONE, TYPED, DESCRIBED], ids=["names", "typed", "described"])
@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("HAL [ROV|ORG] WIN AGAIN", {"HAL ROV": "rovers"}),
        ("#HaldenRovers @hrfc and #Orange", {"HaldenRovers": "rovers", "hrfc": "rovers", "Orange": "orange"}),
        ("slept well in my quorvy's porch", {"quorvy": "quorvy"}),
        ("Thanks [Quorvy|PER], you are the best", {"Quorvy": "quorvy"}),
        ("[Dell Inc.|ORG] cuts its prices", {"Dell Inc.": "dell"}),
        ("Buns from Marsh and Mills", {"Marsh and Mills": "mills"}),
        ("[Halden Rovers|ORG] lost, so [Rovers|ORG] go down", {"Halden Rovers": "rovers", "Rovers": "rovers"}),
        ("[Ada Quill|PER] won. [Quill|PER] wept.", {"Ada Quill": "quill", "Quill": "quill"}),
        ("[Rosa Dell|PER] resigned. [Dell|PER] gave no reason.", {}),
        ("[Rosa Dell|PER] bought a laptop from [Dell|ORG]", {"Dell": "dell"}),
        ("[Tom Quill|PER] is a novelist, and [Halden Town|ORG] an English football club", {}),
        ("[Bristol Rovers|ORG] lost the football match, so [Rovers|ORG] go down", {}),
        ("I had orange juice with Sam", {}),
        ("Orange juice is good for you", {}),
        ("Fresh Orange Cake For Two", {}),
        ("see https://quorvy.com/dell", {}),
        ("Halden, Rovers and others", {}),
    ],
)
def test_listed_names_and_their_namesakes(resolved, catalogue, marked, expected):
    assert ids(resolved(marked, catalogue)) == expected


@pytest.mark.parametrize("catalogue", [TYPED, DESCRIBED], ids=["typed", "described"])
def test_a_type_tells_namesakes_apart_and_replaces_the_readers(resolved, catalogue):
    assert ids(resolved("Storms hit [Kansas|LOC] overnight", catalogue)) == {}
    assert ids(resolved("[Kansas|ORG] are on tour", catalogue)) == {"Kansas": "kansas"}
    assert [one.type for one in resolved("Thanks [Quorvy|PER], from [Bo|PER]", catalogue)] == ["brand", "PER"]


def test_a_short_description_serves_as_a_type(resolved):
    catalogue = [{"name": "Kansas", "description": "American rock band"}]
    assert ids(resolved("Storms hit [Kansas|LOC] overnight", catalogue)) == {}
    assert ids(resolved("[Kansas|ORG] are on tour", catalogue)) == {"Kansas": "Kansas"}


def test_the_context_chooses_between_entries_of_one_name_and_type(resolved):
    kinds = {"air": "airline that flies passengers", "tap": "maker of kitchen and bathroom taps"}
    catalogue = [{"id": key, "name": "Delta", "description": text} for key, text in kinds.items()]
    assert ids(resolved("[Delta|ORG] cancelled my flight", catalogue)) == {"Delta": "air"}
    assert ids(resolved("The plumber fitted a new [Delta|ORG] sink", catalogue)) == {"Delta": "tap"}


def test_a_person_is_not_an_entry_that_shares_one_name_or_the_initials(resolved):
    catalogue = [{"name": name, "description": "Australian politician"} for name in ("Chen", "Chris Christow", "YC")]
    assert ids(resolved("Australian politicians [Yuki Chen|PER] and [Chris Hipwell|PER] met", catalogue)) == {}


def test_a_brand_inside_a_longer_name(resolved):
    marked = "The [Quorvy Ridge 2|MISC] leaks"
    assert [(one.word, one.type) for one in resolved(marked, TYPED)] == [("Quorvy", "brand"), ("Ridge 2", "MISC")]
    assert [one.word for one in resolved(marked, TYPED, nested=True)] == ["Quorvy Ridge 2", "Quorvy"]
    assert ids(resolved("[Rosa Dell|PER] resigned", TYPED, nested=True)) == {}


def test_handles_and_retweets_that_are_off_stay_off(resolved):
    text = "RT @quorvy: well done @hrfc"
    assert [list(ids(resolved(text, TYPED, **off))) for off in ({}, {"retweets": False}, {"handles": False})] == [
        ["quorvy", "hrfc"],
        ["hrfc"],
        [],
    ]


@pytest.mark.parametrize(
    ("text", "listed", "expected"),
    [
        ("我买了一顶阔维帐篷", [{"name": "阔维", "description": "帐篷品牌"}], ["阔维"]),
        ("クオビーの傘とクオビーズの靴", ["クオビー"], ["クオビー"]),
        ("We moved from Qua# to Qua++ today", ["Qua++", "Qua#"], ["Qua#", "Qua++"]),
        ("Zed&amp;Co and L'Oreal", ["Zed&Co", "L’Oréal"], ["Zed&amp;Co", "L'Oreal"]),
        ("there is no kia here", ["Nokia"], []),
        ("QUORVY\nOUTDOOR\n\nHALDEN\n\nROVERS", ["Quorvy Outdoor", "Halden Rovers"], ["QUORVY\nOUTDOOR"]),
    ],
)
def test_scripts_and_marks(resolved, text, listed, expected):
    assert [one.word for one in resolved(text, listed)] == expected


def test_only_the_descriptions_of_candidates_are_read(resolved, monkeypatch):
    encoder, read = descriptions.sentence_encoder(), []
    monkeypatch.setattr(encoder.remembered, "compute", lambda texts: read.extend(texts) or encoder(texts))
    catalogue = Catalogue({"name": f"Vexil{at}", "description": f"shop number {at}"} for at in range(300))
    for _ in range(2):
        assert ids(resolved("Sale at [Vexil77|ORG]", catalogue)) == {"Vexil77": "Vexil77"}
    assert read == ["shop number 77"]
    monkeypatch.setattr(entry_choice, "sentence_encoder", None)
    assert ids(resolved("Sale at [Dell|ORG]", TYPED)) == {"Dell": "dell"}


def test_a_sentence_encoder_that_cannot_be_had_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(descriptions, "REVISION", "0" * 40)
    with pytest.raises(OSError, match="reads a catalogue's descriptions"):
        descriptions.SentenceEncoder()


def test_the_options_of_a_call_apply_to_listed_names(ner):
    text, catalogue = "😀 Ada Quill visits Oslo today with #quorvy", [TYPED[1], TYPED[5]]
    found = ner(text, catalogue=catalogue, offsets="utf-16", entity_types=["brand", "PER"])
    assert [(one["word"], one["start"], one["id"]) for one in found if one["id"]] == [
        ("Ada Quill", 3, "quill"),
        ("quorvy", 37, "quorvy"),
    ]
    assert {one["entity_group"] for one in found} == {"brand", "PER"}
    found = ner({"words": ["today", "#quorvy!"]}, catalogue=catalogue)
    assert [one["word"] for one in found if one["id"]] == ["#quorvy!"]


def test_with_labels_listed_names_are_found_too(monkeypatch):
    monkeypatch.setitem(PLAIN_READING, "threshold", 1.0)  # a random reader finds names everywhere
    reader = tiny.pipeline(reader="open", threshold=1.0)
    [found] = reader("my new quorvy", labels=["town"], catalogue=TYPED)
    assert (found["word"], found["entity_group"], found["id"]) == ("quorvy", "brand", "quorvy")


@pytest.mark.parametrize("kind", [{}, {"type": "MISC"}, {"label": None}])
def test_link_asks_the_reader_for_types_and_adds_no_entity(ner, kind):
    text, spans = "Ada Quill visits Oslo today", [{"start": 17, "end": 21} | kind]
    listed = [{"id": name, "name": "Oslo", "type": name} for name in ("PER", "LOC", "ORG")] + ["Ada Quill"]
    assert [one["id"] for one in ner.link(text, spans, catalogue=listed)] == ["LOC"]
