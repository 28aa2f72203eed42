"""Models of other designs around one encoder. Their readers are random, which costs the same time."""

from typing import Any

from transformers import BertConfig

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..inference.processing_mner import MnerProcessor
from ..modeling.configuration_mner import MnerConfig
from ..modeling.grounders.grounder_configs import OneStageGrounderConfig
from ..modeling.grounders.grounder_one_stage import OneStageGrounder
from ..modeling.modeling_mner import MnerModel
from ..processing.queries import TWITTER


def variant(source: MnerPipeline, types: int = 4, **settings: Any) -> MnerPipeline:
    """`source`'s encoder under another encoding or reader, with the Twitter queries repeated to fill the types."""
    encoder, queries = source.model.encoder, list(TWITTER.values())
    config = MnerConfig(encoder_config=encoder.config, entity_types=[f"T{at}" for at in range(types)], **settings)
    asked = [queries[at % len(queries)] for at in range(types)]
    processor = MnerProcessor(source.processor.tokenizer, asked, encoding=config.encoding)
    return MnerPipeline(MnerModel(config, encoder), processor=processor, device=source.device)


def published_design(model: str) -> MnerPipeline:
    """MRC-MNER as published: `joint`, the one-stage grounder on Darknet-53, and 4 x 4 ResNet-152 crops."""
    source = load_pipeline(model, images=False, device="cpu")
    phrases = BertConfig(vocab_size=len(source.processor.tokenizer))
    grounder = OneStageGrounder(OneStageGrounderConfig(phrase_config=phrases, crop_backbone="resnet152"))
    sizes = {"reader_size": 512, "match_size": 1024, "region_size": grounder.region_size}
    reader = variant(source, encoding="joint", fusion=True, **sizes)
    reader.model.set_grounder(grounder)
    reader.processor.set_grounder_tokenizer(source.processor.tokenizer)
    return MnerPipeline(reader.model, processor=reader.processor, device="cpu")
