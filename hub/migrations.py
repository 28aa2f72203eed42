"""Brings what earlier releases stored up to today's form. No other module knows the old forms."""

from typing import Any


def migrate_entity(entity: dict[str, Any]) -> dict[str, Any]:
    """With the keys that earlier results lack. A box from before posts had several images is in the first."""
    box = entity.get("box")
    place = {"box_cue": entity.get("box_cue"), "image_index": (entity.get("image_index") or 0) if box else None}
    sightings = [{"box": box, "box_score": entity.get("box_score"), **place, "time": None}] if box else []
    return entity | place | {"source": entity.get("source", "text"), "sightings": entity.get("sightings") or sightings}
