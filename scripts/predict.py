"""Tags one post, a file of posts or a folder of pictures. A killed job goes on when its command is run again."""

import json
from argparse import ArgumentParser, Namespace

from ..catalogue import Catalogue
from ..drawing.render import render
from ..inference.installed_pipeline import load_pipeline
from ..processing.media.images import open_media
from ..processing.media.post_pictures import raise_for_post
from ..processing.posts import as_post
from ..processing.text.code_units import encodable
from .flags import add_catalogue_flag, add_pipeline_flags, ending_in, pipeline_options
from .messages import printable
from .predict_flags import POSTS_ON_A_PAGE, add_file_flags, check_flags, guard_of


def _one_post(args: Namespace, watch: Catalogue | None) -> int:
    post = as_post({"text": args.text or "", "image": [open_media(source) for source in args.image or ()]})
    ner = load_pipeline(args.model, images=bool(post.images), catalogue=watch, **pipeline_options(args))
    [(entities, spotted)] = ner.tag([post], ner.options(), raise_for_post)
    written = [entity for entity in entities if entity["source"] == "text"]
    result = {"entities": written, "spotted": spotted} if watch else entities
    print(printable(json.dumps(encodable(result), indent=2, ensure_ascii=False)))
    if args.html:
        with guard_of(args).writing(args.html) as draft:
            render(post, entities).save(draft)
    return 0


def run(parser: ArgumentParser, arguments: list[str]) -> int | None:
    parser.add_argument("text", nargs="?", help="one post; it may be left out with --image")
    parser.add_argument("--image", action="append", help="its image or video: a file or URL; repeat it for several")
    parser.add_argument(
        "--html", type=ending_in(".html"), help=f"also draw the result on this page (at most {POSTS_ON_A_PAGE} posts)"
    )
    add_catalogue_flag(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace files that this command did not write")
    add_file_flags(parser)
    add_pipeline_flags(parser)
    args = parser.parse_args(arguments)
    check_flags(parser, args)
    guard_of(args).check(args.html)
    if args.input is None and not args.watch:
        return _one_post(args, None)
    # One post does not wait for the libraries that read and write tables.
    from ..data.catalogue_examples import checked_catalogue
    from .predict_file import predict_file

    watch = checked_catalogue(args.watch) if args.watch else None
    return _one_post(args, watch) if args.input is None else predict_file(args, watch)
