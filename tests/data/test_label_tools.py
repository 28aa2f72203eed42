import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import mner
from mner.data.corpora.catalog import load_corpus
from mner.evaluation.scoring import score_posts
from mner.inference.installed_pipeline import load_pipeline
from mner.processing.media.images import load_image
from mner_command import main
from support import tiny
from support.corpora import picture, sentences, write_json_lines

TEXT = "😀😀 Bo saw Oslo"


def labelled(folder, **options):
    rows = load_corpus("own", folder, **options).rows("train")
    return [[(row["text"][e["start"] : e["end"]], e["type"], e["boxes"]) for e in row["entities"]] for row in rows]


def span(name, start, end, label):
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}
    return {"id": name, "type": "labels", "from_name": "label", "to_name": "text", "value": value}


def rectangle(name, x, y, width, height, rotation=0):
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation, "rectanglelabels": ["PER"]}
    sizes = {"original_width": 640, "original_height": 480}
    return {"id": name, "type": "rectanglelabels", "from_name": "box", "to_name": "image", "value": value} | sizes


def link(one, other):
    return {"type": "relation", "from_id": one, "to_id": other, "direction": "right"}


def test_what_a_real_label_studio_exported():
    """Label Studio 1.23 was given our tasks: a turned photo, two photos, and none. Lima was marked in its editor."""
    places = [("Oslo", "LOC", []), ("Lima", "LOC", [])]
    boxed = [("Ada Quill", "PER", [[40, 60, 200, 150]]), *places]
    bare = [("Ada Quill", "PER", []), *places]
    assert labelled(Path(__file__).parent / "label_studio") == [boxed, bare, boxed, bare]


@pytest.mark.parametrize("address", ["/data/local-files/?d=home/my%20photos/a.png", "/data/upload/3/5f2c91ab-a.png"])
def test_a_label_studio_export(tmp_path, caplog, address):
    results = [span("bo", 3, 5, "PER"), span("oslo", 10, 14, "LOC"), rectangle("stray", 1, 1, 1, 1)]
    results += [rectangle("a", 25, 25, 50, 25), rectangle("b", 50, 0, 25, 50, 90), link("bo", "a"), link("b", "bo")]
    annotations = [
        {"result": results, "updated_at": "2025-02"},
        {"result": [], "updated_at": "2025-01"},
        {"result": [], "updated_at": "2025-03", "was_cancelled": True},
    ]
    tasks = [{"data": {"text": TEXT, "image": address}, "annotations": done} for done in (annotations, [])]
    (tmp_path / "project-3-at-2025-03-01.json").write_text(json.dumps(tasks))
    picture().save(tmp_path / "a.png")
    assert labelled(tmp_path) == [[("Bo", "PER", [[16, 12, 48, 24], [8, 0, 32, 16]]), ("Oslo", "LOC", [])]]
    assert "record 1: 1 boxes are linked to no span" in caplog.text and "1 posts that were skipped" in caplog.text


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "text": TEXT, "label": [[5, 7, "PER"], [12, 16, "LOC"]], "Comments": []},
        {"id": 1, "text": TEXT, "label": [[3, 5, "PER"], [12, 16, "LOC"]]},
        {
            "id": 1,
            "text": TEXT,
            "entities": [
                {"id": 4, "label": "PER", "start_offset": 5, "end_offset": 7},
                {"id": 5, "label": "LOC", "start_offset": 12, "end_offset": 16},
            ],
        },
    ],
    ids=["drawn", "one imported", "with relations"],
)
def test_doccano_counts_utf16_units(tmp_path, record):
    write_json_lines(tmp_path / "all.jsonl", [record])
    assert labelled(tmp_path) == [[("Bo", "PER", []), ("Oslo", "LOC", [])]]


