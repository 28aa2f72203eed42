import base64
import json

import datasets
import pandas
import pytest
import torch
from PIL import Image

from mner.inference.installed_pipeline import load_pipeline
from mner.processing.media.images import ImageError
from support import tiny
from support.batches import about, names
from support.corpora import picture
from support.servers import serving

POST = "Ada Quill visits Oslo today"
FOUND = [("Ada Quill", "PER"), ("Oslo", "LOC")]


def test_output_shape(ner):
    first = json.loads(json.dumps(ner(POST)))[0]
    assert 0.5 < first.pop("score") <= 1
    no_box = dict.fromkeys(("box", "box_score", "box_cue", "image_index")) | {
        "sightings": [],
        "source": "text",
        "id": None,
    }
    assert first == {"entity_group": "PER", "word": "Ada Quill", "start": 0, "end": 9} | no_box


def test_input_forms(ner):
    alone = about(ner(POST))
    assert ner(text=POST) == ner({"text": POST}) == ner({"words": POST.split()}) == alone
    assert ner(("today", "", " \n", POST))[1:] == [[], [], alone]
    assert (ner(""), ner([])) == ([], [])
    for stream in (iter([POST]), datasets.Dataset.from_dict({"text": [POST]})):
        assert next(ner(stream)) == alone


def test_a_post_may_call_its_pictures_images(ner):
    assert ner({"text": POST, "images": [picture()]}) == about(ner(POST, image=picture())) != ner(POST)
    with pytest.raises(ValueError, match='both "image" and "images"'):
        ner({"text": POST, "image": picture(), "images": [picture()]})


def test_a_stream_is_read_lazily(ner):
    posts = iter([POST] * 100)
    next(ner(posts, batch_size=2))
    assert len(list(posts)) == 100 - 32


@pytest.mark.parametrize("batch_size", [None, 1, 2])
def test_batch_mates_change_nothing(ner, batch_size):
    posts = [POST, "Bo", "we saw Cyra Venn in New Delhi " * 9, {"text": POST, "image": picture()}]
    assert ner(posts, batch_size=batch_size) == [about(ner(post)) for post in posts]


