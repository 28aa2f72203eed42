"""Names that the text lacks, with a reader that knows a few, a linker of known weights, and given writing."""

import re

import pytest
import torch
from PIL import Image, ImageDraw

from mner.inference.backends.vector_store import VectorStore
from mner.modeling.linker.example_matcher import ExampleMatcher
from mner.perception.blocks import blocks_of
from mner.perception.ocr import WrittenWord
from mner.perception.scene import Ranking, Scene
from mner.processing.decoding import Span
from mner.processing.entities import Box
from mner.processing.posts import Post
from support import tiny
from support.corpora import picture

PHOTO, LOGO = picture(size=(1000, 1000)), Box(0.1, 0.1, 0.3, 0.3)
KNOWN = {"Ada Quill": 0, "Doug Ford": 0, "Quill": 0, "Oslo": 1, "OSLO": 1, "Acme": 2, "Bolt": 2}


def page(*lines, left=0.05, top=0.1, step=0.04, first=0):
    """Each letter is 0.01 wide."""
    return [
        WrittenWord(word[0], 0.99, first + at, Box(left + word.start() / 100, y, left + word.end() / 100, y + 0.025))
        for at, line in enumerate(lines)
        for y in [top + at * step]
        for word in re.finditer(r"\S+", line)
    ]


class Reader:
    def __init__(self, real, missed):
        self.model, self.processor, self.missed = real.model, real.processor, missed

    def __call__(self, posts, *_, queries=None, **__):
        pattern = re.compile("|".join(rf"\b{name}\b" for name in KNOWN))
        return [
            [Span(*found.span(), 0 if queries else KNOWN[found[0]], 0.9) for found in pattern.finditer(post.text)]
            * (post.text != self.missed)
            for post in posts
        ]


def colours(pixels):
    """A crop's vector is its mean colour."""
    return torch.nn.functional.normalize(torch.nn.functional.pad(pixels.mean((2, 3)) + 1, (0, 29)), dim=-1)


def with_patch(colour):
    image = Image.new("RGB", (200, 200), "black")
    ImageDraw.Draw(image).rectangle(LOGO.scaled(200, 200), colour)
    return image


@pytest.fixture
def staged(monkeypatch):
    def stage(words=(), faces=(), weights=True, missed=None, **encoders):
        encoders = {"ocr": lambda _: list(words), "crops": colours} | encoders
        ner = tiny.pipeline(grounder_kind="owlvit", linker=weights, box_threshold=0.5, encoders=encoders)
        monkeypatch.setattr(Scene, "people", [])
        monkeypatch.setattr(Scene, "faces", list(faces))
        monkeypatch.setattr(Ranking, "best", lambda *_: [(LOGO, -1.0)])
        ner.engine.reader = Reader(ner.engine.reader, missed)
        ner.engine.roles.types_of = lambda names: ["PER" if " " in name else None for name in names]
        return ner

    return stage


@pytest.fixture
def by_examples(staged):
    def stage(**settings):
        ner, matcher = staged(weights={"written_likeness": 6}, **settings), ExampleMatcher(32)
        matcher.usual.weight.data.zero_()
        matcher.shown.weight.data.fill_(40), matcher.shown.bias.data.fill_(-36)
        matcher.fits.weight.data, matcher.fits.bias.data = torch.tensor([[1.0, 0, 0]]), torch.tensor([2.0])
        ner.model.linker.examples = matcher
        return ner

    return stage


def summary(found):
    return [(one["word"], one["entity_group"], one["source"], len(one["sightings"])) for one in found]


def test_lines_run_on_where_they_were_full_and_columns_stay_apart():
    words = page("we all went to see Ada", "Quill in Oslo", "Acme") + page("Bolt", left=0.7, first=3)
    blocks = blocks_of([*words, *page("4 - 2", top=0.8, first=4)])
    assert [block.text for block in blocks] == ["we all went to see Ada Quill in Oslo\nAcme", "Bolt"]
    assert [word.text for word in blocks[0].words_in(19, 28)] == ["Ada", "Quill"]


def test_they_follow_the_entities_of_the_text_and_only_when_asked_for(staged):
    ner = staged(page("Acme opens in Oslo"))
    assert summary(ner("Oslo lol", image=PHOTO)) == [("Oslo", "LOC", "text", 1)]
    oslo, acme = ner("Oslo lol", image=PHOTO, picture_names=True)
    assert summary([oslo, acme]) == [("Oslo", "LOC", "text", 1), ("Acme", "ORG", "picture", 1)]
    assert (acme["start"], acme["end"], acme["id"], acme["box_cue"]) == (None, None, None, "text")
    assert acme["box"] == {"xmin": 50, "ymin": 100, "xmax": 90, "ymax": 125}


def test_a_post_may_be_a_picture_alone(staged):
    ner = staged(page("Acme"))
    assert summary(ner(image=PHOTO)) == summary(ner({"image": PHOTO})) == [("Acme", "ORG", "picture", 1)]
    assert ner(image=PHOTO, picture_names=False) == ner(image=PHOTO, entity_types="PER") == []
    assert ner(image=PHOTO, threshold=0.95) == []
    with pytest.raises(TypeError, match="got the keys"):
        ner({"caption": "Oslo", "image": PHOTO})


def test_a_person_has_a_sighting_for_each_place_and_each_line(staged):
    ner = staged(page("Ada Quill said so, and so did Ada", "Quill again, and later Quill left"))
    [ada] = ner(image=PHOTO)
    assert (ada["word"], ada["entity_group"]) == ("Ada Quill", "PER")
    corners = sorted((one["box"]["ymin"], one["box"]["xmin"], one["box"]["xmax"]) for one in ada["sightings"])
    assert corners == [(100, 50, 140), (100, 350, 380), (140, 50, 100), (140, 280, 330)]


