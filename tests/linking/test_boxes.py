"""The cues' rules, with a linker of known weights and pictures whose people and writing are given."""

import pytest
import torch
from PIL import Image

from mner.linking.roles import listed_role
from mner.perception.ocr import WrittenWord
from mner.perception.scene import Scene
from mner.processing.entities import Box
from support import tiny
from support.corpora import picture

LEFT, RIGHT = Box(0.0, 0.1, 0.4, 0.8), Box(0.6, 0.1, 1.0, 0.8)
PHOTO = picture(size=(100, 100))


def entities(text, **types):
    places = [(text.index(name), name, kind) for kind, names in types.items() for name in names.split(",")]
    return [{"start": at, "end": at + len(name), "entity_group": kind} for at, name, kind in sorted(places)]


def under(person, text, line=0):
    step = (person[2] - person[0]) / len(text.split())
    boxes = [Box(person[0] + at * step, 0.85, person[0] + (at + 1) * step, 0.9) for at in range(len(text.split()))]
    return [WrittenWord(word, 0.99, line, box) for word, box in zip(text.split(), boxes, strict=True)]


@pytest.fixture
def staged(monkeypatch):
    def stage(people=(), words=(), weights=True, **encoders):
        ner = tiny.pipeline(
            grounder_kind="owlvit",
            linker=weights,
            box_threshold=0.5,
            encoders={"ocr": lambda _: list(words)} | encoders,
        )
        monkeypatch.setattr(Scene, "people", list(people))
        monkeypatch.setattr(Scene, "faces", [Box(left + 0.1, 0.1, left + 0.3, 0.3) for left, *_ in people])
        ner.engine.roles.types_of = lambda names: ["PER" if " " in name else None for name in names]
        return ner

    return stage


def texts_of(ids):
    return [text.replace(" ##", "") for text in tiny.tokenizer().batch_decode(ids, skip_special_tokens=True)]


def places(found):
    return [entity["box"] and (entity["box_cue"], entity["box"]["xmin"]) for entity in found]


def test_one_named_and_one_shown(staged):
    text = "Ada Quill, or Quill, in Oslo"
    given = [*entities(text, PER="Ada Quill", LOC="Oslo"), {"start": 14, "end": 19, "label": "PER", "own": 1}]
    found = staged([RIGHT]).link(text, given, PHOTO)
    assert places(found) == [("person", 60), None, ("person", 60)]
    assert found[2]["own"] == 1 and "box" not in given[2] and found[1]["image_index"] is None


def test_two_names_and_two_faces_get_no_box_at_any_threshold(staged):
    text = "Ada Quill meets Cyra Venn"
    given = entities(text, PER="Ada Quill,Cyra Venn")
    assert places(staged([LEFT, RIGHT]).link(text, given, PHOTO, box_threshold=0)) == [None, None]
    assert places(staged([LEFT]).link(text, given, [PHOTO, PHOTO], box_threshold=0)) == [None, None]


def test_captions_tell_who_is_who(staged):
    text, words = "Ada Quill meets Cyra Venn", under(LEFT, "Cyra Venn") + under(RIGHT, "Ada Quill", 1)
    found = staged([LEFT, RIGHT], words).link(text, entities(text, PER="Ada Quill,Cyra Venn"), PHOTO)
    assert places(found) == [("person", 60), ("person", 0)]


def test_a_person_with_a_name_tag_is_boxed_whole(staged):
    ner = staged([LEFT], under(LEFT, "Ada"), {"written_likeness": 9, "cue_person": 5})
    [ada] = ner.link("Ada", entities("Ada", PER="Ada"), PHOTO)
    assert [one["box_cue"] for one in ada["sightings"]] == ["person", "text"]


def test_another_name_under_a_person_counts_against_this_one(staged):
    assert places(staged([LEFT], under(LEFT, "Cyra Venn")).link("Ada", entities("Ada", PER="Ada"), PHOTO)) == [None]


def test_a_title_before_the_surname_is_no_other_name(staged):
    ner = staged([LEFT], under(LEFT, "CDRE QUILL"))
    assert places(ner.link("Ada Quill", entities("Ada Quill", PER="Ada Quill"), PHOTO)) == [("person", 0)]


@pytest.mark.parametrize("linker", [True, False])
def test_swapping_a_persons_name_changes_no_box(staged, linker):
    ner = staged([LEFT]) if linker else tiny.pipeline(grounder_kind="owlvit")

    def boxes(name):
        text = f"we saw {name} of Acme today"
        found = ner.link(text, entities(text, PER=name, ORG="Acme"), PHOTO, box_threshold=0)
        return [(entity["box"], entity["box_score"]) for entity in found]

    assert boxes("Bo") == boxes("Cyra de la Venn") and all(box for box, _ in boxes("Bo"))


def test_no_name_of_a_person_and_no_face_reaches_the_matcher(staged):
    asked, crops = [], []

    def names(ids):
        asked.extend(texts_of(ids))
        return torch.ones(len(ids), 32)

    ner = staged([LEFT], names=names, crops=lambda pixels: crops.append(pixels) or torch.ones(len(pixels), 32))
    face = Image.new("RGB", (100, 100), "black")
    face.paste("red", (10, 10, 30, 30))
    ner.link("Quill of Acme", entities("Quill of Acme", politician="Quill", ORG="Acme"), face)
    ner.spot(face, ["Ada Quill", "Acme"])
    assert asked == ["acme logo"]
    assert len(crops) == 2 and all((pixels[:, 0] == pixels[:, 1]).all() for pixels in crops)


