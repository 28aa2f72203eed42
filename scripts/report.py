"""Counts who and what a tagged file mentions, in how many posts, and in how many it is seen in the picture."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from ..data.overwriting import OutputGuard
from ..data.post_files import PostFile
from ..data.tables.cells import find_column, nested_names
from ..reports.aliases import read_aliases
from ..reports.counts import Counts, write_counts
from ..reports.crops import RowImages
from ..reports.report_page import write_report_page
from ..reports.tagged_files import TaggedFile
from .flags import ending_in, positive
from .messages import printable

ROWS_FOR_COLUMNS = 10_000


def _post_columns(args: Namespace, file: TaggedFile) -> tuple[str, RowImages]:
    records = (record for _, record in islice(file.table.records(), ROWS_FOR_COLUMNS))
    names, column = (
        list(dict.fromkeys(name for one in records for name in nested_names(one))),
        PostFile(args.file).column,
    )
    images = [column(name, names, "--image_column") for name in args.image_column or ()]
    images = images or [find_column(args.file, names, "image") or "image"]
    where = RowImages(images, args.images_dir or args.file.parent, args.fetch_urls, args.allow_private_urls)
    return column(args.text_column, names, "--text_column"), where


def _table(counts: Counts, top: int) -> list[str]:
    rows = [
        (f"{name.posts:,}", f"{name.seen:,}", f"{name.only_seen:,}", name.type, " ".join(name.name.split()))
        for name in counts.ranked[:top]
    ]
    lines = [
        f"{posts:>8} {seen:>8} {only_seen:>10}  {kind:8} {name}"
        for posts, seen, only_seen, kind, name in [("posts", "seen", "only_seen", "type", "name"), *rows]
    ]
    return lines + [f"The top {top:,} of {len(counts.ranked):,} names; --top gives more"] * (len(counts.ranked) > top)


def _add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="what `mner predict` wrote: .jsonl, .csv or .parquet")
    parser.add_argument("--output", type=ending_in(".csv"), help="write a row for each name")
    parser.add_argument("--html", type=ending_in(".html"), help="draw the top names, with their posts and boxes")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that this command did not write")
    parser.add_argument("--aliases", type=Path, help="a table of your own merges, with the columns name and alias")
    parser.add_argument("--top", type=positive, default=15, help="names to print, and to draw for each type")
    parser.add_argument("--text_column", default="text", help="for --html, as given to `mner predict`")
    parser.add_argument("--image_column", nargs="+", help="for --html, as given to `mner predict`")
    parser.add_argument("--images_dir", type=Path, help="where image paths start; the file's folder by default")
    parser.add_argument("--fetch_urls", action="store_true", help="download the shown images that are URLs")
    parser.add_argument("--allow_private_urls", action="store_true", help="with --fetch_urls: also from an intranet")


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    _add_flags(parser)
    args = parser.parse_args(arguments)
    guard = OutputGuard("report", args.overwrite, (args.file, args.aliases))
    guard.check(args.output, args.html)
    file, aliases = TaggedFile(args.file), read_aliases(args.aliases) if args.aliases else {}
    columns = _post_columns(args, file) if args.html else None
    counts = Counts(file, aliases)
    notes = counts.unread_notes()
    if args.output:
        with guard.writing(args.output) as draft:
            write_counts(draft, counts)
    if columns is not None:
        with guard.writing(args.html) as draft:
            faults = write_report_page(draft, file, counts, *columns, args.top)
        if faults:
            notes.append(f"Boxes not shown: {len(faults):,}; see --images_dir and --image_column. First, {faults[0]}")
    outputs = " and ".join(str(path) for path in (args.output, args.html) if path)
    summary = f"Wrote {outputs}: {counts.summary()}" if outputs else counts.summary()
    print(*map(printable, _table(counts, args.top)), sep="\n")
    print(*map(printable, [summary, *notes]), sep="\n", file=sys.stderr)
