"""Tags one post, a file of posts or a folder of pictures. A killed job goes on when its command is run again."""

import json
import logging
import shutil
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.utils import cached_file

from ..catalogue import Catalogue
from ..data.catalogue_examples import checked_catalogue
from ..data.image_folders import ImageFolder
from ..data.label_tools.label_studio_tasks import LabelStudioTasks
from ..data.overwriting import OutputGuard
from ..data.post_files import PostFile
from ..data.post_rows import PostRows, text_or_pictures
from ..data.result_tables import ResultTable
from ..data.table_files import FORMATS
from ..drawing.render import render
from ..hub.builtin.assemble import resolve_model
from ..hub.storage import model_identity
from ..inference.installed_pipeline import load_pipeline
from ..jobs.file_job import FileJob, Layout, Runner
from ..jobs.journal import Journal
from ..jobs.ray_runner import run_on_ray
from ..jobs.row_pictures import measured
from ..jobs.row_tagging import ImageAccess, tag_whatever_the_images
from ..processing.media.images import open_media
from ..processing.media.post_pictures import raise_for_post
from ..processing.posts import as_post
from ..processing.text.code_units import encodable
from .flags import add_catalogue_flag, add_pipeline_flags, boolean, ending_in, pipeline_options, positive
from .messages import printable

logger = logging.getLogger(__name__)
POSTS_ON_A_PAGE = 200
PIPE = Path("-")


def _guard(args: Namespace) -> OutputGuard:
    return OutputGuard("predict", args.overwrite, [args.input, args.watch])


def _one_post(args: Namespace, watch: Catalogue | None) -> int:
    post = as_post({"text": args.text or "", "image": [open_media(source) for source in args.image or ()]})
    ner = load_pipeline(args.model, images=bool(post.images), catalogue=watch, **pipeline_options(args))
    [(entities, spotted)] = ner.tag([post], ner.options(), raise_for_post)
    written = [entity for entity in entities if entity["source"] == "text"]
    result = {"entities": written, "spotted": spotted} if watch else entities
    print(printable(json.dumps(encodable(result), indent=2, ensure_ascii=False)))
    if args.html:
        with _guard(args).writing(args.html) as draft:
            render(post, entities).save(draft)
    return 0


def _draw_page(args: Namespace, job: FileJob, journal: Journal) -> None:
    rows = list(islice(job.rows(journal), POSTS_ON_A_PAGE))
    with _guard(args).writing(args.html) as draft:
        render([measured(row.post).post for row in rows], [row.entities + row.pictured for row in rows]).save(draft)
    if job.posts.total > len(rows):
        print(printable(f"{args.html} shows the first {len(rows)} posts"), file=sys.stderr)


def _source(args: Namespace, path: Path) -> PostFile:
    if path.is_dir():
        return ImageFolder(path)
    reading = (args.encoding, args.header_line, args.quotes, args.sheet)
    source = PostFile(path, args.text_column or ["text"], *reading, image_columns=args.image_column or ())
    return source.as_pictures_alone() if args.no_text else source


def _job(args: Namespace, path: Path, output: Path) -> FileJob:
    folder = args.images_dir or (Path() if args.input == PIPE else path.resolve().parent)
    access = ImageAccess(folder.resolve(), args.fetch_urls, args.allow_private_urls)
    source, guard = _source(args, path), None if args.output == PIPE else _guard(args)
    is_told = source.is_pictures_alone or args.text_column
    job = FileJob(source, output, access, guard, PostRows if is_told else text_or_pictures)
    if not source.is_pictures_alone:
        job.posts.check_has_text()
    if job.posts.total and not job.posts.image_columns:
        lack = f"{path} has no column 'image' (name one with --image_column)"
        if args.picture_names:
            raise ValueError(f"--picture_names looks at pictures, and {lack}")
        if args.watch:
            logger.warning(f"{lack}, so the listed names are sought in the text alone")
    elif not job.posts.has_text and args.picture_names is False and not args.watch:
        raise ValueError(f"{path} has no text, so with --picture_names false there is nothing to look for")
    return job


