"""Measures systems side by side in one run. docs/speed.md describes the suites."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from ..benchmarks import gpu
from ..benchmarks.precision import check_precision
from ..benchmarks.speed import PEER
from ..benchmarks.table import POST_TITLES, table_of
from ..benchmarks.versions import start_up
from ..evaluation.hardware import rounded, write_result
from ..inference.installed_pipeline import BACKENDS, load_pipeline
from .flags import add_data_flags, positive, result_file

SEED = 0  # of the posts sampled, and of untrained weights
EARLIER = "8af5405"
RESULTS = Path("results", "bench")
# Each suite's usual number of posts.
SUITES = {
    **{"text": 192, "post": 48, "start": 0, "peak": 32, "catalogue": 16, "labels": 96, "video": 20, "gpu": 64},
    **{"serve": 10_000, "scale": 10_000, "designs": 4, "encoding": 64, "fusion": 10_000, "parameters": 0, "table": 0},
    "screenshots": 200,
}


def _gpu(args: Namespace) -> dict[str, Any]:
    if args.device.startswith("cuda") and not torch.cuda.is_available():
        raise ValueError("torch sees no CUDA GPU; name another device with --device")
    checks = check_precision(model := gpu.random_model(args.device), args.posts, args.rounds)
    systems = {
        name: load_pipeline(args.model[0], device=args.device, dtype=dtype)
        if args.model
        else gpu.random_pipeline(model, dtype)
        for name, dtype in (("default", None), ("float32", torch.float32))
    }
    with TemporaryDirectory() as folder:
        posts = gpu.drawn_posts(Path(folder))
        result = gpu.post_throughput(systems, [list(islice(posts, args.posts)) for _ in range(args.rounds + 2)])
    return {"model": args.model[0] if args.model else "random", "device": args.device} | result | checks


def _start(args: Namespace) -> dict[str, Any]:
    return start_up(args.against, args.model and args.model[0], torch.get_num_threads(), args.rounds)


def _parameters(args: Namespace) -> dict[str, Any]:
    from ..benchmarks.designs import parameter_counts

    return parameter_counts()


def _on_corpus(args: Namespace) -> dict[str, Any]:
    from ..benchmarks.corpus_suites import run_suite  # the other suites need none of the libraries for corpora

    return run_suite(args)


WITHOUT_DATA: dict[str, Callable[[Namespace], dict[str, Any]]] = {
    "gpu": _gpu,
    "start": _start,
    "parameters": _parameters,
}


def run(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("suite", choices=SUITES, nargs="?", default="text", help="`table` prints the stored results")
    parser.add_argument("--corpus", metavar="NAME", help="twitter2017, or for suites with images posts")
    add_data_flags(parser, required=False)
    parser.add_argument("--model", nargs="+", help="built-in models, folders or Hub ids")
    parser.add_argument("--backend", nargs="+", choices=BACKENDS)
    parser.add_argument("--peer", default=PEER, help="text, post: the token-classification model to compare with")
    parser.add_argument("--against", default=EARLIER, help="post, start: the commit to install and compare with")
    parser.add_argument(
        "--systems", nargs="+", choices=POST_TITLES, default=[*POST_TITLES], help="post: the rows to measure"
    )
    parser.add_argument("--entries", type=positive, default=10_000, help="catalogue: the size of the large one")
    parser.add_argument("--posts", type=positive)
    parser.add_argument("--split", default="test", help="screenshots: the split whose tweets are drawn")
    parser.add_argument("--rounds", type=positive, default=3, help="for fusion, the number of seeds")
    parser.add_argument("--cache_dir", help="fusion: keep what each picture shows here, as training does")
    parser.add_argument("--device", default="cuda", help="gpu: the device to measure")
    parser.add_argument("--output", type=result_file, help="results/bench/SUITE.json by default")
    args = parser.parse_args(arguments)
    if args.suite == "table":
        print(table_of(RESULTS))
        return 0
    if args.suite not in WITHOUT_DATA and args.data_dir is None:
        parser.error(f"the {args.suite} suite needs --data_dir")
    args.posts = args.posts or SUITES[args.suite]
    torch.manual_seed(SEED)
    result = WITHOUT_DATA.get(args.suite, _on_corpus)(args)
    print(json.dumps(rounded(result), indent=1))
    write_result(args.output or RESULTS / f"{args.suite}.json", {"seed": SEED} | result)
    return 0 if result.get("passed", True) else 1