def test_prodigy_keeps_only_what_was_accepted(tmp_path):
    spans = [{"start": 3, "end": 5, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC", "answer": "reject"}]
    spans += [{"label": "PER", "points": [[1, 2], [1, 9], [7, 9], [7, 2]]}]
    records = [{"text": TEXT, "tokens": [{"id": 0}], "spans": spans, "answer": one} for one in ("accept", "ignore")]
    write_json_lines(tmp_path / "train.jsonl", [*records, {"text": "none", "answer": "accept"}])
    assert labelled(tmp_path) == [[("Bo", "PER", [[1, 2, 7, 9]])], []]


def visibility(folder):
    return [[entity["visible"] for entity in row["entities"]] for row in load_corpus("own", folder).rows("train")]


SPANS = [span("bo", 3, 5, "PER"), span("oslo", 10, 14, "LOC")]
CORNERS = [[1, 2], [1, 9], [7, 9], [7, 2]]


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"text": TEXT, "image": "a.png"}, "annotations": [{"result": [*SPANS, rectangle("a", 1, 1, 9, 9)]}]},
        {"id": 1, "text": TEXT, "label": [[5, 7, "PER"], [12, 16, "LOC"]], "image": "a.png", "bbox": [[1, 2, 6, 7]]},
        {
            "text": TEXT,
            "answer": "accept",
            "image": "a.png",
            "spans": [{"start": s, "end": e, "label": "PER"} for s, e in ((3, 5), (10, 14))]
            + [{"label": "PER", "points": CORNERS}],
        },
    ],
    ids=["Label Studio", "doccano", "Prodigy"],
)
def test_a_box_that_is_linked_to_no_span_leaves_open_what_is_shown(tmp_path, record):
    write_json_lines(tmp_path / "train.jsonl", [record])
    assert visibility(tmp_path) == [[None, None]]


def test_each_image_of_a_task_is_a_row_and_its_text_counts_once(tmp_path):
    results = [*SPANS, rectangle("a", 25, 25, 50, 25) | {"item_index": 1}, link("bo", "a")]
    task = {"data": {"text": TEXT, "images": ["a.png", "b.png"]}, "annotations": [{"result": results}]}
    write_json_lines(tmp_path / "train.jsonl", [task])
    for name in task["data"]["images"]:
        picture().save(tmp_path / name)
    rows = load_corpus("own", tmp_path).rows("train")
    assert [Path(row["image"]["path"]).name for row in rows] == ["a.png", "b.png"]
    assert [row["entities"][0]["boxes"] for row in rows] == [[], [[16, 12, 48, 24]]]
    assert visibility(tmp_path) == [[None, False], [True, False]]
    scores = score_posts(tiny.pipeline(grounder_kind="owlvit"), rows)
    assert (scores["posts"], scores["error_counts"]["missed"], scores["boxes"]["gold"]) == (1, 2, 1)


def test_a_docbin(tmp_path):
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    flat, nested = (Doc(Vocab(), words=TEXT.split()) for _ in range(2))
    flat.ents, nested.spans["sc"] = [Span(flat, 1, 2, "PER")], [Span(nested, 2, 4, "MISC"), Span(nested, 3, 4, "LOC")]
    DocBin(docs=[flat, nested]).to_disk(tmp_path / "train.spacy")
    assert labelled(tmp_path) == [[("Bo", "PER", [])], [("saw Oslo", "MISC", []), ("Oslo", "LOC", [])]]
    (tmp_path / "train.spacy").write_text("text")
    with pytest.raises(ValueError, match="train.spacy is not a spaCy DocBin"):
        labelled(tmp_path)


@pytest.mark.slow
def test_predictions_go_round_the_loop_and_train_a_model_that_gives_boxes(checkpoint, ner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exif = Image.Exif()
    exif[0x0112] = 6
    picture().save("a.jpg", exif=exif)
    texts = ["😀 " + " ".join(word for word, _ in words) for words in sentences()][:10]
    write_json_lines(
        Path("posts.jsonl"), [{"id": 7, "text": text, "image": "a.jpg"} for text in texts] + [{"text": "Bo"}]
    )
    flags = ["--input", "posts.jsonl", "--output", "tasks.json", "--format", "label-studio", "--box_threshold", "0"]
    assert main(["predict", "--model", checkpoint, *flags]) == 0
    offered = [label.get("value") for label in ElementTree.parse("tasks.config.xml").iterfind("RectangleLabels/Label")]
    tasks = json.loads(Path("tasks.json").read_text())
    assert (offered, tasks[0]["data"]["id"], len(tasks[-1]["data"]["images"])) == (ner.model.config.entity_types, 7, 1)

    Path("exported").mkdir()
    Path("exported/project.json").write_text(
        json.dumps([task | {"annotations": task["predictions"]} for task in tasks])
    )
    expected = [
        (e["word"], e["entity_group"], [[*one["box"].values()] for one in e["sightings"]])
        for e in ner(texts[0], "a.jpg")
    ]
    assert labelled("exported")[0] == expected and expected[0][2]
    rows = load_corpus("own", "exported").rows("train")
    assert (load_image(rows[0]["image"]).size, rows[-1]["image"]) == ((48, 64), None)

    settings = {"init_from": checkpoint, "grounder": "owlvit", "max_steps": 1, "cache_dir": "cache", "dev_share": 0.3}
    mner.train("own-data-small", data_dir="exported", output_dir="trained", **settings)
    assert any(entity["box"] for entity in load_pipeline("trained", box_threshold=0)(texts[0], image="a.jpg"))
