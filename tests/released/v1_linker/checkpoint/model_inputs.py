"""The processor's own way through a model: posts to one batch, and that batch's outputs to entities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from transformers import BatchFeature

from .modeling_mner import MnerModel, MnerOutput
from .box_finder import BoxFinder
from .region_finder import PreparedImage
from .call_options import CallOptions, check_takes_labels
from .labels import Label
from .posts import Post, as_post
from .results import Entity, add_boxes, entities_of, finished
from .span_finder import Decoder, Processor


@dataclass
class Source:
    posts: list[Post]
    images: list[list[PreparedImage]]  # for each post
    labels: tuple[Label, ...] | None


class MnerInputs(BatchFeature):
    """The model's tensors. `source`, which is no key, keeps the texts and pictures for `post_process_entities`."""

    source: Source

    def __getstate__(self) -> dict[str, Any]:
        return dict(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


def posts_of(text: Any, images: Any) -> list[Post]:
    """With a list of texts, `images` has one item a post: an image, a list of them, or None."""
    is_batch = isinstance(text, list | tuple)
    posts = [as_post(post) for post in (text if is_batch else [text])]
    if images is None:
        return posts
    each = images if is_batch and isinstance(images, list | tuple) else [images]
    if len(each) != len(posts):
        raise ValueError(f"got {len(posts)} texts and {len(each)} images; give None for a post that has none")
    if any(post.images for post in posts):
        raise ValueError("the images are given twice: in the posts, and as images=")
    return [replace(post, image=image) for post, image in zip(posts, each, strict=True)]


@torch.inference_mode()
def entities_from_outputs(
    processor: Processor,
    outputs: MnerOutput,
    source: Source,
    model: MnerModel,
    own_types: Sequence[Label],
    finder: BoxFinder | None,
    given: dict[str, Any],
) -> list[list[Entity]]:
    if "labels" in given:
        raise TypeError("labels go to the processor's call, before the model runs")
    if source.labels:
        check_takes_labels(model.config)
    options = CallOptions.resolve(model.config, given | {"labels": source.labels})
    types = source.labels or own_types
    decoder, maps, results = Decoder(source.posts, processor), outputs.image_maps or (), []
    if decoder.rows:
        decoder.add(range(len(decoder.rows)), outputs["span_scores"].cpu(), options.threshold)
    seen = 0
    for post, spans, images in zip(
        source.posts, decoder.spans(options.nested, options.handles, options.retweets), source.images, strict=True
    ):
        entities = entities_of(post, spans, types)
        if images and finder is not None:
            own = {
                at: replace(image, maps=[level[seen + at, None] for level in maps] or None)
                for at, image in enumerate(images)
            }
            add_boxes(finder, post.text, entities, types, own, options.box_threshold)
        results.append(finished(post.text, entities, options))
        seen += len(images)
    return results
