"""Measures systems side by side in one run. docs/speed.md describes the suites."""

import json
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from ..benchmarks.designs import encoding_speed, parameter_counts
from ..benchmarks.picture_help import picture_help
from ..benchmarks.precision import check_precision
from ..benchmarks.scale import scaling
from ..benchmarks.speed import PEER, image_speed, text_speed
from ..benchmarks.stages import label_costs, stage_costs, watch_costs
from ..data.corpora.catalog import BUILDERS, load_corpus
from ..data.retyping import retype
from ..evaluation.hardware import rounded, write_result
from ..inference.installed_pipeline import BACKENDS, needs_extra
from ..training.splits import sample
from .flags import add_data_flags, positive, result_file

SEED = 0  # of the posts sampled, and of untrained weights
SERVED_PHOTOS = 96
# Each suite's usual number of posts.
SUITES = {
    "text": 192,
    "image": 300,
    "designs": 4,
    "fusion": 10_000,
    "labels": 96,
    "watch": 40,
    "video": 20,
    "serve": 10_000,
    "encoding": 64,
    "scale": 10_000,
    "gpu": 64,
    "parameters": 0,
}


def _on_corpus(args: Namespace, posts: int) -> dict[str, Any]:
    if args.suite == "fusion":
        corpus = load_corpus(args.corpus or "posts", args.data_dir, args.images_dir)
        model, backend = (args.model or ["open"])[0], (args.backend or ["torch"])[0]
        result = picture_help(corpus, model, backend, posts, args.rounds, args.cache_dir)
        return {"corpus": corpus.name, "data_hash": corpus.data_hash} | result
    if args.suite == "video":
        with needs_extra("video"):
            from ..benchmarks.video import video_costs
        corpus = load_corpus(args.corpus or "posts", args.data_dir, args.images_dir)
        images = [row["image"] for row in corpus.rows("test") if row["image"] and row.get("unmentioned")][:posts]
        result = video_costs(images, (args.model or ["base"])[0], (args.backend or ["torch"])[0], args.rounds)
        return {"corpus": corpus.name, "data_hash": corpus.data_hash} | result
    needs_images = args.suite in ("image", "designs", "watch")
    corpus = load_corpus(args.corpus or ("posts" if needs_images else "twitter2017"), args.data_dir, args.images_dir)
    splits = ["validation"] if corpus.name == "posts" else corpus.splits
    rows = [retype(row) for split in splits for row in corpus.rows(str(split))]
    pictured = [{"text": row["text"], "image": row["image"]} for row in rows if row["image"]][:posts]
    if needs_images and not pictured:
        raise ValueError(f"no post of {corpus.name} has an image; set --images_dir")
    texts = [row["text"] for row in sample(rows, posts)]
    if args.suite == "text":
        result = text_speed(texts, args.model or ["base", "small"], args.backend or BACKENDS, args.peer, args.rounds)
    elif args.suite == "image":
        systems = stage_costs(pictured, (args.model or ["base"])[0], args.backend or ["torch", "onnx-int8"])
        result = {"posts": len(pictured), "systems": systems}
    elif args.suite == "labels":
        result = label_costs(texts, (args.model or ["open"])[0], args.backend or ["torch"], args.rounds)
    elif args.suite == "watch":
        result = watch_costs(pictured, (args.model or ["base"])[0], (args.backend or ["torch"])[0], args.rounds)
    elif args.suite == "serve":
        with needs_extra("serve"):
            from ..benchmarks.serve import serving_speed
        photos = load_corpus("posts", args.data_dir, args.images_dir).rows("validation")
        pictured = list(islice((row for row in photos if row["image"]), SERVED_PHOTOS))
        result = serving_speed(
            texts, pictured, (args.model or ["base"])[0], (args.backend or ["onnx-int8"])[0], posts, args.rounds
        )
    elif args.suite == "designs":
        result = image_speed(pictured, (args.model or ["base"])[0], args.backend or ["torch", "onnx-int8"], args.rounds)
    elif args.suite == "encoding":
        result = encoding_speed(texts, (args.model or ["base"])[0], args.rounds)
    else:
        result = scaling(texts, (args.model or ["small"])[0], (args.backend or ["onnx-int8"])[0], posts)
    return {"corpus": corpus.name, "data_hash": corpus.data_hash} | result


def run(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("suite", choices=SUITES, nargs="?", default="text")
    parser.add_argument(
        "--corpus", choices=BUILDERS, metavar="NAME", help="twitter2017, or for suites with images posts"
    )
    add_data_flags(parser, required=False)
    parser.add_argument("--model", nargs="+", help="built-in models, folders or Hub ids")
    parser.add_argument("--backend", nargs="+", choices=BACKENDS)
    parser.add_argument("--peer", default=PEER, help="text: the token-classification model to compare with")
    parser.add_argument("--posts", type=positive)
    parser.add_argument("--rounds", type=positive, default=3, help="for fusion, the number of seeds")
    parser.add_argument("--cache_dir", help="fusion: keep what each picture shows here, as training does")
    parser.add_argument("--device", default="cuda", help="gpu: the device to check")
    parser.add_argument("--output", type=result_file, help="results/bench/SUITE.json by default")
    args = parser.parse_args(arguments)
    posts = args.posts or SUITES[args.suite]
    torch.manual_seed(SEED)
    if args.suite == "parameters":
        result = parameter_counts()
    elif args.suite == "gpu":
        if args.device.startswith("cuda") and not torch.cuda.is_available():
            raise ValueError("torch sees no CUDA GPU; name another device with --device")
        result = check_precision(args.device, posts, args.rounds)
    elif args.data_dir is None:
        parser.error(f"the {args.suite} suite needs --data_dir")
    else:
        result = _on_corpus(args, posts)
    print(json.dumps(rounded(result), indent=1))
    write_result(args.output or Path("results", "bench", f"{args.suite}.json"), {"seed": SEED} | result)
    return 0 if result.get("passed", True) else 1