def test_options(ner):
    assert names(ner(POST + " https://t.co/Oslo")) == FOUND
    assert names(ner(POST, entity_types=["LOC", "PER"])) == FOUND
    assert names(ner(POST, entity_types=["LOC"])) == FOUND[1:]
    assert ner(POST, threshold=1) == []
    assert len(ner(POST, threshold=0, nested=True)) == 3 * 15


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((POST,), {"threshold": 2}, "from 0 to 1"),
        ((POST,), {"entity_types": ["CAR"]}, "accepted: PER, LOC, ORG"),
        ((POST,), {"treshold": 0.5}, "unknown option 'treshold'"),
        (([POST, None],), {}, "post 1: got NoneType"),
        (([POST], "a.jpg"), {}, "image= goes with one post"),
        (("a" * 2_000_001,), {}, "the limit is 2,000,000"),
    ],
    ids=range(6),
)
def test_bad_calls(ner, arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ner(*arguments, **options)


@pytest.mark.parametrize("encoding", ["shared", "joint"])
def test_windows_offer_every_span_once(encoding):
    ner = tiny.pipeline(encoding=encoding, max_length=64, max_span_width=2)
    found = ner("we saw Bo " * 100, threshold=0, nested=True, entity_types=["PER"])
    assert len({(entity["start"], entity["end"]) for entity in found}) == len(found) == 300 + 299


def test_every_image_form_gives_the_same_boxes(ner, tmp_path):
    path = tmp_path / "really a png.jpg"
    picture().save(path, "PNG")
    data, expected = path.read_bytes(), ner(POST, image=picture())
    assert expected[1]["box"] is not None
    with serving(lambda *_: (200, {}, data)) as address:
        uri = "data:image/png;base64," + base64.b64encode(data).decode()
        forms = [path, str(path), data, Image.open(path), {"bytes": data, "path": None}, uri, f"{address}/a.png"]
        assert ner([{"text": POST, "image": form} for form in forms]) == [about(expected)] * len(forms)


def test_boxes_are_in_the_frame_that_a_viewer_shows(ner, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    assert ner(POST, image=tmp_path / "turned.png") == about(ner(POST, image=picture()))


@pytest.mark.parametrize("size", [(2, 1), (3, 900), (2000, 1500)])
def test_boxes_lie_inside_the_image(ner, size):
    for region in ner.ground(picture((0, 0, 0, 0), size=size), "person"):
        box = region["box"]
        assert 0 <= box["xmin"] < box["xmax"] <= size[0] and 0 <= box["ymin"] < box["ymax"] <= size[1]


@pytest.mark.parametrize("size", [(1, 1), (64, 64)])
def test_a_blank_image_gives_no_box(ner, size):
    assert ner(POST, image=Image.new("RGB", size, "grey")) == about(ner(POST))


def test_a_missing_image_names_file_and_post(ner):
    with pytest.raises(ImageError, match="post 1 .*Ada Quill.*absent.jpg"):
        ner([POST, {"text": POST, "image": "absent.jpg"}])


def test_ground_ranks_regions_for_each_phrase(ner):
    found = ner.ground(picture(), ["a red hat", "a dog"], top_k=3)
    assert [len(regions) for regions in found] == [3, 3]
    assert all(regions[0]["score"] >= regions[1]["score"] >= regions[2]["score"] for regions in found)
    with pytest.raises(ValueError, match="not empty"):
        ner.ground(picture(), [" "])
    with pytest.raises(ValueError, match="'Ada Quill' is a person's name"):
        ner.ground(picture(), ["a hat", POST])


@pytest.mark.parametrize("kind", ["owlvit", "one-stage"])
def test_with_fusion_the_image_changes_the_scores(kind):
    ner = tiny.pipeline(grounder_kind=kind, fusion=True, threshold=0.0, nested=True)
    posts = [{"text": "Bo", "image": picture()}, "Bo"]
    seen, unseen = ner(posts)
    assert [seen, unseen] == [about(ner(post), 1e-6) for post in posts]
    assert seen[0]["score"] != pytest.approx(unseen[0]["score"], abs=1e-6)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision(checkpoint, dtype):
    ner = load_pipeline(checkpoint, device="cpu", dtype=dtype, box_threshold=0)
    found = json.loads(json.dumps(ner(POST, image=picture())))
    assert (ner.model.dtype, names(found)) == (dtype, FOUND)
    assert found[1]["box"] is not None


def test_a_series_can_be_assigned_as_a_column(ner):
    frame = pandas.DataFrame({"text": [POST, None]}, index=[7, 3])
    assert frame.assign(entities=ner(frame.text)).entities.map(names).to_dict() == {7: FOUND, 3: []}


def test_one_bad_image_can_cost_its_own_boxes_alone(ner, caplog):
    posts = [{"text": POST, "image": image} for image in ("absent.jpg", ["absent.jpg", picture()])]
    lost, kept = ner(posts, on_image_error="skip")
    assert lost == about(ner(POST)) and "post 0" in caplog.text and "absent.jpg" in caplog.text
    assert kept == about(ner(POST, image=[None, picture()])) and kept[1]["image_index"] == 1


def test_one_lazily_opened_image_twice_in_a_batch(ner, tmp_path):
    picture(size=(900, 700)).save(tmp_path / "a.png")
    shared = Image.open(tmp_path / "a.png")
    first, _, third = ner([{"text": POST, "image": image} for image in (shared, picture(), shared)])
    assert first == about(third) and first[1]["box"] is not None


def test_utf16_offsets_slice_as_javascript_does(ner):
    text, options = "😀 Bo 👩‍🚀 Oslo", {"threshold": 0, "nested": True}
    units, found = text.encode("utf-16-le"), ner(text, offsets="utf-16", **options)
    sliced = [units[2 * entity["start"] : 2 * entity["end"]].decode("utf-16-le") for entity in found]
    assert sliced == [entity["word"] for entity in ner(text, **options)] and "Oslo" in sliced


def test_the_retweeted_author_alone_can_be_left_out(ner):
    def handles(**options):
        found = ner("RT @Bo : we saw @Dov", threshold=0, nested=True, entity_types="PER", **options)
        return {"Bo", "Dov"} & {entity["word"] for entity in found}

    assert (handles(), handles(retweets=False), handles(handles=False)) == ({"Bo", "Dov"}, {"Dov"}, set())


def test_half_an_emoji_inside_a_name_with_an_image(ner):
    found = ner("we saw Li\ud83dma", image=picture(), threshold=0, nested=True, entity_types="LOC")
    assert any("\ud83d" in entity["word"] for entity in found) and any(entity["box"] for entity in found)


def test_options_of_other_pipelines_are_accepted(checkpoint):
    assert names(load_pipeline(checkpoint, local_files_only=True, num_workers=2)(POST)) == FOUND
