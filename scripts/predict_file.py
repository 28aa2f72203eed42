"""`mner predict` on a file, a folder or a pipe."""

import logging
import shutil
import sys
from argparse import Namespace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.utils import cached_file

from ..catalogue import Catalogue
from ..data.image_folders import ImageFolder
from ..data.label_tools.label_studio_tasks import LabelStudioTasks
from ..data.post_files import PostFile
from ..data.post_rows import PostRows, text_or_pictures
from ..data.result_tables import ResultTable
from ..drawing.render import render
from ..hub.builtin.assemble import resolve_model
from ..hub.storage import model_identity
from ..inference.installed_pipeline import load_pipeline
from ..jobs.file_job import FileJob, Layout, Runner
from ..jobs.journal import Journal
from ..jobs.ray_runner import run_on_ray
from ..jobs.row_pictures import measured
from ..jobs.row_tagging import ImageAccess, tag_whatever_the_images
from .flags import pipeline_options
from .messages import printable
from .predict_flags import PIPE, POSTS_ON_A_PAGE, guard_of

logger = logging.getLogger(__name__)


def _draw_page(args: Namespace, job: FileJob, journal: Journal) -> None:
    rows = list(islice(job.rows(journal), POSTS_ON_A_PAGE))
    with guard_of(args).writing(args.html) as draft:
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
    source, guard = _source(args, path), None if args.output == PIPE else guard_of(args)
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
    return LabelStudioTasks(job.output, types, name, has_images, args.picture_names, guard_of(args))


def _types(options: dict[str, Any], config: PreTrainedConfig) -> list[Any]:
    return list(options.get("entity_types") or options.get("labels") or config.returned_types or config.entity_types)


def _runner(args: Namespace, options: dict[str, Any]) -> Runner:
    if args.ray is None:
        return partial(map, partial(tag_whatever_the_images, load_pipeline(args.model, **options)))
    return partial(run_on_ray, model=args.model, options=options, address=args.ray or None, workers=args.workers)


def _file(args: Namespace, watch: Catalogue | None, path: Path, output: Path) -> int:
    (ResultTable if args.format == "table" else LabelStudioTasks).check_suffix(output)
    guard_of(args).check(output)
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


def predict_file(args: Namespace, watch: Catalogue | None) -> int:
    return _piped(args, watch) if PIPE in (args.input, args.output) else _file(args, watch, args.input, args.output)
