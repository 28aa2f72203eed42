"""Times several systems in turn, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import re
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import torch

System = Callable[[list[Any]], Any]  # tags a list of posts
_system: dict[str, System] = {}


def peak_megabytes() -> int | None:
    """This process's peak resident memory, where Linux reports it."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) // 1024 if found else None


def seconds_of(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def interleave(jobs: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Each job's median seconds, over rounds in which every job runs once."""
    laps = [{name: seconds_of(job) for name, job in jobs.items()} for _ in range(rounds)]
    return {name: median(lap[name] for lap in laps) for name in jobs}


def _start(make: Callable[[], System], warm_up: list[Any], threads: int) -> None:
    torch.set_num_threads(threads)
    _system["own"] = make()
    _system["own"](warm_up)


def _time(posts: list[Any]) -> float:
    return seconds_of(lambda: _system["own"](posts))


def compare(
    makers: dict[str, Callable[[], System]], posts: list[Any], singles: Sequence[Any], rounds: int
) -> dict[str, dict[str, Any]]:
    """Throughput on `posts` as one call, and latency on `singles` one by one. Makers must be picklable."""
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in makers}
        for started in [
            pools[name].submit(_start, make, posts[:1], torch.get_num_threads()) for name, make in makers.items()
        ]:
            started.result()

        def lap(batch: list[Any]) -> dict[str, float]:
            return {name: pool.submit(_time, batch).result() for name, pool in pools.items()}

        whole, alone = [lap(posts) for _ in range(rounds)], [lap([post]) for post in singles]
        results = {}
        for name, pool in pools.items():
            latencies = torch.tensor([1000 * seconds[name] for seconds in alone])
            results[name] = {
                "posts_per_second": len(posts) / median(seconds[name] for seconds in whole),
                "rounds": [len(posts) / seconds[name] for seconds in whole],
                "latency_p50_ms": latencies.quantile(0.5).item(),
                "latency_p95_ms": latencies.quantile(0.95).item(),
                "peak_megabytes": pool.submit(peak_megabytes).result(),
            }
    return results


def with_ratios(results: dict[str, dict[str, Any]], baseline: str) -> dict[str, dict[str, Any]]:
    rate = results[baseline]["posts_per_second"]
    return {name: {"speedup": row["posts_per_second"] / rate} | row for name, row in results.items()}
