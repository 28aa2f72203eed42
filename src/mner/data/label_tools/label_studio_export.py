"""Reads a task of Label Studio's JSON export as records of character spans with boxes."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ...processing.media.images import is_data_uri, is_url, load_image
from ...processing.names import name_key
from ..tables.cells import Record

logger = logging.getLogger(__name__)
# Stands in a task that has no image, because Label Studio's editor never opens one whose list is empty.
NO_IMAGE = "data:image/svg+xml,%3Csvg%20xmlns='http://www.w3.org/2000/svg'%20width='800'%20height='1'/%3E"
LEFT_OPEN = "so it is left open whether the entities without a box are shown"
NAME_TAG, CUE_TAG = "name", "cue"  # what is said of each rectangle
NAMES_SOUGHT = "picture_names"  # true in the data of a task that asks for every name in its pictures
Links = set[tuple[Any, Any]]
Size = tuple[int, int]


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and bool(record.keys() & {"annotations", "predictions"})


def _results(task: Record) -> list[Record] | None:
    """Those of the annotation marked as ground truth, or else of the latest. None if nobody has done the task."""
    done = [annotation for annotation in task.get("annotations") or () if not annotation.get("was_cancelled")]
    if not done:
        return None
    return max(reversed(done), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))["result"]


def _field(data: Record, results: list[Record], usual: tuple[str, ...]) -> Any:
    """An export names the tag that a region is on, but not the tag's field. They are nearly always named alike."""
    return next((data[name] for name in (*usual, *(result["to_name"] for result in results)) if name in data), None)


def _local_image(address: str, folder: Path) -> str:
    """Label Studio names files by its own URLs. The longest end of such a path that exists in `folder` is the file."""
    parts = urlsplit(address)
    if is_data_uri(address) or not (parts.netloc or address.startswith("/data/")) or Path(address).is_file():
        return address
    steps = parse_qs(parts.query).get("d", [unquote(parts.path)])[0].strip("/").split("/")
    ends = ["/".join(steps[at:]) for at in range(len(steps))]
    ends += [steps[-1].partition("-")[2]] if "upload" in steps else []  # an upload's name gets a random prefix
    return next((end for end in ends if (folder / end).is_file()), steps[-1])


def _pixels(result: Record, size: Size | None) -> list[float]:
    """A rectangle is in percent, and may be turned about its first corner."""
    value, (width, height) = result["value"], size or (result["original_width"], result["original_height"])
    x, y = value["x"] * width / 100, value["y"] * height / 100
    across, down = value["width"] * width / 100, value["height"] * height / 100
    cos, sin = math.cos(turn := math.radians(value.get("rotation") or 0)), math.sin(turn)
    corners = [(x + a * cos - d * sin, y + a * sin + d * cos) for a in (0, across) for d in (0, down)]
    xs, ys = zip(*corners, strict=True)
    return [round(edge, 2) for edge in (max(0, min(xs)), max(0, min(ys)), min(width, max(xs)), min(height, max(ys)))]


def _rectangles(results: list[Record]) -> list[Record]:
    """Each with the name and the cue that results of the same id give it."""

    def said(tag: str, key: str) -> dict[Any, str]:
        own = (result for result in results if result.get("from_name") == tag and result["value"].get(key))
        return {result.get("id"): result["value"][key][-1].strip() for result in own}

    names, cues = said(NAME_TAG, "text"), said(CUE_TAG, "choices")
    drawn = (result for result in results if result["type"] in ("rectanglelabels", "rectangle"))
    return [box | {"name": names.get(box.get("id")), "cue": cues.get(box.get("id"))} for box in drawn]


def _links(results: list[Record], spans: list[Record], drawn: list[Record]) -> Links:
    """A rectangle that bears a span's words needs no relation to it."""
    pairs = [(result["from_id"], result["to_id"]) for result in results if result["type"] == "relation"]
    words = [(span.get("id"), name_key(span["value"].get("text") or "")) for span in spans]
    pairs += [(span, box["id"]) for box in drawn if box["name"] for span, key in words if key == name_key(box["name"])]
    return {*pairs, *(pair[::-1] for pair in pairs)}


