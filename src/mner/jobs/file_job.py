"""Tags a file of posts into another, resumably."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..data.post_files import PostFile
from ..data.result_tables import ResultTable, TaggedRow
from ..data.tables.cells import ABSENT, Record, cell, find_column
from ..hub.storage import digest
from ..processing.posts import is_empty_cell
from .journal import Journal
from .row_tagging import Result, Task, chunks_of, make_task

logger = logging.getLogger(__name__)
ROWS_PER_CHUNK = 512
ROWS_PER_IMAGE_CHUNK = 32  # an image takes far longer than a text, and a kill loses at most one chunk
ERRORS_SHOWN = 5
Runner = Callable[[Iterable[list[Task]]], Iterable[list[Result]]]


class Layout(Protocol):
    def write(self, path: Path, rows: Iterable[TaggedRow]) -> None: ...


@dataclass
class Summary:
    rows: int = 0
    entities: int = 0
    failed: int = 0
    first_errors: list[str] = field(default_factory=list)

    def counting(self, rows: Iterable[TaggedRow]) -> Iterator[TaggedRow]:
        for row in rows:
            self.rows += 1
            self.entities += len(row.entities)
            if row.error is not None:
                self.failed += 1
                self.first_errors = [*self.first_errors, f"{row.place}: {row.error}"][:ERRORS_SHOWN]
            yield row

    def __str__(self) -> str:
        head = f"{self.rows:,} rows, {self.entities:,} entities, {self.failed:,} rows with an error"
        return "\n  ".join([head, *self.first_errors])


def check_not_input(output: Path, *inputs: Path | None) -> None:
    if output.is_dir():
        raise IsADirectoryError(f"{output} is a folder; name a file")
    if any(path is not None and path.exists() and output.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is the input; write to another file")


@contextmanager
def _only_writer(output: Path) -> Iterator[None]:
    lock = FileLock(f"{output}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FileExistsError(f"another job is writing {output}") from None
    try:
        yield
    finally:
        lock.release()  # first, because Windows cannot delete an open file
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def _version_of(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class FileJob:
    """Making one reads the whole input, so that a malformed file is refused before any work is done."""

    def __init__(
        self,
        source: PostFile,
        output: Path,
        image_columns: Sequence[str] = (),
        fetch_urls: bool = False,
        images_dir: Path | None = None,
    ) -> None:
        check_not_input(output, source.path)
        self.source, self.output, self.fetch_urls = source, output, fetch_urls
        self.images_dir = source.path.resolve().parent if images_dir is None else images_dir.resolve()
        self._version = _version_of(source.path)
        self.total, self.columns, names = source.survey("." in "".join([source.text_column, *image_columns]))
        self.text_column = source.column(source.text_column, names, "--text_column")
        usual = [] if image_columns else [find_column(source.path, self.columns, "image")]
        self.image_columns = [source.column(name, names, "--image_column") for name in image_columns or usual if name]
        texts = (cell(record, self.text_column) for _, record in source.records())
        if self.total and all(text is ABSENT or is_empty_cell(text) for text in texts):
            logger.warning(f"{source.path}: the column {self.text_column!r} is empty in every row; see --text_column")

    def table(self, explode: bool = False, watching: bool = False) -> ResultTable:
        ResultTable.check_suffix(self.output)
        return ResultTable(self.source, self.columns, self.text_column, self.output.suffix.lower(), explode, watching)

    def task(self, record: Record) -> Task:
        text, images = cell(record, self.text_column), [cell(record, column) for column in self.image_columns]
        task = make_task(None if text is ABSENT else text, images, self.images_dir, self.fetch_urls)
        return Task(task.post, f"the row has no {self.text_column!r}") if text is ABSENT else task

    def _check_unchanged(self) -> None:
        if _version_of(self.source.path) != self._version:
            raise ValueError(f"{self.source.path} changed while the job ran; run the job again")

    @contextmanager
    def _same_input(self) -> Iterator[None]:
        """The input is read several times, and another file's rows must not get this one's results."""
        try:
            yield
        except ValueError:
            self._check_unchanged()  # the likelier cause
            raise
        self._check_unchanged()

    def rows(self, journal: Journal) -> Iterator[TaggedRow]:
        for (place, record), result in zip(self.source.records(), journal.results(), strict=True):
            found = result["entities"], result.get("spotted", []), result["error"]
            yield TaggedRow(place, record, self.task(record).post, *found)

    def _job_id(self, model_id: object) -> str:
        source = self.source
        with source.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        reading = (source.encoding, source.header_line, source.quotes, source.sheet, self.text_column)
        return digest(content, reading, self.image_columns, self.images_dir, self.fetch_urls, model_id)

    def _tag(self, runner: Runner, journal: Journal) -> None:
        if journal.done:
            logger.warning(f"Resuming after row {journal.done:,} of {self.total:,}")
        tasks = (self.task(record) for _, record in islice(self.source.records(), journal.done, None))
        size = ROWS_PER_IMAGE_CHUNK if self.image_columns else ROWS_PER_CHUNK
        with tqdm(total=self.total, initial=journal.done, unit="post") as progress:
            for results in runner(chunks_of(tasks, size)) if journal.done < self.total else ():
                self._check_unchanged()
                journal.append(results)
                progress.update(len(results))

    def run(
        self, runner: Runner, model_id: object, layout: Layout, on_finish: Callable[[Journal], None] | None = None
    ) -> Summary:
        """`runner` maps chunks to their results, in order. A journal is only continued under the same `model_id`."""
        summary = Summary()
        self.output.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(f"{self.output}.draft")  # one name, so that a run removes what a killed one left
        with _only_writer(self.output):
            draft.unlink(missing_ok=True)
            with self._same_input():
                job_id = self._job_id(model_id)
            journal = Journal(Path(f"{self.output}.partial"), job_id)
            try:
                with self._same_input():
                    self._tag(runner, journal)
                    layout.write(draft, summary.counting(self.rows(journal)))
                draft.replace(self.output)
            finally:
                draft.unlink(missing_ok=True)
            if on_finish is not None:
                with self._same_input():
                    on_finish(journal)
            journal.path.unlink()
        return summary