@pytest.mark.parametrize(("people", "is_told"), [([LEFT], False), ([], True)])
def test_beside_a_face_the_grounder_is_told_no_name_even_one_taken_for_a_brand(staged, people, is_told):
    asked = []

    def phrases(ids, mask):
        asked.extend(texts_of(ids))
        return torch.ones(len(ids), 32)

    staged(people, phrases=phrases).link("Quill", entities("Quill", ORG="Quill"), PHOTO)
    assert ("quill" in asked) == is_told and "a logo" in asked


def test_a_name_in_another_script_is_found_by_its_writing_alone(staged):
    ner, text = staged(words=under(LEFT, "华 为")), "华为 星巴克"
    found = ner.link(text, entities(text, ORG="华为,星巴克"), PHOTO, box_threshold=0)
    assert places(found) == [("text", 0), None]


def test_a_post_pays_only_for_what_can_change_its_answer(staged):
    ner = staged([LEFT], under(RIGHT, "Acme"), {"written_likeness": 9, "cue_person": 5}, crops=None)
    found = ner.link("Bo of Acme in Oslo", entities("Bo of Acme in Oslo", PER="Bo", ORG="Acme", LOC="Oslo"), PHOTO)
    assert places(found) == [("person", 0), ("text", 60), None]
    assert staged(ocr=None, grounder=None)("Bo", image=PHOTO, threshold=1) == []


def test_each_entity_gets_its_best_image_and_two_things_share_no_box(staged):
    ner = staged(ocr=lambda image: under(RIGHT, "Acme" if image.width > 100 else "Oslo"))
    text = "Acme Bank and Acme Air in Oslo"
    found = ner.link(
        text, entities(text, ORG="Acme Bank,Acme Air", LOC="Oslo"), [None, PHOTO, picture(size=(200, 100))]
    )
    assert {entity["image_index"] for entity in found[:2]} == {2, None} and found[2]["image_index"] == 1


def test_a_name_that_is_written_twice_has_two_sightings(staged):
    [acme] = staged(words=under(LEFT, "Acme") + under(RIGHT, "Acme", 1)).link(
        "Acme", entities("Acme", ORG="Acme"), PHOTO
    )
    assert sorted(one["box"]["xmin"] for one in acme["sightings"]) == [0, 60] and acme["source"] == "text"


def test_spot_lists_what_is_seen_and_a_person_only_by_writing(staged):
    ner = staged([LEFT], under(RIGHT, "ACME"))
    [seen] = ner.spot(PHOTO, ["Oslo", "Acme", "Ada Quill", "Acme"])
    assert (seen["name"], seen["box_cue"], seen["box"]) == (
        "Acme",
        "text",
        {"xmin": 60, "ymin": 85, "xmax": 100, "ymax": 90},
    )
    assert ner.spot(PHOTO, ["Ada Quill"], box_threshold=0) == ner.spot(PHOTO, []) == []
    assert places(staged([LEFT], under(LEFT, "Ada Quill")).spot(PHOTO, "Ada Quill")) == [("text", 0)]


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        ({"start": 0, "end": 2}, "entity 0 needs"),
        ({"start": 0, "end": 9, "type": "PER"}, "0 to 9 is empty, or no span"),
    ],
)
def test_link_names_a_bad_entity(ner, entity, message):
    with pytest.raises(ValueError, match=message):
        ner.link("Bo", [entity], PHOTO)


def test_spot_needs_a_linker():
    with pytest.raises(ValueError, match="needs a model with a linker"):
        tiny.pipeline(grounder_kind="owlvit").spot(PHOTO, ["Acme"])


def test_a_types_role_is_that_of_its_head_word():
    roles = {"PER": "person", "first_name": "person", "name of a drug": "thing", "SportsTeam": "organization"}
    roles |= {"football players": "person", "city of birth": "place", "zeppelin": None}
    assert {name: listed_role(name) for name in roles} == roles


def test_the_picture_confirms_a_doubtful_name_unless_the_caller_sets_the_threshold(staged):
    def text(batch, _):
        scores = torch.zeros(len(batch["word_mask"]), 3, 4, 5)
        scores[:, [2, 1, 0, 1], [0, 1, 2, 3], 0] = torch.tensor([0.3, 0.3, 0.3, 0.9])
        return scores

    ner, post = staged([LEFT], under(RIGHT, "Acme"), text=text), "Acme Lima Bo Oslo"
    assert [entity["word"] for entity in ner(post, image=PHOTO)] == ["Oslo"]
    ner.model.linker.config.doubt_threshold = 0.2
    acme, oslo = ner(post, image=PHOTO)  # Lima is not shown, and a person in the picture proves no name
    assert (acme["word"], acme["box_cue"], acme["score"], oslo["word"]) == ("Acme", "text", pytest.approx(0.3), "Oslo")
    assert ner(post) == ner(post, image=PHOTO, threshold=0.5) == [oslo]
