"""How time and memory grow with the number of posts, and with the length of one text."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from ..data.post_files import PostFile
from ..data.result_files import write_json_lines
from ..inference.installed_pipeline import load_pipeline
from ..jobs.file_job import FileJob
from ..jobs.row_tagging import tag_chunk
from .timing import peak_megabytes, seconds_of


def _file_job(model: str, backend: str, source: Path) -> dict[str, Any]:
    runner = partial(map, partial(tag_chunk, load_pipeline(model, backend=backend, device="cpu")))
    output = source.with_name("entities.jsonl")
    seconds = seconds_of(lambda: (job := FileJob(PostFile(source), output)).run(runner, {"model": model}, job.table()))
    return {"seconds": seconds, "peak_megabytes": peak_megabytes()}


def scaling(texts: list[str], model: str, backend: str, size: int) -> dict[str, Any]:
    """`size` posts against ten times as many, and likewise words. The corpus's posts repeat to fill them."""
    ner, posts, words = load_pipeline(model, backend=backend, device="cpu"), {}, {}
    ner(texts[:8])
    for count in (size, 10 * size):
        article = " ".join(islice(cycle(" ".join(texts).split()), count))
        words[count] = seconds_of(partial(ner, article))
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            source = Path(folder, "posts.jsonl")
            write_json_lines(source, ({"text": text} for text in islice(cycle(texts), count)))
            posts[count] = pool.submit(_file_job, model, backend, source).result()
    few, many = posts.values()
    return {
        "model": model,
        "backend": backend,
        "posts": posts,
        "seconds_by_words": words,
        "posts_time_ratio": many["seconds"] / few["seconds"],
        "posts_memory_ratio": few["peak_megabytes"] and many["peak_megabytes"] / few["peak_megabytes"],
        "words_time_ratio": words[10 * size] / words[size],
    }
