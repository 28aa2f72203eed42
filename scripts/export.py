"""Saves a model with its ONNX graphs. Given a corpus, also measures the export's F1 against the original's."""

import json
from argparse import ArgumentParser
from pathlib import Path

from ..data.corpora.catalog import BUILDERS, load_corpus
from ..data.corpora.conventions import marks_of
from ..evaluation.scoring import score_posts
from ..inference.installed_pipeline import BACKENDS, load_pipeline
from .flags import add_data_flags, add_model_flag


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    add_model_flag(parser)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--backend", choices=BACKENDS, default="onnx-int8")
    parser.add_argument("--corpus", choices=BUILDERS, default="own")
    add_data_flags(parser, required=False)
    parser.add_argument("--split", default="dev")
    args = parser.parse_args(arguments)
    rows = args.data_dir and load_corpus(args.corpus, args.data_dir, args.images_dir).rows(args.split)
    load_pipeline(args.model, backend=args.backend).export(args.output_dir)
    print(f"Wrote {args.output_dir}")
    if rows:
        pipelines = {"original_f1": (args.model, "torch"), "exported_f1": (str(args.output_dir), args.backend)}
        options = marks_of(args.corpus).options()
        scores = {k: score_posts(load_pipeline(m, backend=b, **options), rows)["f1"] for k, (m, b) in pipelines.items()}
        print(json.dumps(scores))
    elif args.backend == "onnx-int8":
        print("Its F1 was not measured. Add --corpus and --data_dir to compare it with the original.")
