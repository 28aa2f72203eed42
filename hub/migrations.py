"""Brings what earlier releases stored up to today's form. No other module knows the old forms."""

from collections.abc import Callable
from typing import Any

FORMAT_VERSION = 2
RETIRED_WEIGHTS = (r"linker\.prior\.weight",)  # a prior from the text alone, which added nothing to the boxes
Settings = dict[str, Any]


def _without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}


def migrate_config(config: Settings) -> Settings:
    """A model's, a grounder's or a linker's. Two releases wrote version 1, and the first had no linker."""
    if config.get("format_version", FORMAT_VERSION) >= FORMAT_VERSION:
        return config
    config = _without(config, "hide_person_names", "prior_size") | {"format_version": FORMAT_VERSION}
    config |= {key: migrate_config(config[key]) for key in ("grounder_config", "linker_config") if config.get(key)}
    if "features" in config:
        config["features"] = [None if name == "prior" else name for name in config["features"]]
        config["cues"] = [name for name in config["cues"] if name != "prior"]
    if config.get("provenance", {}).get("recipe") == "base-taught":  # a saved copy of `base`
        config["other_readers"] = {"labels": "open"}
    return config


def migrate_processor(stored: Settings, image_settings: Callable[[], Settings]) -> Settings:
    """The first release kept the grounder's image settings in the model's config alone. The second had its
    particles in the code."""
    stored = {"particles": {"leading": "在是的与和", "trailing": "的在のでには"}} | stored
    is_missing = stored.get("has_grounder") and stored.get("image_settings") is None
    return stored | {"image_settings": image_settings()} if is_missing else stored


def migrate_recipe(settings: Settings) -> Settings:
    """People's names are now always hidden, and the linker has no prior."""
    settings = _without(settings, "hide_person_names", "prior_corpus")
    if isinstance(cues := settings.get("cues"), list):
        settings["cues"] = [name for name in cues if name != "prior"]
    return settings


def migrate_entity(entity: dict[str, Any]) -> dict[str, Any]:
    """With the keys that earlier results lack. A box from before posts had several images is in the first."""
    box = entity.get("box")
    place = {"box_cue": entity.get("box_cue"), "image_index": (entity.get("image_index") or 0) if box else None}
    sightings = (
        [{"box": box, "box_score": entity.get("box_score"), **place, "time": None, "duration": None}] if box else []
    )
    return {"source": "text", "id": None} | entity | place | {"sightings": entity.get("sightings") or sightings}
