"""MRC-MNER's own experiment: does the picture help to find and type a post's entities?

Every form trains a new reader on one frozen encoder, whose states are worked out once, so that many runs are cheap.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import mean, pstdev
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import set_seed
from transformers.modeling_outputs import BaseModelOutput

from ..data.corpora.catalog import Corpus
from ..data.corpora.conventions import marks_of
from ..data.corpora.rows import Row
from ..data.row_images import image_key, perceive_rows
from ..evaluation.metrics import span_scores
from ..evaluation.scoring import shuffle_images
from ..hub.storage import digest
from ..inference.installed_pipeline import load_pipeline
from ..inference.span_finder import SpanFinder
from ..processing.posts import Post
from ..processing.queries import default_visual_prompt
from ..training.readers.assembly import build_model, load_start
from ..training.readers.examples import Collator, make_examples
from ..training.readers.reader_trainer import THRESHOLDS, ReaderTrainer
from ..training.recipe import load_recipe
from ..training.splits import make_splits

logger = logging.getLogger(__name__)
SHUFFLED, WRITTEN = "fusion, shuffled photos", "text and written words"
FORMS: dict[str, dict[str, bool]] = {
    "text only": {},
    "fusion": {"fusion": True},
    SHUFFLED: {"fusion": True},
    "fusion, no region weights": {"fusion": True, "region_weights_estimation": False},
    "fusion, no existence detection": {"fusion": True, "existence_detection": False},
    f"{SHUFFLED}, no existence detection": {"fusion": True, "existence_detection": False},
    "text only, no existence detection": {"existence_detection": False},
    WRITTEN: {},
}
SETTINGS = {
    **{"reader": "mrc-mner", "reader_size": 128, "match_size": 48, "max_span_width": 7, "num_regions": 4},
    **{"query_style": "annotation", "running_text": True, "grounder": "none", "head_learning_rate": 3e-3},
    **{"per_device_train_batch_size": 24, "num_train_epochs": 3, "eval_strategy": "no", "disable_tqdm": True},
}
CONTEXT_WORDS = 20
Splits = dict[str, list[Row]]


def _freeze(encoder: Any) -> None:
    """From now on it reads each sequence of tokens once."""
    read, known = encoder.requires_grad_(False).forward, dict[str, Tensor]()

    def forward(attention_mask: Tensor, **inputs: Tensor) -> BaseModelOutput:
        [(name, tokens)], lengths = inputs.items(), attention_mask.flatten(1).sum(1).tolist()  # ids or embeddings
        keys = [digest(own[:length].numpy().tobytes()) for own, length in zip(tokens, lengths, strict=True)]
        if new := [at for at, key in enumerate(keys) if key not in known]:
            encoder.eval()
            with torch.inference_mode(False), torch.no_grad():
                states = read(attention_mask=attention_mask[new], **{name: tokens[new]}).last_hidden_state
                known.update((keys[at], own[: lengths[at]].clone()) for at, own in zip(new, states, strict=True))
        return BaseModelOutput(pad_sequence([known[key] for key in keys], batch_first=True))

    encoder.forward = forward


@torch.no_grad()
def _look(splits: Splits, types: Sequence[str], backend: str, cache_dir: str | None) -> dict[object, tuple[Any, str]]:
    """Each picture's regions and written words. Test pictures go through the default backend, as users' do."""
    seen: dict[object, tuple[Any, str]] = {}
    prompts = list(map(default_visual_prompt, types))
    for split, rows in splits.items():
        ner = load_pipeline("base", backend="torch" if split == "test" else backend, picture_cache=cache_dir)
        for row, shown in perceive_rows(ner.engine.eyes, rows, f"Looking at {split}"):
            lines = groupby(shown.words[:CONTEXT_WORDS], lambda word: word.line)
            written = "\n".join(" ".join(word.text for word in line) for _, line in lines)
            seen[image_key(row)] = ner.engine.eyes.regions(shown, prompts, SETTINGS["num_regions"]), written  # type: ignore[arg-type]
    return seen


def _scores(rows: Sequence[Row], found: Sequence[list[Row]], threshold: float) -> dict[str, float]:
    """A false hit is neither visible nor not, so the visible entities have only a recall."""
    kept = [[entity for entity in own if entity["score"] > threshold] for own in found]
    visible = [[entity for entity in row["entities"] if entity["boxes"]] for row in rows]
    return {
        "f1": span_scores(kept, [row["entities"] for row in rows])["f1"],
        "visible_recall": span_scores(kept, visible)["recall"],
    }


def _run(
    recipe: Any, start: Any, splits: Splits, types: list[str], regions_of: Callable[[Row], Any]
) -> dict[str, float]:
    """A row's `context` follows its text. It takes no loss, and no entity is looked for in it."""
    args, marks = recipe.training_arguments("f1"), marks_of(recipe.corpora[0])
    set_seed(args.seed)
    derived = {"entity_types": types, "region_size": regions_of(splits["train"][0]).features.shape[-1]}
    model, processor = build_model(recipe, start, derived)
    if model.encoding.case is not None:  # it is part of the encoder's input
        model.encoding.case.requires_grad_(False)
    fused, examples = regions_of if model.config.fusion else None, []
    for row, (words, _) in zip(
        splits["train"], processor.prepare([row["text"] for row in splits["train"]]), strict=True
    ):
        for one in make_examples([row | {"text": row["text"] + row["context"]}], processor, model.config, marks):
            first, last = one.token_window.window[:2]
            examples.append(replace(one, unknown=[*one.unknown, *range(max(len(words) - first, 0), last - first)]))
    given = {"head_learning_rate": recipe.run.head_learning_rate, "marks_of": marks_of, "regions_of": fused}
    ReaderTrainer(
        model, args, Collator(processor, model.config, fused), examples, tune_threshold=False, **given
    ).train()

    def entities(rows: list[Row]) -> list[list[Row]]:
        posts, regions = [Post(row["text"] + row["context"]) for row in rows], fused and list(map(fused, rows))
        found = SpanFinder(model.eval(), processor)(posts, THRESHOLDS[0], False, *marks, regions=regions)
        return [
            [span._asdict() | {"type": types[span.type_id]} for span in spans if span.end <= len(row["text"])]
            for row, spans in zip(rows, found, strict=True)
        ]

    found = {split: entities(splits[split]) for split in ("dev", "test")}
    best = max(THRESHOLDS, key=lambda threshold: _scores(splits["dev"], found["dev"], threshold)["f1"])
    return {
        f"{split}_{name}": value
        for split in found
        for name, value in _scores(splits[split], found[split], best).items()
    }


