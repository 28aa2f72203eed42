"""Writes tagged posts as Label Studio tasks, with spans, boxes and their links as predictions."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...processing.media.images import ImageError, Picture, load_image
from ...processing.text.code_units import encodable
from ..overwriting import OutputGuard
from ..pages import jpeg_uri
from ..result_tables import CORNERS, TaggedRow
from ..tables.cells import Record
from .label_studio_export import NO_IMAGE

logger = logging.getLogger(__name__)
EMBEDDED_SIDE = 1600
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
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def _picture(source: object, row: TaggedRow) -> Picture | None:
    try:
        return load_image(source, EMBEDDED_SIDE // 2)
    except ImageError as error:
        if row.error is None:  # else the job's summary tells of it
            logger.warning(f"{row.place}: {error}")
        return None


def _rectangle(name: str, entity: Record, picture: Picture) -> Record:
    (width, height), (left, top, right, bottom) = picture.size, (entity["box"][corner] for corner in CORNERS)
    shares = {"x": left / width, "y": top / height, "width": (right - left) / width, "height": (bottom - top) / height}
    value = {key: 100 * share for key, share in shares.items()}
    return {
        **{"id": name, "from_name": "box", "to_name": "image", "type": "rectanglelabels", "score": entity["box_score"]},
        **{"original_width": width, "original_height": height, "image_rotation": 0},
        "item_index": entity["image_index"],
        "value": value | {"rotation": 0, "rectanglelabels": [entity["entity_group"]]},
    }


def _predictions(entities: Sequence[Record], pictures: Sequence[Picture | None]) -> Iterator[Record]:
    """Mentions that share a box are linked to one rectangle."""
    boxes: dict[tuple[int, ...], str] = {}
    for number, entity in enumerate(entities):
        span = {"id": f"span{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        value = {"start": entity["start"], "end": entity["end"], "text": entity["word"]}
        yield span | {"score": entity["score"], "value": value | {"labels": [entity["entity_group"]]}}
        if entity["box"] and (picture := pictures[index := entity["image_index"]]):
            if (key := (index, *entity["box"].values())) not in boxes:
                boxes[key] = f"box{len(boxes)}"
                yield _rectangle(boxes[key], entity, picture)
            yield {"type": "relation", "from_id": span["id"], "to_id": boxes[key], "direction": "right"}


class LabelStudioTasks:
    """The images are embedded, upright, so that Label Studio needs no storage set up and its export stands alone."""

    def __init__(self, output: Path, types: Sequence[str], model: str, with_images: bool, guard: OutputGuard) -> None:
        self.config_path, self.types = output.with_suffix(".config.xml"), list(types)
        self.model, self.with_images, self.guard = model, with_images, guard
        guard.check(self.config_path)

    @staticmethod
    def check_suffix(output: Path) -> None:
        if output.suffix.lower() != ".json":
            raise ValueError(f"{output} must end in .json, as Label Studio's tasks do")

    def _task(self, row: TaggedRow) -> Record:
        pictures = [_picture(image, row) for image in row.post.images]
        # Label Studio shows these as columns. Bytes and data URIs would be the images a second time.
        data: dict[str, Any] = {
            key: value
            for key, value in row.record.items()
            if isinstance(value, str | int | float) and value == value and not str(value).startswith("data:")
        }
        data |= {"text": row.post.text} | ({} if row.error is None else {"error": row.error})
        if self.with_images:
            data["images"] = [
                jpeg_uri(one.image, EMBEDDED_SIDE, quality=90) if one else NO_IMAGE for one in pictures or [None]
            ]
        prediction = {"model_version": self.model, "result": list(_predictions(row.entities, pictures))}
        if row.entities:
            prediction["score"] = min(entity["score"] for entity in row.entities)  # to sort the doubtful ones first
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
            draft.write_text(labelling_config(self.types, self.with_images), encoding="utf-8")
