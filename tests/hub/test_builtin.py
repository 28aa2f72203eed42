"""The built-in models, on text that breaks taggers. The first run downloads their base models."""

import json
from unicodedata import normalize

import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw
from transformers import pipeline

import mner
from mner.evaluation.grounded_metrics import hits
from mner.hub.builtin.assemble import HERE, NAMES, WEIGHTS
from mner.scripts.main import main
from support.batches import about, names

POST = "Grace Hopper joined the US Navy"
FOUND = [("Grace Hopper", "PER"), ("US Navy", "ORG")]


@pytest.fixture(scope="module")
def base():
    return pipeline("multimodal-ner", device="cpu")


def test_the_default_model_is_base_and_the_weights_are_small(base):
    assert base.model.name_or_path == mner.builtin("base")
    sizes = {name: (HERE / name / WEIGHTS).stat().st_size for name in (*NAMES, "grounder")}
    assert max(sizes.values()) <= 10_000_000 and sizes["grounder"] <= 4_000_000


def test_the_example_boxes_grace_hopper(capsys):
    assert main(["example"]) == 0
    entities = [json.loads(line) for line in capsys.readouterr().out.splitlines()[1:]]
    assert names(entities) == FOUND
    assert hits(entities[0]["box"], [[40, 12, 500, 598]])


def test_small_finds_them_too():
    assert names(pipeline("multimodal-ner", model=mner.builtin("small"))("Barack Obama visits Paris")) == [
        ("Barack Obama", "PER"),
        ("Paris", "LOC"),
    ]


@pytest.mark.parametrize(
    "before",
    ["👩\u200d🚀 ", "Zoe\u0308's\tnews:\r\n", "\x00\x07  ", "\u200b \ufe0f ", "x" * 5000 + " ", "北京 "],
    ids=range(6),
)
def test_odd_characters_shift_no_offset(base, before):
    text = before + POST
    found = base(text)
    assert names(found)[-2:] == FOUND
    assert all(entity["word"] == text[entity["start"] : entity["end"]] for entity in found)


def test_typed_and_spaced_out_text_agree(base):
    typed, spaced = base(["Obama's at the #NBA finals, with @NASA!", "Obama ' s at the # NBA finals , with @ NASA !"])
    assert names(typed) == names(spaced) and {"Obama", "NASA"} <= dict(names(typed)).keys()
    assert "NASA" not in dict(names(base("Obama visits @NASA", handles=False)))


def test_composed_and_decomposed_accents_agree(base):
    composed, decomposed = (base(normalize(form, "Zoë Kravitz loves São Paulo")) for form in ("NFC", "NFD"))
    assert [entity["score"] for entity in composed] == [entity["score"] for entity in decomposed] != []


def test_a_link_changes_nothing(base):
    assert base(POST + " https://t.co/Paris") == about(base(POST))


def test_an_article_is_read_to_its_end():
    sentence = "Barack Obama visits Paris and then he goes back home. "
    found = pipeline("multimodal-ner", model=mner.builtin("small"))(sentence * 2000)
    starts = [entity["start"] for entity in found if entity["word"] == "Paris"]
    assert starts == list(range(sentence.index("Paris"), len(sentence) * 2000, len(sentence)))


def test_a_picture_without_the_entity_gives_no_box(base):
    stripes = Image.new("RGB", (400, 300), "skyblue")
    ImageDraw.Draw(stripes).rectangle((0, 200, 400, 300), fill="green")
    assert [entity["box"] for entity in base(POST, image=stripes)] == [None, None]


def test_ground_tells_a_face_from_a_flag(base):
    face, flag = base.ground(get_sample_data("grace_hopper.jpg", asfileobj=False), ["a face", "a flag"])
    assert hits(face[0]["box"], [[165, 120, 360, 335]]) and flag[0]["box"]["xmin"] < 20