def picture_help(
    corpus: Corpus, model: str, backend: str, posts: int, seeds: int, cache_dir: str | None
) -> dict[str, Any]:
    """`model` lends its encoder, which must not have trained on this corpus."""
    settings = SETTINGS | {"init_from": model, "corpus": corpus.name, "max_train_posts": posts}
    recipe, runs = load_recipe("own-data-small", settings), {form: list[dict[str, float]]() for form in FORMS}
    start, parts = load_start(recipe), make_splits(recipe, [corpus])
    assert start is not None
    _freeze(start[0].encoder)
    splits = {"train": parts.train[corpus.name], "dev": parts.dev[corpus.name], "test": corpus.rows("test")}
    seen = _look(splits, parts.entity_types, backend, cache_dir)
    for seed, (form, switches) in ((seed, form) for seed in range(1, seeds + 1) for form in FORMS.items()):
        own = {split: shuffle_images(rows, seed) if SHUFFLED in form else rows for split, rows in splits.items()}
        for split, rows in own.items():
            written = [seen[image_key(row)][1] * (form == WRITTEN) for row in rows]
            own[split] = [row | {"context": text and f"\n\n{text}"} for row, text in zip(rows, written, strict=True)]
        with TemporaryDirectory() as folder:
            recipe = load_recipe(
                "own-data-small", settings | switches | {"seed": seed, "output_dir": folder, "logging_strategy": "no"}
            )
            runs[form].append(_run(recipe, start, own, parts.entity_types, lambda row: seen[image_key(row)][0]))
        logger.warning(f"{form}, seed {seed}: {runs[form][-1]}")

    def summary(values: list[float]) -> dict[str, Any]:
        return {"mean": mean(values), "spread": pstdev(values), "seeds": values}

    forms = {form: {key: summary([run[key] for run in own]) for key in own[0]} for form, own in runs.items()}
    return {
        "settings": settings,
        "seeds": seeds,
        "posts": {split: len(rows) for split, rows in splits.items()},
        "forms": forms,
    }
