"""The processor as users get it: it also takes a model's outputs the rest of the way, through the engine."""

from dataclasses import replace
from typing import Any

from ..modeling.modeling_mner import MnerModel, MnerOutput
from ..perception.encoders import torch_encoders
from ..processing.call_options import CallOptions, check_takes_labels
from ..processing.preprocessor import MnerInputs, Preprocessor
from ..processing.results import finished
from .engine import Engine
from .tagged import Tagged


class MnerProcessor(Preprocessor):
    __doc__ = Preprocessor.__doc__

    def post_process_entities(
        self, outputs: MnerOutput, inputs: MnerInputs, model: MnerModel, **options: Any
    ) -> list[list[dict[str, Any]]]:
        """Each post's entities with their boxes, as the pipeline gives them.

        Args:
            outputs: what `model(**inputs)` returned.
            inputs: what this processor returned.
            model: a box depends on the entity's words, which are only known now.
            options: the pipeline's call options, such as `threshold`.
        """
        if not isinstance(inputs, MnerInputs):
            raise TypeError("inputs must be the object that the processor returned, which keeps the texts and images")
        if "labels" in options:
            raise TypeError("labels go to the processor's call, before the model runs")
        decoder, pictures, labels = inputs.source
        if labels:
            check_takes_labels(model.config)
        chosen, types = (
            CallOptions.resolve(model.config, options | {"labels": labels}),
            labels or self.types_of(model.config),
        )
        decoder = replace(decoder)  # the same inputs may be decoded again, under other options
        engine = Engine(model, self, torch_encoders(model, model.dtype))
        lowest = [engine.lowest_score(post, chosen, chosen.threshold) for post in decoder.posts]
        if decoder.rows:
            decoder.add(range(len(decoder.rows)), outputs["span_scores"].cpu(), min(lowest))
        found = zip(decoder.posts, decoder.spans(chosen.nested, chosen.handles, chosen.retweets), strict=True)
        tagged = engine.resolve([Tagged.of(post, types, spans, chosen.threshold) for post, spans in found], chosen)
        maps = zip(*(level.split(1) for level in outputs.image_maps or ()), strict=True)
        mapped = [(number, {at: replace(one, maps=next(maps)) for at, one in own.items()}) for number, own in pictures]
        engine.place(tagged, mapped, chosen)
        return [finished(one.post.text, one.found, chosen) for one in tagged]
