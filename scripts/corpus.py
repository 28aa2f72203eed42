"""Exports a corpus as Parquet with its images embedded, or derives `transfer` or `diagnostic` from Flickr30K."""

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..data.corpora.catalog import BUILDERS, export_corpus, load_corpus
from ..data.derived.diagnostic_corpus import build_diagnostic
from ..data.derived.transfer_corpus import build_transfer, own_rows
from ..evaluation.hardware import write_result
from ..processing.queries import QUERY_STYLES, TWITTER, default_query
from .flags import add_data_flags, positive, result_file

DERIVED = ("transfer", "diagnostic")


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("corpus", choices=[*BUILDERS, *DERIVED])
    add_data_flags(parser)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--report", type=result_file, help="also write the counts here")
    parser.add_argument("--similarity", type=float, default=0.55, help="transfer: lowest cosine of phrase and query")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased", help="transfer: what embeds them")
    parser.add_argument("--query_style", choices=QUERY_STYLES, default="annotation", help="transfer: the queries")
    parser.add_argument("--max_images", type=positive, help="transfer: read the first images of each split")
    parser.add_argument("--boxes_dir", type=Path, help="transfer: your own Pascal VOC files, labelled by entity type")
    parser.add_argument("--boxed_images_dir", type=Path, help="transfer: their images, if not in --boxes_dir")
    parser.add_argument("--per_type", type=positive, default=200, help="diagnostic: training posts of each type")
    args = parser.parse_args(arguments)

    corpus = load_corpus("flickr30k_phrases" if args.corpus in DERIVED else args.corpus, args.data_dir, args.images_dir)
    report: dict[str, Any]
    if args.corpus == "transfer":
        queries = {name: default_query(name, "twitter2015", args.query_style) for name in TWITTER}
        own = list(own_rows(args.boxes_dir, args.boxed_images_dir or args.boxes_dir, queries)) if args.boxes_dir else []
        splits, report = build_transfer(corpus, queries, args.encoder, args.similarity, args.max_images, own)
    elif args.corpus == "diagnostic":
        splits, report = build_diagnostic(corpus, args.per_type)
    else:
        splits, report = corpus.splits, {"counts": corpus.counts()}
    export_corpus(splits, args.output_dir)
    report = {"corpus": args.corpus, "data_hash": corpus.data_hash} | report
    print(json.dumps(report, indent=1))
    if args.report:
        write_result(args.report, report)
