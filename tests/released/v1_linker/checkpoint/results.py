"""The last steps for the pipeline and the processor alike: spans to entities, and entities to boxes."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from .modeling_mner import MnerModel
from .box_finder import BoxFinder, Placed
from .cue_box_finder import CueBoxFinder
from .region_finder import PreparedImage, RegionFinder
from .call_options import CallOptions
from .looks import Looks
from .decoding import Span
from .labels import Label
from .posts import Post
from .span_finder import SpanFinder

Entity = dict[str, Any]
NO_GROUNDER = (
    "this model has no grounder, so it takes no image; leave out images=False, or train with `grounder: builtin`"
)
NEUTRAL_SENTENCE = "Look at {} here."


def make_box_finder(model: MnerModel, spans: SpanFinder) -> BoxFinder | None:
    """`spans` reads the names that are written in a picture or stand on a watch list."""
    if model.grounder is None:
        return None
    regions = RegionFinder(model.grounder, spans.processor.grounder_tokenizer, reads_text=model.linker is not None)
    if model.linker is None:
        return BoxFinder(regions, model.config)

    def types_of(names: list[str]) -> list[str | None]:
        start, types = NEUTRAL_SENTENCE.index("{"), list[str | None]()
        found = spans([Post(NEUTRAL_SENTENCE.format(name)) for name in names], model.config.threshold, False, True)
        for name, row in zip(names, found, strict=True):
            whole = [span for span in row if span.start < start + len(name) < start + 2 * (span.end - span.start)]
            types.append(model.config.entity_types[whole[0].type_id] if whole else None)
        return types

    return CueBoxFinder(regions, model.config, Looks(model.linker, spans.processor.matcher_tokenizer), types_of)


def entities_of(post: Post, spans: Sequence[Span], types: Sequence[Label]) -> list[Entity]:
    return [
        {"entity_group": types[type_id].name, "word": post.text[start:end], "start": start, "end": end, "score": score}
        | Placed()._asdict()
        for start, end, type_id, score in spans
    ]


def add_boxes(
    finder: BoxFinder,
    text: str,
    entities: Sequence[Entity],
    types: Sequence[Label],
    images: Mapping[int, PreparedImage],
    threshold: float,
) -> None:
    """`images` are keyed by their place in the post."""
    prompts = {label.name: label.visual_prompt for label in types}
    mentions = finder.mentions(text, [(one["start"], one["end"], one["entity_group"]) for one in entities], prompts)
    for entity, placed in zip(entities, finder.link(text, mentions, [*images.values()], threshold), strict=True):
        entity |= placed._asdict()
        if placed.box is not None:
            entity |= {"box": dict(placed.box), "image_index": list(images)[entity["image_index"]]}


def utf16_offsets(text: str) -> list[int]:
    """For each offset in code points, the end too, the offset that JavaScript and Java use."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def finished(text: str, entities: list[Entity], options: CallOptions) -> list[Entity]:
    if options.entity_types is not None:
        entities = [entity for entity in entities if entity["entity_group"] in options.entity_types]
    if options.offsets == "utf-16" and entities:
        units = utf16_offsets(text)
        return [entity | {"start": units[entity["start"]], "end": units[entity["end"]]} for entity in entities]
    return entities
