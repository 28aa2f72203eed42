"""The flags of `mner predict` for files, and which flags go together."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..data.formats import FORMATS
from ..data.overwriting import OutputGuard
from .flags import boolean, pipeline_options, positive

POSTS_ON_A_PAGE = 200
PIPE = Path("-")


def guard_of(args: Namespace) -> OutputGuard:
    return OutputGuard("predict", args.overwrite, [args.input, args.watch])


def add_file_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("files of posts").add_argument
    add(
        "--input",
        type=Path,
        help=f"{', '.join(FORMATS)}, perhaps with .gz; a folder of pictures; or - for a pipe",
    )
    add(
        "--output",
        type=Path,
        help="the rows with their entities: .jsonl, .csv, .parquet, .xlsx, or - for a pipe",
    )
    add("--explode", action="store_true", help="write a row for each entity")
    add("--format", choices=("table", "label-studio"), default="table", help="label-studio writes tasks to correct")
    add("--text_column", nargs="+", help="`text` by default; nested as in data.text; of several, the first with a text")
    add("--no_text", action="store_true", help="read only the pictures, whatever the other columns hold")
    add("--image_column", nargs="+", help="one or several; `image` if there is such a column")
    add("--images_dir", type=Path, help="where image paths start; the input's folder by default")
    add("--fetch_urls", action="store_true", help="download images that the input names by URL")
    add("--allow_private_urls", action="store_true", help="let those URLs reach private addresses, as on an intranet")
    add("--encoding", default="utf-8", help="the input's text encoding")
    add("--sheet", help="the sheet of an Excel file, if several hold posts")
    add("--header_line", type=positive, help="the line of a table's header, if it is in doubt")
    add("--quotes", type=boolean, help="whether a table puts cells in quotes, if it is in doubt: true or false")
    add("--input_format", choices=[suffix[1:] for suffix in FORMATS], default="json", help="of standard input")
    add("--ray", nargs="?", const="", metavar="ADDRESS", help="run on Ray Data; a local Ray by default")
    add("--workers", type=positive, help="Ray actors, each with its own model")


def check_flags(parser: ArgumentParser, args: Namespace) -> None:
    is_one_post = args.text is not None or bool(args.image)
    if is_one_post == (args.input is not None) or (args.input is None) != (args.output is None):
        parser.error("give one post as TEXT, --image or both; or a file or a folder with --input and --output")
    if is_one_post and (args.ray is not None or args.explode or args.format != "table" or args.no_text):
        parser.error("--ray, --explode, --format and --no_text go with --input")
    if args.workers and args.ray is None:
        parser.error("--workers goes with --ray")
    if args.text_column and args.no_text:
        parser.error("give --text_column or --no_text, not both")
    if args.input and args.input.is_dir() and (args.text_column or args.image_column or args.images_dir):
        parser.error("a folder of pictures takes none of --text_column, --image_column and --images_dir")
    if args.allow_private_urls and not args.fetch_urls:
        parser.error("--allow_private_urls goes with --fetch_urls")
    in_utf16 = pipeline_options(args).get("offsets") == "utf-16"
    if args.format == "label-studio" and (args.explode or in_utf16 or args.output == PIPE):
        parser.error("--format label-studio writes a file, and takes neither --explode nor --offsets utf-16")
