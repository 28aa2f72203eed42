"""Picture names and sightings, out to Label Studio and back."""

import json
from xml.etree import ElementTree

import pytest
from PIL import Image

from mner.data.corpora.catalog import load_corpus
from mner.data.label_tools.label_studio_tasks import LabelStudioTasks
from mner.data.overwriting import OutputGuard
from mner.data.result_tables import TaggedRow
from mner.processing.entities import Box, Entity, Sighting
from mner.processing.media.images import load_image
from mner.processing.posts import Post
from support.clips import animation, video
from support.corpora import picture
from support.pictured import NAME, spotted

LOGO, TAG = Sighting(Box(0, 0, 16, 12), 0.5, "logo", 0), Sighting(Box(32, 24, 48, 36), 0.5, "logo", 0)
BRAND, DANA = Entity("ORG", "Acme", 0, 4, sightings=(LOGO, TAG)), [[4, 6, 32, 12], [8, 24, 40, 36]]


@pytest.fixture
def task_of(tmp_path):
    def write(post, *entities, picture_names=True):
        output, written = tmp_path / "tasks.json", [entity.as_dict() for entity in entities if entity.source == "text"]
        layout = LabelStudioTasks(output, ["ORG"], "tiny", True, picture_names, OutputGuard("predict"))
        layout.write(output, [TaggedRow("line 2", {}, post, written, spotted(*entities), [], None)])
        return json.loads(output.read_text())[0]

    return write


@pytest.fixture
def accepted(tmp_path):
    def read(task, edit=lambda results: results):
        (folder := tmp_path / "exported").mkdir(exist_ok=True)
        annotation = {"result": edit(task["predictions"][0]["result"])}
        (folder / "project.json").write_text(json.dumps([task | {"annotations": [annotation]}]))
        return load_corpus("own", folder).rows("train")

    return read


def renamed(name):
    return lambda results: [
        one | {"value": one["value"] | {"text": name}} if (one.get("id"), one["type"]) == ("box3", "textarea") else one
        for one in results
    ]


def test_every_sighting_and_picture_name_comes_back(task_of, accepted, tmp_path):
    task = task_of(Post("Acme wins", picture()), BRAND, NAME)
    [row] = accepted(task)
    assert [(one["boxes"], one["cue"]) for one in row["entities"]] == [([[*LOGO.box], [*TAG.box]], "logo")]
    assert row["unmentioned"] == [{"word": "Dana Reed", "type": "PER", "cue": "text", "boxes": DANA}]
    assert row["crowded"] is False
    config = ElementTree.parse(tmp_path / "tasks.config.xml")
    assert [label.get("value") for label in config.iterfind("RectangleLabels/Label")] == ["ORG", "PER"]
    used = {one["from_name"] for one in task["predictions"][0]["result"] if "from_name" in one}
    assert used == {tag.get("name") for tag in config.iterfind("*[@toName]")}


def test_corrections_come_back(task_of, accepted):
    def names(row):
        return [(one["word"], one["boxes"]) for one in row["unmentioned"]], row["crowded"]

    task = task_of(Post("Acme wins", picture()), BRAND, NAME)
    assert names(*accepted(task, renamed([" Bo Lund "]))) == ([("Dana Reed", DANA[:1]), ("Bo Lund", DANA[1:])], False)
    assert names(*accepted(task, renamed([]))) == ([("Dana Reed", DANA[:1])], True)
    [row] = accepted(task, renamed(["ACME"]))
    assert names(row) == ([("Dana Reed", DANA[:1])], False) and row["entities"][0]["boxes"][-1] == DANA[1]


def test_only_a_task_that_asked_for_all_names_says_that_there_are_no_others(task_of, accepted):
    def told(*arguments, **options):
        [row] = accepted(task_of(*arguments, **options))
        return row["unmentioned"] and len(row["unmentioned"]), row["crowded"]

    assert told(Post("", picture()), picture_names=None) == ([], False)
    assert told(Post("Acme", picture()), BRAND, picture_names=None) == (None, None)
    assert told(Post("Acme", picture()), NAME, picture_names=None) == (1, True)


@pytest.mark.parametrize("encode", [lambda slides: video(slides, rate=1), lambda slides: animation(slides, 1000)])
def test_a_box_in_a_clip_lies_on_its_own_frame(task_of, accepted, encode):
    clip = encode([Image.new("RGB", (64, 48), (shade,) * 3) for shade in (0, 80, 160, 240)])
    seen = (LOGO._replace(image_index=0, time=3.0), TAG._replace(image_index=0, time=1.0), TAG._replace(image_index=1))
    task = task_of(Post("", [clip, Image.new("RGB", (64, 48), "white")]), Entity("ORG", "Acme", sightings=seen))
    rows = [(load_image(row["image"]).image.getpixel((9, 9))[0], row["unmentioned"]) for row in accepted(task)]
    assert [shade for shade, _ in rows] == pytest.approx([80, 240, 255], abs=4)
    assert [name["boxes"] for _, [name] in rows] == [[[*TAG.box]], [[*LOGO.box]], [[*TAG.box]]]
    assert [frame["time"] for frame in task["data"]["frames"]] == [1, 3, None]


def test_a_tall_screenshot_stays_readable(task_of):
    [uri] = task_of(Post("", Image.new("RGB", (400, 5000))))["data"]["images"]
    assert load_image(uri).size == (400, 5000)
