"""Counts who and what a tagged file mentions, in how many posts, and in how many it is seen in the picture."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from ..data.post_files import PostFile
from ..data.tables.cells import find_column, nested_names
from ..jobs.file_job import check_not_input
from ..processing.text.code_units import encodable
from ..reports.aliases import read_aliases
from ..reports.counts import Counts, write_counts
from ..reports.report_page import PostColumns, write_report_page
from ..reports.tagged_files import TaggedFile
from .flags import ending_in, positive

ROWS_FOR_COLUMNS = 10_000


def _post_columns(args: Namespace, file: TaggedFile) -> PostColumns:
    records = (record for _, record in islice(file.table.records(), ROWS_FOR_COLUMNS))
    names = list(dict.fromkeys(name for record in records for name in nested_names(record)))
    text = PostFile(args.file).column(args.text_column, names, "--text_column")
    images = [PostFile(args.file).column(name, names, "--image_column") for name in args.image_column or ()]
    images = images or [find_column(args.file, names, "image") or "image"]
    return PostColumns(text, images, args.images_dir or args.file.parent, args.fetch_urls)


def _table(counts: Counts, top: int) -> str:
    rows = [
        (f"{name.posts:,}", f"{name.seen:,}", name.type, " ".join(name.name.split())) for name in counts.ranked[:top]
    ]
    lines = [
        f"{posts:>8} {seen:>8}  {kind:8} {name}"
        for posts, seen, kind, name in [("posts", "seen", "type", "name"), *rows]
    ]
    return "\n".join("".join(filter(str.isprintable, encodable(line))) for line in lines)


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("file", type=Path, help="what `mner predict` wrote: .jsonl, .csv or .parquet")
    parser.add_argument("--output", type=ending_in(".csv"), help="write a row for each name")
    parser.add_argument("--html", type=ending_in(".html"), help="draw the top names, with their posts and boxes")
    parser.add_argument("--aliases", type=Path, help="a CSV file of your own merges: alias,name")
    parser.add_argument("--top", type=positive, default=15, help="names to print, and to draw for each type")
    parser.add_argument("--text_column", default="text", help="for --html, as given to `mner predict`")
    parser.add_argument("--image_column", nargs="+", help="for --html, as given to `mner predict`")
    parser.add_argument("--images_dir", type=Path, help="where image paths start; the file's folder by default")
    parser.add_argument("--fetch_urls", action="store_true", help="download the shown images that are URLs")
    args = parser.parse_args(arguments)

    outputs = [path for path in (args.output, args.html) if path]
    for path in outputs:
        check_not_input(path, args.file, args.aliases)
    file, aliases = TaggedFile(args.file), read_aliases(args.aliases) if args.aliases else {}
    columns = _post_columns(args, file) if args.html else None
    counts = Counts(file, aliases)
    if args.output:
        write_counts(args.output, counts)
    if columns is not None:
        write_report_page(args.html, file, counts, columns, args.top)
    print(_table(counts, args.top))
    written = f"Wrote {' and '.join(map(str, outputs))}: " if outputs else ""
    print(f"{written}{counts.posts:,} posts, {len(counts.ranked):,} names", file=sys.stderr)