def _layout(args: Namespace, job: FileJob, types: list[Any]) -> Layout:
    if args.format == "table":
        return job.table(args.explode, args.watch is not None)
    name, has_images = f"mner {Path(args.model).name}", bool(job.posts.image_columns)
    return LabelStudioTasks(job.output, types, name, has_images, args.picture_names, _guard(args))


def _types(options: dict[str, Any], config: PreTrainedConfig) -> list[Any]:
    return list(options.get("entity_types") or options.get("labels") or config.returned_types or config.entity_types)


def _runner(args: Namespace, options: dict[str, Any]) -> Runner:
    if args.ray is None:
        return partial(map, partial(tag_whatever_the_images, load_pipeline(args.model, **options)))
    return partial(run_on_ray, model=args.model, options=options, address=args.ray or None, workers=args.workers)


def _file(args: Namespace, watch: Catalogue | None, path: Path, output: Path) -> int:
    (ResultTable if args.format == "table" else LabelStudioTasks).check_suffix(output)
    _guard(args).check(output)
    job = _job(args, path, output)
    options = pipeline_options(args) | {"images": bool(job.posts.image_columns)}  # text alone needs no image parts
    model = resolve_model(args.model, options["images"])
    layout = _layout(args, job, types := _types(options, AutoConfig.from_pretrained(model)))
    made_from = {
        # A Hub id outlasts a new push, but the path of its config names the commit.
        "model": model_identity(model) if Path(model).is_dir() else cached_file(model, "config.json"),
        "types": types,
        "options": {name: value for name, value in options.items() if name not in ("device", "compile", "batch_size")},
        "catalogue": watch and watch.digest,
    }
    runner = _runner(args, options | {"catalogue": watch})
    summary = job.run(runner, made_from, layout, args.html and partial(_draw_page, args, job))
    written = "standard output" if args.output == PIPE else args.output
    beside = f" and {layout.config_path}" if isinstance(layout, LabelStudioTasks) else ""
    print(printable(f"Wrote {written}{beside}: {summary}"), file=sys.stderr)
    return int(summary.failed > 0)


def _piped(args: Namespace, watch: Catalogue | None) -> int:
    """A job reads its input several times and writes its output whole, so pipes go through files."""
    with TemporaryDirectory(prefix="mner-") as folder:
        path = Path(folder, f"input.{args.input_format}") if args.input == PIPE else args.input
        output = Path(folder, "output.jsonl") if args.output == PIPE else args.output
        if args.input == PIPE:
            with path.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        try:
            status = _file(args, watch, path, output)
        except ValueError as error:
            name = f"standard input (--input_format {args.input_format})" if args.input == PIPE else str(path)
            raise ValueError(str(error).replace(str(path), name)) from error
        if args.output == PIPE:
            with output.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    return status


def _add_file_flags(parser: ArgumentParser) -> None:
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


def _check(parser: ArgumentParser, args: Namespace) -> None:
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


def run(parser: ArgumentParser, arguments: list[str]) -> int | None:
    parser.add_argument("text", nargs="?", help="one post; it may be left out with --image")
    parser.add_argument("--image", action="append", help="its image or video: a file or URL; repeat it for several")
    parser.add_argument(
        "--html", type=ending_in(".html"), help=f"also draw the result on this page (at most {POSTS_ON_A_PAGE} posts)"
    )
    add_catalogue_flag(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace files that this command did not write")
    _add_file_flags(parser)
    add_pipeline_flags(parser)
    args = parser.parse_args(arguments)
    _check(parser, args)
    _guard(args).check(args.html)
    watch = checked_catalogue(args.watch) if args.watch else None
    if args.input is None:
        return _one_post(args, watch)
    return _piped(args, watch) if PIPE in (args.input, args.output) else _file(args, watch, args.input, args.output)