def test_one_name_in_two_pictures_is_one_entity(staged):
    ner = staged(ocr=lambda image: page("Oslo" if image.width > 500 else "OSLO"))
    [oslo] = ner(image=[PHOTO, picture(size=(400, 400))])
    assert sorted(one["image_index"] for one in oslo["sightings"]) == [0, 1]


@pytest.mark.parametrize(("text", "source"), [("So ACME won", "text"), ("#acme won", "text"), ("the acme", "picture")])
def test_the_picture_finds_a_name_that_the_reader_missed_in_the_text(staged, text, source):
    [acme] = staged(page("Acme"), missed=text)(text, image=PHOTO, picture_names=True)
    assert acme["source"] == source and acme["box"] and acme["word"] in (text, "Acme")[source == "picture"]


def test_they_take_the_callers_labels(staged):
    ner = staged(page("Acme"))
    ner.model.config.reader = "open"
    assert summary(ner(image=PHOTO, labels=["company"])) == [("Acme", "company", "picture", 1)]


def test_a_model_without_a_linker_says_that_it_cannot():
    with pytest.raises(ValueError, match="needs a model with a linker"):
        tiny.pipeline(grounder_kind="owlvit")("lol", image=PHOTO, picture_names=True)


def test_a_well_known_logo_is_named_with_no_word(staged):
    ner = staged(weights={"look_rank": 10, "cue_logo": 1})
    linker = ner.model.linker
    linker.scorer.output.bias.data -= 25
    linker.config.known_names, linker.cohort.weight.data = ["Redco", "Blueco"], torch.eye(32)[[0, 2, 5, 6]]
    assert summary(ner(image=with_patch("blue"))) == [("Blueco", "ORG", "picture", 1)]
    assert [one["word"] for one in ner(image=with_patch("red"))] == ["Redco"]


def test_a_long_list_asks_only_about_what_may_be_there(staged, monkeypatch):
    ner, asked = staged(page("Zenith wins"), weights={"written_likeness": 6}), []
    names = [{"name": f"Firm{number}x", "type": "ORG"} for number in range(30)]
    cases = ner.engine.linker.cases
    monkeypatch.setattr(ner.engine.linker, "cases", lambda own, *rest: asked.append(len(own)) or cases(own, *rest))
    [seen] = ner.spot(PHOTO, [*names, {"id": "z", "name": "Zed Ltd", "aliases": ["Zenith"], "type": "maker"}])
    assert (seen["name"], seen["id"], seen["entity_group"]) == ("Zed Ltd", "z", "maker") and max(asked) <= 5


def test_a_namesake_in_the_picture_is_not_the_listed_name(staged):
    listed = [{"name": "Ford", "type": "ORG"}]
    assert staged(page("says Doug Ford")).spot(PHOTO, listed) == []
    assert [one["name"] for one in staged(page("a new Ford")).spot(PHOTO, listed)] == ["Ford"]


def test_examples_find_a_logo_under_a_name_that_tells_nothing(by_examples):
    red = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    ImageDraw.Draw(red).rectangle((0, 0, 63, 62), "red")
    ner, listed = by_examples(), [{"name": "Kor Vela", "examples": [red]}]
    [seen] = ner.spot(with_patch("red"), listed)
    assert (seen["name"], seen["entity_group"], seen["box"] is not None) == ("Kor Vela", "ORG", True)
    assert ner.spot(with_patch("blue"), listed) == []
    [(entities, spotted)] = ner.tag([Post("lol", with_patch("red"))], ner.options(catalogue=listed), None)
    assert summary(entities)[0][:3] == ("Kor Vela", "ORG", "picture") and spotted == [seen]


def test_no_face_is_matched_by_example(by_examples):
    crops = []
    ner = by_examples(faces=[LOGO], crops=lambda pixels: crops.append(pixels) or colours(pixels))
    with pytest.raises(ValueError, match="shows a person"):
        ner.spot(with_patch("red"), [{"name": "Ada Quill", "examples": [with_patch("red")]}])
    assert ner.spot(with_patch("red"), [{"name": "Ada Quill", "type": "ORG", "examples": [with_patch("red")]}]) == []
    assert crops and all((pixels[:, 0] == pixels[:, 1]).all() for pixels in crops)


def test_examples_need_a_linker_that_can_match_them(staged):
    ner = staged()
    ner.model.linker.examples = None
    with pytest.raises(ValueError, match="cannot match examples"):
        ner.spot(PHOTO, [{"name": "Acme", "examples": [with_patch("red")]}])


def test_a_long_catalogue_is_encoded_once_and_an_edit_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("mner.inference.backends.vector_store.cache_folder", lambda _: tmp_path)
    model, computed = tiny.pipeline().model, []

    def stored(keys):
        def compute(places):
            computed.extend(keys[at] for at in places)
            return torch.tensor([[float(keys[at])] for at in places])

        return VectorStore(model, "float32")(keys, compute)[:, 0].tolist()

    first = list(map(str, range(100)))
    assert stored(first) == list(range(100)) and stored(["500", *first[::-1]]) == [500, *range(99, -1, -1)]
    assert computed == [*first, "500"]


def test_a_handle_does_not_take_the_name_that_it_is_made_of(staged, monkeypatch):
    monkeypatch.setitem(KNOWN, "Ada Quillfeather", 0)
    monkeypatch.setitem(KNOWN, "aquillfeather82", 0)
    found = staged(page("aquillfeather82 is Ada Quillfeather"))(image=PHOTO)
    assert sorted(summary(found)) == [(name, "PER", "picture", 1) for name in ("Ada Quillfeather", "aquillfeather82")]
