"""Tags a file of posts into another, resumably."""

import codecs
import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..data.post_files import PostFile, Record, find_column
from ..data.result_files import (
    ENTITIES,
    OUTPUT_SUFFIXES,
    infer_schema,
    write_csv,
    write_json_lines,
    write_parquet,
)
from ..hub.storage import atomic, digest
from .journal import Journal
from .row_tagging import Result, Task, chunks_of, make_task

logger = logging.getLogger(__name__)
ROWS_PER_CHUNK = 512
ROWS_PER_IMAGE_CHUNK = 32  # an image takes far longer than a text, and a kill loses at most one chunk
ERRORS_SHOWN = 5
Runner = Callable[[Iterable[list[Task]]], Iterable[list[Result]]]


@dataclass
class Summary:
    rows: int = 0
    entities: int = 0
    failed: int = 0
    first_errors: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        head = f"{self.rows:,} rows, {self.entities:,} entities, {self.failed:,} rows with an error"
        return "\n  ".join([head, *self.first_errors])


def check_not_input(output: Path, *inputs: Path | None) -> None:
    if output.is_dir():
        raise IsADirectoryError(f"{output} is a folder; name a file")
    if any(path is not None and path.exists() and output.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is the input; write to another file")


class FileJob:
    """Making one reads the whole input, so that a malformed file is refused before any work is done."""

    def __init__(
        self, source: PostFile, output: Path, image_column: str | None = None, fetch_urls: bool = False
    ) -> None:
        if output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise ValueError(f"{output}: unknown kind of output; accepted: {', '.join(OUTPUT_SUFFIXES)}")
        check_not_input(output, source.path)
        self.source, self.output, self.fetch_urls, self.total = source, output, fetch_urls, 0
        seen: dict[str, Any] = {}
        for _, record in source.records():
            seen.update(dict.fromkeys(record))
            self.total += 1
        self.columns = source.header or list(seen)
        self.text_column = find_column(self.columns, source.text_column)
        self.image_column = find_column(self.columns, image_column or "image")
        if self.columns and self.text_column is None:
            raise source.no_such_column(source.text_column, self.columns, "--text_column")
        if self.columns and image_column is not None and self.image_column is None:
            raise source.no_such_column(image_column, self.columns, "--image_column")
        self.entities_key, self.error_key = self._free_name("entities"), self._free_name("error")
        self.schema = self._parquet_schema() if output.suffix.lower() == ".parquet" else None

    def _free_name(self, name: str) -> str:
        free = name
        while free in self.columns:
            free = f"mner_{free}"
        if free != name:
            logger.warning(f"The input has its own column {name!r}, so ours is called {free!r}")
        return free

    def _parquet_schema(self) -> pyarrow.Schema:
        if self.source.format == "parquet":
            own = pyarrow.parquet.read_schema(self.source.path)
        else:
            own = infer_schema(lambda: (record for _, record in self.source.records()), self.columns)
        return own.append(pyarrow.field(self.entities_key, ENTITIES)).append(pyarrow.field(self.error_key, "string"))

    def task(self, record: Record) -> Task:
        image = None if self.image_column is None else record.get(self.image_column)
        task = make_task(record.get(str(self.text_column)), image, self.source.path.resolve().parent, self.fetch_urls)
        return task if self.text_column in record else Task(task.post, f"the row has no {self.text_column!r}")

    def _rows(self, journal: Journal, summary: Summary) -> Iterator[Record]:
        for (place, record), result in zip(self.source.records(), journal.results(), strict=True):
            summary.rows += 1
            summary.entities += len(result["entities"])
            row = record | {self.entities_key: result["entities"]}
            if result["error"] is not None:
                summary.failed += 1
                summary.first_errors = [*summary.first_errors, f"{place}: {result['error']}"][:ERRORS_SHOWN]
                row[self.error_key] = result["error"]
            yield row

    def _write(self, path: Path, rows: Iterable[Record]) -> None:
        if self.schema is not None:
            write_parquet(path, rows, self.schema)
        elif self.output.suffix.lower() == ".csv":
            with self.source.path.open("rb") as file:
                from_excel = file.read(3) == codecs.BOM_UTF8 or self.source.encoding != "utf-8-sig"
            write_csv(path, rows, [*self.columns, self.entities_key, self.error_key], with_bom=from_excel)
        else:
            write_json_lines(path, rows)

    def _job_id(self, model_id: object) -> str:
        with self.source.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        return digest(content, self.source.encoding, self.text_column, self.image_column, self.fetch_urls, model_id)

    def run(self, runner: Runner, model_id: object, on_finish: Callable[[Journal], None] | None = None) -> Summary:
        """`runner` maps chunks to their results, in order. A journal is only continued under the same `model_id`."""
        self.output.parent.mkdir(parents=True, exist_ok=True)
        lock, summary = FileLock(f"{self.output}.lock", timeout=0), Summary()
        try:
            lock.acquire()
        except Timeout:
            raise FileExistsError(f"another job is writing {self.output}") from None
        try:
            journal = Journal(Path(f"{self.output}.partial"), self._job_id(model_id))
            if journal.done:
                logger.warning(f"Resuming after row {journal.done:,} of {self.total:,}")
            tasks = (self.task(record) for _, record in islice(self.source.records(), journal.done, None))
            size = ROWS_PER_CHUNK if self.image_column is None else ROWS_PER_IMAGE_CHUNK
            with tqdm(total=self.total, initial=journal.done, unit="post") as progress:
                for results in runner(chunks_of(tasks, size)) if journal.done < self.total else ():
                    journal.append(results)
                    progress.update(len(results))
            with atomic(self.output) as draft:
                self._write(draft, self._rows(journal, summary))
            if on_finish is not None:
                on_finish(journal)
            journal.path.unlink()
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()
        return summary
