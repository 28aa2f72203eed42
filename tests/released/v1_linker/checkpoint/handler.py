"""Serves a checkpoint on Hugging Face Inference Endpoints. Each checkpoint carries this file as `handler.py`."""

from collections.abc import Mapping
from typing import Any

from transformers import pipeline

MAX_POSTS = 256


def _checked(number: int, post: object) -> object:
    """The pipeline would open a path or fetch a URL, which a client must not be able to ask of a server."""
    image = post.get("image") if isinstance(post, Mapping) else None
    for one in image if isinstance(image, list) else [] if image is None else [image]:
        if not (isinstance(one, str) and one[:5].lower() == "data:"):
            raise ValueError(f"post {number}: an image must be a data URI; the endpoint opens no path and no URL")
    return post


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
        self.ner.options(**options)  # refuses what is no option, such as `image`
        results = self.ner([_checked(number, post) for number, post in enumerate(posts)], **options)
        results = [[entity for entity in found if entity["entity_group"] not in ignored] for found in results]
        return results if isinstance(inputs, list) else results[0]
