"""Pascal VOC xml: named boxes in an image."""

from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def _scale(root: ElementTree.Element, image: str | None) -> list[float]:
    """From the size that the xml states to that of the image at hand, which may be a resized copy."""
    stated = [float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")]
    if image is None or not all(stated):
        return [1.0] * 4
    with Image.open(image) as opened:
        if opened.format == "TIFF":
            opened.load()  # which turns it upright
        size = opened.size[::-1] if opened.getexif().get(0x0112) in (5, 6, 7, 8) else opened.size
    return [size[0] / stated[0], size[1] / stated[1]] * 2


def read_boxes(path: Path, image: str | None) -> dict[str, list[list[float]]]:
    """Each name's boxes, in the image's pixels. An object may have several names, or no box."""
    boxes: dict[str, list[list[float]]] = {}
    try:
        root = ElementTree.parse(path).getroot()
        scale = _scale(root, image)
        for item in root.iterfind("object[bndbox]"):
            box = [float(item.findtext(f"bndbox/{key}", "")) * by for key, by in zip(CORNERS, scale, strict=True)]
            if box[0] < box[2] and box[1] < box[3]:
                for name in item.iterfind("name"):
                    boxes.setdefault(" ".join((name.text or "").split()), []).append(box)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ValueError(f"{path} is not Pascal VOC xml: {error}") from error
    return boxes
