"""Writes a checkpoint's README.md from its config."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from ..modeling.configuration_mner import TASK
from ..processing.preprocessor import Preprocessor
from .curves import CURVES_FILE, draw_curves
from .data_terms import DATA_TERMS
from .editable_files import is_edited, write_unless_edited

logger = logging.getLogger(__name__)
LICENCE = (
    "The code is under Apache-2.0. The weights come with the terms of the base models and of the training data, "
    "some of which may allow research use only."
)
SNIPPET = """```python
from transformers import pipeline

ner = pipeline("multimodal-ner", model="PATH_OR_HUB_ID", trust_remote_code=True)
print(ner("Grace Hopper joined the US Navy"))
```"""


def _plain(value: object) -> str:
    """Users' names and queries stay text in Markdown."""
    return re.sub(
        r"[\\`*\[\]<>|&!$~]|(?<!\w)_|_(?!\w)", lambda found: f"&#{ord(found[0])};", " ".join(str(value).split())
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _scores(provenance: dict[str, Any]) -> list[tuple[str, str, float]]:
    dev, corpora = provenance.get("dev", {}), provenance.get("data", {})
    each = {key[:-3]: f1 for key, f1 in dev.items() if key.endswith("_f1") and key not in ("box_f1", "gmner_f1")}
    scores = [
        (name, "validation", f1)
        for name, f1 in (each or dict.fromkeys(corpora, dev.get("f1"))).items()
        if f1 is not None
    ]
    scores += [(score["corpus"], score["split"], score["f1"]) for score in provenance.get("scores", [])]
    return [(corpus, split, round(f1, 2)) for corpus, split, f1 in scores]


def _base_models(config: Any) -> list[str]:
    names = [
        part.provenance.get("base_model") for part in (config, config.grounder_config, config.linker_config) if part
    ]
    return [
        name for name in names if name and re.fullmatch(r"[\w-][\w.-]*(/[\w.-]+)?", name) and not Path(name).exists()
    ]


def _data(config: Any) -> list[tuple[str, str, object, str]]:
    parts = {"reader": config.provenance}
    parts |= {"earlier reader": {"data": config.provenance.get("earlier_data", {})}}
    parts |= {"grounder": config.grounder_config.provenance} if config.grounder_config else {}
    parts |= {"linker": config.linker_config.provenance} if config.linker_config else {}
    return [
        (part, name, facts["train_posts"], DATA_TERMS.get(name, "supplied by whoever trained this model"))
        for part, provenance in parts.items()
        for name, facts in provenance.get("data", {}).items()
    ]


def _limits(config: Any, processor: Preprocessor) -> str:
    fixed = "It finds only the types above. Other types need fine-tuning."
    limits = [
        "The types above are its default. Give the call `labels=` for others." if config.reader == "open" else fixed
    ]
    limits.append(f"An entity has at most {config.max_span_width} words, punctuation marks included.")
    if config.grounder_config is None:
        limits.append("It has no grounder, so it takes no images.")
    else:
        limits.append("A box is a best guess from appearance. It is not face recognition, and cannot tell who is who.")
        if config.linker_config is not None:
            limits.append("To find names that are written in the picture, it needs `pip install rapidocr onnxruntime`.")
        if not config.fusion:
            limits.append(
                "The reader was trained on text alone: the image gives the boxes, and can at most confirm a name."
            )
    if not processor.keep_urls:
        limits.append("Links are not read.")
    return "\n".join(f"- {limit}" for limit in limits)


def _metadata(config: Any) -> str:
    results = [
        EvalResult("token-classification", corpus, corpus, "f1", f1, metric_name="Span F1", dataset_split=split)
        for corpus, split, f1 in _scores(config.provenance)
    ]
    return ModelCardData(
        model_name=config.provenance.get("recipe", "mner"),
        license="other" if any(name in DATA_TERMS for _, name, _, _ in _data(config)) else "unknown",
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["mner", TASK, "named-entity-recognition"],
        base_model=_base_models(config) or None,
        eval_results=results or None,
    ).to_yaml()


def write_model_card(folder: Path, config: Any, processor: Preprocessor) -> None:
    """A README.md that someone wrote or took over is left alone."""
    path, provenance = folder / "README.md", config.provenance
    if is_edited(path):
        logger.warning(f"{path} is kept as it is, since it may hold edits. Delete it before saving to get a new card")
        return
    types = zip(config.entity_types, processor.queries, processor.visual_prompts, strict=True)
    settings = {name: getattr(config, name) for name in ("encoding", "reader", "fusion")} | provenance.get(
        "settings", {}
    )
    has_images = config.grounder_config is not None
    sections = {
        "Use": SNIPPET + ('\n\nAdd `image="photo.jpg"` to the call to get boxes.' if has_images else ""),
        "Entity types": _table(("Type", "Query", "Visual prompt"), types),
        "Scores": _scores(provenance) and _table(("Corpus", "Split", "Span F1"), _scores(provenance)),
        "Base models": "\n".join(f"- {name}" for name in _base_models(config)),
        "Training data": _data(config) and _table(("Part", "Corpus", "Posts", "Credit and terms"), _data(config)),
        "Licence": LICENCE,
        "Settings": _table(("Setting", "Value"), settings.items()),
        "Limits": _limits(config, processor),
    }
    if curves := provenance.get("curves"):
        draw_curves(curves, folder / CURVES_FILE)
        sections["Training curves"] = f"![Loss and dev F1 by step]({CURVES_FILE})"
    summary = "Finds the named entities in a post" + (", and shows where they are in its image." if has_images else ".")
    body = "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)
    title = _plain(provenance.get("recipe", "model"))
    write_unless_edited(path, f"---\n{_metadata(config)}\n---\n\n# mner: {title}\n\n{summary}\n\n{body}\n")