def _size(image: str | None, folder: Path) -> Size | None:
    if image is not None and is_data_uri(image):
        return load_image(image, 1).size
    return load_image(folder / image, 1).size if image and not is_url(image) and (folder / image).is_file() else None


def _cue(boxes: list[Record]) -> str | None:
    """A corpus has one for all of a name's boxes, and writing must not be taught as a logo or a person."""
    cues = [box["cue"] for box in boxes if box["cue"]]
    return "text" if "text" in cues else next(iter(cues), None)


def _entities(
    spans: list[Record], here: list[Record], linked: list[Record], links: Links, size: Size | None, has_stray: bool
) -> Iterator[Record]:
    """With their boxes on one image. One that has none there may yet be shown: by a stray box, or as on another."""
    for span in spans:
        own = [box for box in here if (span.get("id"), box.get("id")) in links]
        entity = {key: span["value"].get(key) for key in ("start", "end", "text")}
        entity["boxes"] = [_pixels(box, size) for box in own]
        if own:
            entity |= {"visible": True, "cue": _cue(own)}
        elif has_stray or any((span.get("id"), box.get("id")) in links for box in linked):
            entity["visible"] = None
        yield from (entity | {"type": label} for label in span["value"]["labels"])


def _is_named(box: Record) -> bool:
    return bool(box["name"] and box["value"].get("rectanglelabels"))


def _unmentioned(named: list[Record], size: Size | None) -> list[Record]:
    groups: dict[tuple[str, str], list[Record]] = {}
    for box in named:
        groups.setdefault((name_key(box["name"]), box["value"]["rectanglelabels"][0]), []).append(box)
    return [
        {"word": own[0]["name"], "type": label, "cue": _cue(own), "boxes": [_pixels(box, size) for box in own]}
        for (_, label), own in groups.items()
    ]


def task_records(source: str, task: Record, folder: Path) -> list[Record]:
    """One for each image of the task, or one with no image."""
    if (results := _results(task)) is None:
        return []
    values = [result for result in results if isinstance(result.get("value"), dict)]
    spans = [result for result in values if result["type"] == "labels" and "start" in result["value"]]
    drawn = _rectangles(values)
    links = _links(results, spans, drawn)
    linked = [box for box in drawn if any((span.get("id"), box.get("id")) in links for span in spans)]
    apart = [box for box in drawn if not any((span.get("id"), box.get("id")) in links for span in spans)]
    if strays := sum(not _is_named(box) for box in apart):
        logger.warning(f"{source}: {strays} boxes are linked to no span and have no name, {LEFT_OPEN}")
    if not isinstance(text := _field(task["data"], spans, ("text",)), str):
        raise ValueError(f"{source}: the task's data has no text; it has {', '.join(task['data'])}")
    given = _field(task["data"], drawn, ("images", "image")) or []
    addresses = enumerate([given] if isinstance(given, str) else given)
    images: dict[int, Any] = {at: _local_image(one, folder) for at, one in addresses if one and one != NO_IMAGE}
    records = []
    for index, image in (images or {0: None}).items():
        size = _size(image, folder) if drawn else None
        here, loose = ([box for box in part if (box.get("item_index") or 0) == index] for part in (linked, apart))
        named = list(filter(_is_named, loose))
        has_stray, is_sought = len(named) < len(loose), task["data"].get(NAMES_SOUGHT) is True
        record = {
            "text": text,
            "entities": list(_entities(spans, here, linked, links, size, has_stray)),
            "image": image,
        }
        if image is not None and (named or (is_sought and not has_stray)):
            record |= {"unmentioned": _unmentioned(named, size), "crowded": has_stray or not is_sought}
        records.append(record)
    return records
