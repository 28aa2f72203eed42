"""Tags a file of posts into another, resumably."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from ..data.overwriting import OutputGuard
from ..data.post_files import PostFile
from ..data.post_rows import PostRows
from ..data.result_sheets import TooLargeForExcel
from ..data.result_tables import ResultTable, TaggedRow
from ..data.tables.cells import ABSENT, Record
from .chunks import paced_chunks
from .journal import Entry, Journal
from .row_tagging import ImageAccess, Result, Task, make_task

logger = logging.getLogger(__name__)
ERRORS_SHOWN = 5
Runner = Callable[[Iterable[list[Task]]], Iterable[list[Result]]]


class Layout(Protocol):
    def write(self, path: Path, rows: Iterable[TaggedRow]) -> None: ...


@dataclass
class Summary:
    rows: int = 0
    entities: int = 0
    pictured: int = 0
    failed: int = 0
    first_errors: list[str] = field(default_factory=list)

    def counting(self, rows: Iterable[TaggedRow]) -> Iterator[TaggedRow]:
        for row in rows:
            self.rows += 1
            self.entities += len(row.entities)
            self.pictured += len(row.pictured)
            if row.error is not None:
                self.failed += 1
                self.first_errors = [*self.first_errors, f"{row.place}: {row.error}"][:ERRORS_SHOWN]
            yield row

    def __str__(self) -> str:
        pictured = f"{self.pictured:,} names in pictures alone, " if self.pictured else ""
        head = f"{self.rows:,} rows, {self.entities:,} entities, {pictured}{self.failed:,} rows with an error"
        return "\n  ".join([head, *(error.replace("\n", "\\n") for error in self.first_errors)])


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


class FileJob:
    """Making one reads the whole input, so that a malformed file is refused before any work is done.

    Image paths start at the input's folder unless `access` names another. A scratch output needs no `guard`.
    """

    def __init__(
        self,
        source: PostFile,
        output: Path,
        access: ImageAccess | None = None,
        guard: OutputGuard | None = None,
        read: Callable[[PostFile], PostRows] = PostRows,
    ) -> None:
        self.output, self.guard = output, guard
        self.access = access or ImageAccess(source.path.resolve().parent)
        self._version = source.version()
        self.posts = read(source)
        self.source = self.posts.file

    def table(self, explode: bool = False, watching: bool = False) -> ResultTable:
        ResultTable.check_suffix(self.output)
        return ResultTable(self.posts, self.output.suffix.lower(), explode, watching)

    def task(self, record: Record) -> Task:
        text = self.posts.text_of(record)
        cells = [self.source.image_cell(record, name) for name in self.posts.image_columns]
        task = make_task(None if text is ABSENT else text, cells, self.access)
        if text is ABSENT and (not task.image_count or self.posts.stray_text(record)):
            return replace(task, error=f"the row has no {self.posts.text_column!r}")
        return task

    def _check_unchanged(self) -> None:
        if self.source.version() != self._version:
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
        for (place, record), (*_, result) in zip(self.posts.records(), journal.entries(), strict=True):
            found = result["entities"], result.get("spotted", []), result.get("image_sizes", []), result["error"]
            yield TaggedRow(place, record, self.task(record).post, *found, result.get("namesakes", []))

    def _made_from(self) -> dict[str, object]:
        source = self.source
        reading = (source.encoding, source.header_line, source.quotes, source.sheet, list(source.known))
        return {"input": source.identity(), "reading flags": (reading, self.posts.image_columns, self.access)}

    def _tag(self, runner: Runner, journal: Journal) -> None:
        """Tags the rows that the journal lacks, and again those whose images have changed or could not be read."""

        def tasks() -> Iterator[Task]:
            earlier = chain(journal.entries(), repeat(None))
            for row, ((_, record), entry) in enumerate(zip(self.posts.records(), earlier, strict=False)):
                task = self.task(record)
                version = task.images_version()
                if entry is None or entry.images != version or entry.result["error"] is not None:
                    waiting.append((row, version))
                    yield task
                else:
                    progress.update()

        if journal.done:
            logger.warning(f"Resuming after row {journal.done:,} of {self.posts.total:,}")
        waiting: deque[tuple[int, str | None]] = deque()
        with tqdm(total=self.posts.total, unit="post", miniters=1) as progress:
            for results in runner(paced_chunks(tasks())):
                self._check_unchanged()
                journal.append([Entry(*waiting.popleft(), result) for result in results])
                progress.update(len(results))

    def run(
        self,
        runner: Runner,
        model: Mapping[str, object],
        layout: Layout,
        on_finish: Callable[[Journal], None] | None = None,
    ) -> Summary:
        """`runner` maps chunks to their results, in order. `model` names all else that the results depend on."""
        summary = Summary()
        self.output.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(f"{self.output}.draft")  # one name, so that a run removes what a killed one left
        with _only_writer(self.output):
            draft.unlink(missing_ok=True)
            with self._same_input():
                made_from = self._made_from() | dict(model)
            journal = Journal(Path(f"{self.output}.partial"), made_from)
            try:
                with self._same_input():
                    self._tag(runner, journal)
                    layout.write(draft, summary.counting(self.rows(journal)))
                if self.guard is not None:
                    self.guard.claim(self.output, draft)
                draft.replace(self.output)
            except TooLargeForExcel as error:
                other = self.output.with_suffix(".jsonl")
                advice = f"rename {journal.path} to {other}.partial, and run the command with --output {other}"
                raise ValueError(f"{error}. The results are kept: {advice}") from None
            finally:
                draft.unlink(missing_ok=True)
            if on_finish is not None:
                with self._same_input():
                    on_finish(journal)
            journal.path.unlink()
        return summary
