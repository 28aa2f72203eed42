"""The stored results of the suites as the table of docs/speed.md. A result that is missing leaves its rows out."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Rows = Iterator[tuple[str, str, str]]  # what was measured, its figure, and its comparison
POST_TITLES = {
    "earlier": "commit {against}",
    "float32": '`dtype="float32"`',
    "default": "default settings",
    "fastest": "`onnx-int8`",
    "two_threads": "default settings, two threads",
    "picture_names": "`picture_names=True`",
    "peer": "transformers' two pipelines",
}


def _stages(row: Result) -> str:
    return ", ".join(f"{stage} {percent:.0f}%" for stage, percent in row["percent_by_stage"].items())


def _post(result: Result) -> Rows:
    systems = result["systems"]
    for name, row in systems.items():
        other = "default" if name in ("two_threads", "picture_names", "peer") else "earlier"
        seconds, comparison = row["seconds_a_post"], ""
        if other != name and other in systems:
            comparison = f"{seconds / systems[other]['seconds_a_post']:.2f} of {POST_TITLES[other]}"
        figure = f"{seconds:.2f} s, box F1 {row['box_f1']:.0f}"
        yield f"A post with its photo, {POST_TITLES[name].format(**result)}", figure, comparison.format(**result)
    if "default" in systems:
        yield "Where that time goes, with default settings", _stages(systems["default"]), ""


def _text(result: Result) -> Rows:
    for name, row in result["systems"].items():
        title = f"`{result['peer']}`" if name == "peer" else "`{}` in `{}`".format(*name.rsplit(" ", 1))
        figure = f"{row['posts_per_second']:.0f} a second; one alone in {row['latency_p50_ms']:.0f} ms"
        yield f"Tweets, {title}", figure, "" if name == "peer" else f"{row['speedup']:.1f} times its rate"


def _start(result: Result) -> Rows:
    comparison = f"{result['time_ratio']:.2f} of commit {result['against']}"
    yield "`mner predict` on one text, start to exit", f"{result['seconds']['now']:.1f} s", comparison


def _growth(title: str, row: Result, posts: int) -> tuple[str, str, str]:
    few, many = row["seconds"]
    figure = f"{1000 * row['seconds'][many] / posts:.0f} ms"
    return title.format(f"{int(many):,}"), figure, f"{row['cost_of_most_against_fewest']:.2f} of {few}"


def _catalogue(result: Result) -> Rows:
    for key, what in (("with_photos", "A post with its photo"), ("text", "A text")):
        yield _growth(what + ", with a cached catalogue of {} entries", result[key], result[key]["posts"])


def _peak(result: Result) -> Rows:
    peaks = ", ".join(f"{name} {rate:.0f}" for name, rate in result["peak_giga_operations"].items())
    yield "The machine's peak, in 10⁹ operations a second", peaks, ""
    for backend, passes in result["systems"].items():
        for name, row in passes.items():
            share = f"{row['percent_of_peak']:.0f}% of the peak" if row["percent_of_peak"] else ""
            yield f"The {name} pass in `{backend}`", f"{row['arithmetic']} {row['rate']:.0f}", share


SECTIONS: dict[str, Callable[[Result], Rows]] = {
    "post": _post,
    "text": _text,
    "start": _start,
    "catalogue": _catalogue,
    "peak": _peak,
}


def table_of(folder: Path) -> str:
    paths = {suite: path for suite in SECTIONS if (path := folder / f"{suite}.json").exists()}
    if not paths:
        raise FileNotFoundError(f"{folder} holds no results; run a suite first, from the repository's root")
    lines = ["| Suite | What | Figure | Against |", "|---|---|---|---|"]
    for suite, path in paths.items():
        rows = SECTIONS[suite](json.loads(path.read_text(encoding="utf-8")))
        lines += [f"| `{suite}` | {' | '.join(row)} |" for row in rows]
    return "\n".join(lines)
