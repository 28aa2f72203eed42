"""Counts who and what a tagged file names and shows: in how many posts, when, with what weight, and how large."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, tzinfo
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from ..data.name_lists import read_catalogue
from ..data.overwriting import OutputGuard
from ..data.post_files import PostFile
from ..data.tables.cells import find_column, nested_names
from ..processing.entities import Entry
from ..reports.columns import Column
from ..reports.count_tables import names_table, periods_table, write_sheets, write_table
from ..reports.counts import Counts
from ..reports.dates import ORDERS, PERIODS, Dates
from ..reports.joining import Names
from ..reports.post_images import RowImages
from ..reports.report_page import write_report_page
from ..reports.tagged_files import TaggedFile
from ..reports.terminal import top_names
from ..reports.weights import MARKS, Weights
from .flags import ending_in, positive
from .messages import printable

ROWS_FOR_COLUMNS = 10_000


def _zone(text: str) -> tzinfo:
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ArgumentTypeError(f"{text!r} is no time zone such as UTC, Europe/Lisbon or America/New_York") from None


def _merges(path: Path) -> list[Entry]:
    if not (entries := [entry for entry in read_catalogue(path) if entry.aliases]):
        raise ValueError(f"{path} gives no aliases; it needs the columns 'name' and 'aliases'. Or give it as --watch")
    return entries


def _count(args: Namespace, file: TaggedFile, columns: list[str], images: RowImages) -> Counts:
    def column(name: str, flag: str) -> Column:
        return Column(file, PostFile(args.file).column(name, columns, flag))

    watched = read_catalogue(args.watch).entries if args.watch else ()
    names, dates, weights = Names(file, watched, _merges(args.aliases) if args.aliases else ()), None, None
    if args.date_column:
        dates = Dates(column(args.date_column, "--date_column"), args.timezone or UTC, args.date_order, args.period)
    if args.weight_column:
        weights = Weights(column(args.weight_column, "--weight_column"), args.decimal_mark)
    return Counts(file, names, images.size if args.output or args.html else None, dates, weights)


def _images(args: Namespace, columns: list[str]) -> RowImages:
    named = [PostFile(args.file).column(name, columns, "--image_column") for name in args.image_column or ()]
    named = named or [find_column(args.file, columns, "image") or "image"]
    return RowImages(named, args.images_dir or args.file.parent, args.fetch_urls, args.allow_private_urls)


def _write_tables(output: Path, counts: Counts, guard: OutputGuard) -> list[Path]:
    """A CSV file holds one table, so the periods go into a second."""
    if output.suffix.lower() == ".xlsx":
        with guard.writing(output) as draft:
            write_sheets(draft, counts)
        return [output]
    tables = {output: names_table(counts)}
    if counts.dates:
        tables[output.with_stem(f"{output.stem}-by-{counts.dates.period}")] = periods_table(counts, counts.dates.period)
    guard.check(*tables)
    for path, table in tables.items():
        with guard.writing(path) as draft:
            write_table(draft, table)
    return list(tables)


def _add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="what `mner predict` wrote: .jsonl, .csv or .parquet")
    add("--output", type=ending_in(".csv", ".xlsx"), help="write a row for each name: .csv or .xlsx")
    add("--html", type=ending_in(".html"), help="draw the top names, with their posts and boxes")
    add("--overwrite", action="store_true", help="replace a file that this command did not write")
    add("--watch", type=Path, help="a catalogue, whose names come first and apart")
    add("--aliases", type=Path, help="a catalogue whose aliases are counted for their names, which are not set apart")
    add("--top", type=positive, default=15, help="names to print, and to draw for each type")
    add = parser.add_argument_group("dates and weights").add_argument
    add("--date_column", help="count over time too, by this column")
    add("--period", choices=PERIODS, help="by default days up to a month, weeks up to half a year, and then months")
    add("--timezone", type=_zone, help="the zone of a day, such as Europe/Lisbon; UTC by default")
    add("--date_order", choices=ORDERS, help="how to read 03/04/2025, if the column leaves that in doubt")
    add("--weight_column", help="also sum this column, such as likes")
    add("--decimal_mark", choices=MARKS, metavar="MARK", help="a point or a comma, if the column leaves 1.234 in doubt")
    add = parser.add_argument_group("the page").add_argument
    add("--title", help="its heading")
    add("--text_column", help="as given to `mner predict`")
    add("--image_column", nargs="+", help="as given to `mner predict`")
    add("--images_dir", type=Path, help="where image paths start; the file's folder by default")
    add("--fetch_urls", action="store_true", help="download the shown images that are URLs")
    add("--allow_private_urls", action="store_true", help="with --fetch_urls: also from an intranet")


def _text_column(args: Namespace, file: TaggedFile, columns: list[str]) -> str | None:
    """A file of pictures alone has none."""
    entities = (entity for post in file.posts() for entity in post.entities)
    if args.text_column or find_column(args.file, columns, "text") or any(one.source == "text" for one in entities):
        return PostFile(args.file).column(args.text_column or "text", columns, "--text_column")
    return None


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    _add_flags(parser)
    args = parser.parse_args(arguments)
    if (args.period or args.timezone or args.date_order) and not args.date_column:
        parser.error("--period, --timezone and --date_order go with --date_column")
    guard = OutputGuard("report", args.overwrite, (args.file, args.aliases, args.watch))
    guard.check(args.output, args.html)
    file = TaggedFile(args.file)
    records = (record for _, record in islice(file.records(), ROWS_FOR_COLUMNS))
    columns = list(dict.fromkeys(name for record in records for name in nested_names(record)))
    images, text_column = _images(args, columns), _text_column(args, file, columns) if args.html else None
    counts = _count(args, file, columns, images)
    notes, written = list(counts.notes()), _write_tables(args.output, counts, guard) if args.output else []
    if args.html:
        with guard.writing(args.html) as draft:
            title = args.title or f"Names in {args.file.name}"
            faults = write_report_page(draft, title, counts, text_column, images, args.top)
        written.append(args.html)
        if faults:
            notes.append(f"Boxes not shown: {len(faults):,}; see --images_dir and --image_column. First, {faults[0]}")
    summary = f"Wrote {' and '.join(map(str, written))}: " * bool(written) + counts.summary()
    print(*map(printable, top_names(counts, args.top)), sep="\n")
    print(*map(printable, [summary, *notes]), sep="\n", file=sys.stderr)
