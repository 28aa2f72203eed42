"""Scores a model, or a grounder, on a split of a corpus."""

import json
import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import torch

from ..data.corpora.catalog import BUILDERS, Corpus, load_corpus
from ..data.corpora.conventions import marks_of
from ..data.corpora.rows import Row, once_a_post
from ..data.name_lists import read_catalogue
from ..data.overwriting import OutputGuard
from ..data.result_files import write_json_lines
from ..data.retyping import retype
from ..data.row_images import has_image
from ..evaluation.attention_map import draw_attention_map, mean_type_attention
from ..evaluation.candidate_recall import candidate_recall
from ..evaluation.catalogue_scoring import score_linking, score_listed_names
from ..evaluation.error_page import write_error_page
from ..evaluation.grounder_scoring import RECALL_AT, phrase_rows, score_phrases
from ..evaluation.hardware import hardware, rounded, write_result
from ..evaluation.picture_name_metrics import is_complete
from ..evaluation.report import format_report
from ..evaluation.rewriting import CASES, as_labelled, recased
from ..evaluation.scoring import has_boxes, score_posts, shuffle_images
from ..evaluation.watch_scoring import score_catalogue, score_picture_names, score_watch_list, with_other_names
from ..evaluation.zero_shot import score_zero_shot
from ..inference.backends.disk_cache import cached
from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..perception.encoders import torch_encoders
from ..perception.perceiver import Perceiver
from ..training.grounders.loading import load_grounder
from ..training.provenance import public, training_facts
from ..training.recipe import RunSettings
from ..training.seen_posts import unseen_rows
from ..training.splits import at_most
from .flags import add_data_flags, add_pipeline_flags, ending_in, pipeline_options, positive, result_file
from .messages import printable

logger = logging.getLogger(__name__)
SWITCHES = ("retyped", "strict_tags", "shuffle_images", "other_names", "case", "keep_seen_posts")


def _guard(args: Namespace) -> OutputGuard:
    return OutputGuard("score", args.overwrite)


def _score_grounder(args: Namespace, corpus: Corpus, rows: list[Row]) -> dict[str, Any]:
    rows = phrase_rows(corpus, rows, args.allow_missing_images)
    if args.backend != "torch":
        if args.image_size or args.cache_dir:
            raise ValueError("--image_size and --cache_dir go with the torch backend")
        eyes = load_pipeline(args.model, **pipeline_options(args)).engine.eyes
    else:
        grounder, tokenizer = load_grounder(RunSettings(grounder=args.model, image_size=args.image_size))
        grounder.to(
            args.device or torch.accelerator.current_accelerator(True) or "cpu", getattr(torch, args.dtype or "float32")
        )
        encoders = torch_encoders(grounder, args.dtype and grounder.dtype)
        eyes = Perceiver(
            grounder, tokenizer, cached(encoders, grounder, args.cache_dir) if args.cache_dir else encoders
        )
    return score_phrases(eyes, rows, args.k) | {"training": training_facts(eyes.grounder.config)}


def _pipeline(args: Namespace, has_images: bool) -> MnerPipeline:
    options = marks_of(args.corpus).options() | pipeline_options(args)
    options |= {"offsets": "code-points"}  # as the corpora count
    return load_pipeline(args.model, images=has_images, picture_cache=args.cache_dir, **options)


def _score_reader(args: Namespace, corpus: Corpus, rows: list[Row]) -> dict[str, Any]:
    if args.no_images:
        rows = [row | {"image": None} for row in rows]
    ner = _pipeline(args, has_boxes(rows) and any(map(has_image, rows)))
    total = len(rows)
    if args.split != "train" and not args.keep_seen_posts:
        rows = unseen_rows(rows, args.corpus, ner.model.config.provenance, args.data_dir)
    if seen := total - len(rows):
        logger.warning(f"{seen} of {total} posts are among the model's training posts, and are left out")
    rows = [retype(row) for row in rows] if args.retyped else rows
    rows = [recased(row, args.case) for row in rows] if args.case else rows
    rows = with_other_names(rows) if args.other_names else rows
    rows = shuffle_images(rows, seed=0) if args.shuffle_images else rows
    if args.labels:
        rows = [as_labelled(row, args.labels) for row in rows]
    if args.attention_map:
        shares = mean_type_attention(ner, [row["text"] for row in rows])
        with _guard(args).writing(args.attention_map) as draft:
            draw_attention_map(shares, ner.model.config.entity_types, draft)
    scores = score_posts(ner, rows, args.allow_missing_images, corpus.rows("train") if args.novelty else ())
    errors = scores.pop("errors")
    if args.errors:
        with _guard(args).writing(args.errors) as draft:
            if draft.suffix.lower() == ".html":
                write_error_page(draft, once_a_post(rows), errors)
            else:
                write_json_lines(draft, errors)
    if args.watch:
        scores["watch"] = score_watch_list(ner, rows)
    if args.listed:
        scores["listed"] = score_listed_names(ner, once_a_post(rows))
    if "boxes" in scores and ner.engine.spotter and any(map(is_complete, rows)):
        scores["picture_names"] = score_picture_names(ner, rows)
    if args.catalogue:
        scores["catalogue"] = {args.catalogue.name: score_catalogue(ner, rows, read_catalogue(args.catalogue))}
    if args.candidates:
        scores["candidates"] = candidate_recall(ner.engine, rows)
    return scores | {"seen_posts_left_out": seen} | _facts(ner)


