"""Scores a model, or a grounder, on a split of a corpus."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import torch

from ..data.corpora.catalog import BUILDERS, Corpus, load_corpus
from ..data.corpora.rows import Row
from ..data.result_files import write_json_lines
from ..data.retyping import retype
from ..evaluation.attention_map import draw_attention_map, mean_type_attention
from ..evaluation.grounder_scoring import RECALL_AT, phrase_rows, score_phrases
from ..evaluation.hardware import hardware, rounded, write_result
from ..evaluation.report import format_report
from ..evaluation.scoring import score_posts, shuffle_images
from ..inference.installed_pipeline import load_pipeline
from ..processing.boxes.region_finder import RegionFinder
from ..training.grounders.loading import load_grounder
from ..training.provenance import public, training_facts
from ..training.recipe import RunSettings
from ..training.region_cache import CachingRegionFinder
from ..training.splits import at_most
from .flags import add_data_flags, add_pipeline_flags, ending_in, pipeline_options, positive


def _score_grounder(args: Namespace, corpus: Corpus, rows: list[Row]) -> dict[str, Any]:
    rows = phrase_rows(corpus, rows, args.allow_missing_images)
    if args.backend != "torch":
        if args.image_size or args.cache_dir:
            raise ValueError("--image_size and --cache_dir go with the torch backend")
        finder = load_pipeline(args.model, **pipeline_options(args)).region_finder
        if finder is None:
            raise ValueError(f"{args.model} holds no mner grounder")
    else:
        grounder, tokenizer = load_grounder(RunSettings(grounder=args.model, image_size=args.image_size))
        grounder.to(
            args.device or torch.accelerator.current_accelerator(True) or "cpu", getattr(torch, args.dtype or "float32")
        )
        caches = args.cache_dir is not None
        finder = (
            CachingRegionFinder(grounder, tokenizer, args.cache_dir) if caches else RegionFinder(grounder, tokenizer)
        )
    return score_phrases(finder, rows, args.k) | {"training": training_facts(finder.grounder.config)}


def _score_reader(args: Namespace, rows: list[Row]) -> dict[str, Any]:
    ner = load_pipeline(args.model, **pipeline_options(args))
    if args.cache_dir and ner.region_finder is not None and args.backend == "torch":
        ner.region_finder = CachingRegionFinder(ner.model.grounder, ner.processor.grounder_tokenizer, args.cache_dir)
    rows = [retype(row) for row in rows] if args.retyped else rows
    rows = shuffle_images(rows, seed=0) if args.shuffle_images else rows
    if args.attention_map:
        shares = mean_type_attention(ner, [row["text"] for row in rows])
        draw_attention_map(shares, ner.model.config.entity_types, args.attention_map)
    scores = score_posts(ner, rows, args.allow_missing_images)
    errors = scores.pop("errors")
    if args.errors:
        write_json_lines(args.errors, errors)
    return scores | {"options": ner.options().as_config(), "training": training_facts(ner.model.config)}


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("--corpus", choices=BUILDERS, default="own")
    add_data_flags(parser)
    parser.add_argument("--split", default="test", help="train, dev or test")
    parser.add_argument("--max_posts", type=positive, help="score a part of the split")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--output", type=ending_in(".json"), help="write the result, with hardware and data hash")
    parser.add_argument("--errors", type=ending_in(".jsonl"), help="write every error, with its kind")
    parser.add_argument("--attention_map", type=ending_in(".png"), help="draw Multi-NER's attention between types")
    parser.add_argument("--retyped", action="store_true", help="join the corpus's words as people type them")
    parser.add_argument("--strict_tags", action="store_true", help="only a B- tag opens a gold entity")
    parser.add_argument("--shuffle_images", action="store_true", help="deal the images out at random, as a control")
    parser.add_argument("--allow_missing_images", action="store_true")
    parser.add_argument("--image_size", type=positive, help="grounding: the side of the grounder's input")
    parser.add_argument("--k", type=positive, default=RECALL_AT, help="grounding: regions for recall")
    parser.add_argument("--cache_dir", type=Path, help="keep image features here, as training does")
    add_pipeline_flags(parser)
    args = parser.parse_args(arguments)

    corpus = load_corpus(args.corpus, args.data_dir, args.images_dir, strict_tags=args.strict_tags)
    for written in (args.output, args.errors):
        if written and written.resolve() in corpus.files:
            raise ValueError(f"{written} is a file of the corpus; write to another")
    rows = at_most(corpus.rows(args.split), args.max_posts)
    scores = _score_grounder(args, corpus, rows) if "phrases" in rows[0] else _score_reader(args, rows)
    switches = [name for name in ("retyped", "strict_tags", "shuffle_images") if getattr(args, name)]
    result = {"model": public(args.model), "backend": args.backend, "corpus": args.corpus, "split": args.split}
    result |= {"switches": switches, "data_hash": corpus.data_hash} | scores
    print(json.dumps(rounded(result | {"hardware": hardware()})) if args.json else format_report(result))
    if args.output:
        write_result(args.output, result)
