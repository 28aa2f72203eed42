"""Tags one post, or a file of posts. A file job that was killed goes on when the same command is run again."""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from ..data.post_files import PostFile
from ..hub.builtin.assemble import resolve_model
from ..hub.storage import model_identity
from ..inference.installed_pipeline import load_pipeline
from ..processing.images import load_image
from ..processing.posts import Post
from ..serving.file_job import FileJob, Runner
from ..serving.journal import Journal
from ..serving.ray_runner import run_on_ray
from ..serving.render import render
from ..serving.row_tagging import tag_chunk
from .flags import add_pipeline_flags, ending_in, pipeline_options, positive

POSTS_ON_A_PAGE = 200


def _one_post(args: Namespace) -> int:
    image = None if args.image is None else load_image(args.image)
    entities = load_pipeline(args.model, **pipeline_options(args))(args.text, image=image)
    print(json.dumps(entities, indent=2, ensure_ascii=False))
    if args.html:
        render(args.text, entities, image).save(args.html)
    return 0


def _draw_page(job: FileJob, path: Path, journal: Journal) -> None:
    rows = list(islice(zip(job.source.records(), journal.results(), strict=True), POSTS_ON_A_PAGE))
    posts = [job.task(record).post for (_, record), _ in rows]
    posts = [Post(post.text) if result["error"] else post for post, (_, result) in zip(posts, rows, strict=True)]
    render(posts, [result["entities"] for _, result in rows]).save(path)
    if job.total > len(rows):
        print(f"{path} shows the first {len(rows)} posts", file=sys.stderr)


def _file(args: Namespace) -> int:
    job = FileJob(
        PostFile(args.input, args.text_column, args.encoding), args.output, args.image_column, args.fetch_urls
    )
    options = pipeline_options(args)
    runner: Runner
    if args.ray is None:
        runner = partial(map, partial(tag_chunk, load_pipeline(args.model, **options)))
    else:
        runner = partial(run_on_ray, model=args.model, options=options, address=args.ray or None, workers=args.workers)
    decisive = {name: value for name, value in options.items() if name not in ("device", "compile", "batch_size")}
    model_id = (model_identity(resolve_model(args.model)), decisive)
    summary = job.run(runner, model_id, args.html and partial(_draw_page, job, args.html))
    print(f"Wrote {args.output}: {summary}", file=sys.stderr)
    return int(summary.failed > 0)


def run(parser: ArgumentParser, arguments: list[str]) -> int | None:
    parser.add_argument("text", nargs="?", help="one post")
    parser.add_argument("--image", help="its image: a file or URL")
    parser.add_argument(
        "--html", type=ending_in(".html"), help=f"also draw the result on this page (at most {POSTS_ON_A_PAGE} posts)"
    )
    parser.add_argument("--input", type=Path, help="posts in .csv, .tsv, .jsonl, .parquet or .txt")
    parser.add_argument("--output", type=Path, help="the same rows with their entities: .jsonl, .csv or .parquet")
    parser.add_argument("--text_column", default="text")
    parser.add_argument("--image_column", help="`image` if there is such a column; paths are relative to the input")
    parser.add_argument("--encoding", default="utf-8", help="the input's text encoding")
    parser.add_argument("--fetch_urls", action="store_true", help="download images that the input names by URL")
    parser.add_argument("--ray", nargs="?", const="", metavar="ADDRESS", help="run on Ray Data; a local Ray by default")
    parser.add_argument("--workers", type=positive, help="Ray actors, each with its own model")
    add_pipeline_flags(parser)
    args = parser.parse_args(arguments)
    if (args.text is None) == (args.input is None) or (args.input is None) != (args.output is None):
        parser.error("give one post as TEXT, or a file with --input and --output")
    if args.image and args.input or args.text is not None and args.ray is not None or args.workers and args.ray is None:
        parser.error("--image goes with TEXT, --ray with --input, and --workers with --ray")
    return _file(args) if args.input else _one_post(args)