def _facts(ner: MnerPipeline) -> dict[str, Any]:
    config = ner.model.config
    linker = {"linker_training": training_facts(config.linker_config)} if config.linker_config else {}
    return {"options": ner.options().as_config(), "training": training_facts(config)} | linker


def _score_corpus(args: Namespace) -> dict[str, Any]:
    corpus = load_corpus(args.corpus, args.data_dir, args.images_dir, strict_tags=args.strict_tags)
    for written in (args.output, args.errors):
        if written and written.resolve() in corpus.files:
            raise ValueError(f"{written} is a file of the corpus; write to another")
    _guard(args).check(args.errors, args.attention_map)
    rows = at_most(corpus.rows(args.split), args.max_posts)
    scores = _score_grounder(args, corpus, rows) if "phrases" in rows[0] else _score_reader(args, corpus, rows)
    return {"data_hash": corpus.data_hash} | scores


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("--corpus", choices=[*BUILDERS, "zero_shot", "linking"], metavar="NAME", default="own")
    add_data_flags(parser)
    parser.add_argument("--split", default="test", help="train, dev or test")
    parser.add_argument("--max_posts", type=positive, help="score a part of the split")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--output", type=result_file, help="write the result, with hardware and data hash")
    parser.add_argument("--errors", type=ending_in(".jsonl", ".html"), help="write every error, or draw them on a page")
    parser.add_argument("--attention_map", type=ending_in(".png"), help="draw Multi-NER's attention between types")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that this command did not write")
    parser.add_argument("--retyped", action="store_true", help="join the corpus's words as people type them")
    parser.add_argument("--strict_tags", action="store_true", help="only a B- tag opens a gold entity")
    parser.add_argument("--shuffle_images", action="store_true", help="deal the images out at random, as a control")
    parser.add_argument("--other_names", action="store_true", help="give each image a text that names something else")
    parser.add_argument("--listed", action="store_true", help="also score a catalogue of all the names in the texts")
    parser.add_argument("--watch", action="store_true", help="also score a watch list of the corpus's names")
    parser.add_argument("--catalogue", type=Path, help="also score its entries in the photos alone, by their ids")
    parser.add_argument("--candidates", action="store_true", help="count the gold boxes that some candidate fits")
    parser.add_argument("--novelty", action="store_true", help="score apart the names that the train split lacks")
    parser.add_argument("--keep_seen_posts", action="store_true", help="also score posts that the model trained on")
    parser.add_argument("--no_images", action="store_true", help="score the entities alone")
    parser.add_argument("--case", choices=CASES, help="rewrite the text in this case")
    parser.add_argument("--allow_missing_images", action="store_true")
    parser.add_argument("--image_size", type=positive, help="grounding: the side of the grounder's input")
    parser.add_argument("--k", type=positive, default=RECALL_AT, help="grounding: regions for recall")
    parser.add_argument("--cache_dir", type=Path, help="keep image features here, as training does")
    add_pipeline_flags(parser)
    args = parser.parse_args(arguments)

    if args.corpus == "zero_shot":
        ner = _pipeline(args, has_images=False)
        scores = score_zero_shot(ner, args.data_dir) | _facts(ner)
    elif args.corpus == "linking":
        ner = _pipeline(args, has_images=False)
        scores = score_linking(ner, args.data_dir, args.split) | _facts(ner)
    else:
        scores = _score_corpus(args)
    result = {"model": public(args.model), "backend": args.backend, "corpus": args.corpus, "split": args.split}
    result |= {"switches": [name for name in SWITCHES if getattr(args, name)]} | scores
    print(json.dumps(rounded(result | {"hardware": hardware()})) if args.json else printable(format_report(result)))
    if args.output:
        write_result(args.output, result)
