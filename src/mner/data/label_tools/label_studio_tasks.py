"""Writes tagged posts as Label Studio tasks, with spans, boxes and their links as predictions."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...processing.text.code_units import encodable
from ..overwriting import OutputGuard
from ..result_tables import CORNERS, TaggedRow
from ..tables.cells import Record
from .label_studio_export import CUE_TAG, NAME_TAG, NAMES_SOUGHT, NO_IMAGE
from .task_pictures import Embedded, Place, task_pictures

logger = logging.getLogger(__name__)
CUES = ("text", "logo", "person", "object", "landmark")
NAME_HINT = "The name, if the text lacks it"
LARGEST_IMPORT_BYTES = 250 * 2**20  # Label Studio's DATA_UPLOAD_MAX_MEMORY_SIZE
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b5458c", "#8a6d00", "#6a4fc9", "#00838f", "#c62828")


def labelling_config(types: Sequence[str], with_images: bool) -> str:
    view = ElementTree.Element("View")

    def add_labels(tag: str, name: str, target: str) -> None:
        control = ElementTree.SubElement(view, tag, name=name, toName=target)
        for value, colour in zip(types, cycle(COLOURS), strict=False):
            ElementTree.SubElement(control, "Label", value=value, background=colour)

    add_labels("Labels", "label", "text")
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if with_images:
        add_labels("RectangleLabels", "box", "image")
        ElementTree.SubElement(view, "Image", name="image", valueList="$images")
        for_a_box = {"toName": "image", "perRegion": "true"}
        editing = {"editable": "true", "maxSubmissions": "1", "displayMode": "region-list", "placeholder": NAME_HINT}
        ElementTree.SubElement(view, "TextArea", {"name": NAME_TAG} | for_a_box | editing, rows="1")
        cues = ElementTree.SubElement(view, "Choices", {"name": CUE_TAG} | for_a_box | {"showInline": "true"})
        for cue in CUES:
            ElementTree.SubElement(cues, "Choice", value=cue)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def _region(name: str, entity: Record, seen: Record, item: int, size: tuple[int, int]) -> Iterator[Record]:
    """Label Studio keeps a rectangle's type, cue and name as results of one id."""
    (width, height), (left, top, right, bottom) = size, (seen["box"][corner] for corner in CORNERS)
    shares = {"x": left / width, "y": top / height, "width": (right - left) / width, "height": (bottom - top) / height}
    shape = {key: 100 * share for key, share in shares.items()} | {"rotation": 0}
    region = {"id": name, "to_name": "image", "item_index": item, "score": seen["box_score"]}
    region |= {"original_width": width, "original_height": height, "image_rotation": 0}
    value = {"rectanglelabels": [entity["entity_group"]]}
    yield region | {"from_name": "box", "type": "rectanglelabels", "value": shape | value}
    yield region | {"from_name": CUE_TAG, "type": "choices", "value": shape | {"choices": [seen["box_cue"]]}}
    if entity["source"] == "picture":
        yield region | {"from_name": NAME_TAG, "type": "textarea", "value": shape | {"text": [entity["word"]]}}


def _predictions(entities: Sequence[Record], pictures: dict[Place, Embedded]) -> Iterator[Record]:
    """Mentions that share a box are linked to one rectangle. A name that the text lacks stands on its rectangles."""
    boxes, items = dict[tuple[Any, ...], str](), {place: item for item, place in enumerate(pictures)}
    for number, entity in enumerate(entities):
        span = {"id": f"span{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        if is_written := entity["source"] == "text":
            value = {"start": entity["start"], "end": entity["end"], "text": entity["word"]}
            yield span | {"score": entity["score"], "value": value | {"labels": [entity["entity_group"]]}}
        for seen in entity["sightings"]:
            if (place := (seen["image_index"], seen["time"])) not in pictures or not (size := pictures[place].size):
                continue
            if (key := (None if is_written else number, place, *seen["box"].values())) not in boxes:
                boxes[key] = f"box{len(boxes)}"
                yield from _region(boxes[key], entity, seen, items[place], size)
            if is_written:
                yield {"type": "relation", "from_id": span["id"], "to_id": boxes[key], "direction": "right"}


class LabelStudioTasks:
    """The images are embedded, upright, so that Label Studio needs no storage set up and its export stands alone."""

    def __init__(
        self,
        output: Path,
        types: Sequence[str],
        model: str,
        with_images: bool,
        picture_names: bool | None,
        guard: OutputGuard,
    ) -> None:
        self.config_path, self.types = output.with_suffix(".config.xml"), dict.fromkeys(types)
        self.model, self.with_images, self.picture_names, self.guard = model, with_images, picture_names, guard
        guard.check(self.config_path)

    @staticmethod
    def check_suffix(output: Path) -> None:
        if output.suffix.lower() != ".json":
            raise ValueError(f"{output} must end in .json, as Label Studio's tasks do")

    def _task(self, row: TaggedRow) -> Record:
        pictures, entities = task_pictures(row), row.entities + row.pictured
        self.types |= dict.fromkeys(entity["entity_group"] for entity in entities)  # a catalogue has types of its own
        # Label Studio shows these as columns. Bytes and data URIs would be the images a second time.
        data: dict[str, Any] = {
            key: value
            for key, value in row.record.items()
            if isinstance(value, str | int | float) and value == value and not str(value).startswith("data:")
        }
        data |= {"text": row.post.text} | ({} if row.error is None else {"error": row.error})
        if self.with_images:
            data["images"] = [one.uri for one in pictures.values()] or [NO_IMAGE]
            data[NAMES_SOUGHT] = not row.post.text.strip() if self.picture_names is None else self.picture_names
        if any(time is not None for _, time in pictures):
            data["frames"] = [{"image_index": at, "time": time} for at, time in pictures]
        prediction = {"model_version": self.model, "result": list(_predictions(entities, pictures))}
        if entities:
            prediction["score"] = min(entity["score"] for entity in entities)  # to sort the doubtful ones first
        return {"data": data, "predictions": [prediction]}

    def write(self, path: Path, rows: Iterable[TaggedRow]) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write("[")
            for number, row in enumerate(rows):
                file.write("," * (number > 0) + "\n" + json.dumps(encodable(self._task(row)), ensure_ascii=False))
            file.write("\n]\n")
        if path.stat().st_size > LARGEST_IMPORT_BYTES:
            logger.warning("The tasks are over the 250 MB that Label Studio imports by default; split the input")
        with self.guard.writing(self.config_path) as draft:
            draft.write_text(labelling_config(list(self.types), self.with_images), encoding="utf-8")
