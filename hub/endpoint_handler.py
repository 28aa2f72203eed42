"""Serves a checkpoint on Hugging Face Inference Endpoints. Each checkpoint carries this file as `handler.py`."""

from collections.abc import Mapping
from typing import Any

from transformers import pipeline

MAX_POSTS = 256
ENTRY_KEYS = ("id", "name", "aliases", "type", "description", "examples")


def _check_images(place: str, images: object) -> None:
    """The pipeline would open a path or fetch a URL, which a client must not be able to ask of a server."""
    for one in images if isinstance(images, list) else [] if images is None else [images]:
        if not (isinstance(one, str) and one[:5].lower() == "data:"):
            raise ValueError(f"{place}: an image must be a data URI; the endpoint opens no path and no URL")


def _checked(number: int, post: object) -> object:
    if isinstance(post, Mapping):
        for key in ("image", "images"):
            _check_images(f"post {number}", post.get(key))
    return post


def _checked_entry(number: int, entry: object) -> object:
    if not isinstance(entry, Mapping):
        return entry
    if unknown := [key for key in entry if key not in ENTRY_KEYS]:
        raise ValueError(f"catalogue entry {number}: unknown key {unknown[0]!r}; accepted: {', '.join(ENTRY_KEYS)}")
    _check_images(f"catalogue entry {number}", examples := entry.get("examples"))
    return {**entry, "examples": [examples] if isinstance(examples, str) else examples}  # a text would be split at `;`


def _checked_catalogue(catalogue: object) -> list[object]:
    if not isinstance(catalogue, list):
        raise ValueError("a catalogue must be a list of names or entries; the endpoint opens no path")
    return [_checked_entry(number, entry) for number, entry in enumerate(catalogue)]


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        self.ner = pipeline("multimodal-ner", model=path or ".", trust_remote_code=True)

    def __call__(self, data: Mapping[str, Any]) -> list[Any]:
        """Takes `{"inputs": one post or a list, "parameters": the call's options}`."""
        inputs, options = data.get("inputs"), dict(data.get("parameters") or {})
        if not isinstance(inputs, str | dict | list):
            raise ValueError('"inputs" must be a text, {"text": ..., "image": "data:..."}, or a list of those')
        posts = inputs if isinstance(inputs, list) else [inputs]
        if len(posts) > MAX_POSTS:
            raise ValueError(f"the request has {len(posts):,} posts, and the limit is {MAX_POSTS:,}")
        options.pop("aggregation_strategy", None)  # entities are always whole
        ignored = options.pop("ignore_labels", None) or []
        if options.get("catalogue") is not None:
            options["catalogue"] = _checked_catalogue(options["catalogue"])
        try:
            self.ner.options(**options)  # refuses what is no option, such as `image`
            results = self.ner([_checked(number, post) for number, post in enumerate(posts)], **options)
        except TypeError as error:  # the host answers only a ValueError as the client's fault
            raise ValueError(str(error)) from error
        results = [[entity for entity in found if entity["entity_group"] not in ignored] for found in results]
        return results if isinstance(inputs, list) else results[0]
