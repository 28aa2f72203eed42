"""Gives each suite that runs on a corpus its posts, and its usual model and backend."""

from argparse import Namespace
from typing import Any

from ..data.corpora.catalog import Corpus, load_corpus
from ..data.corpora.rows import Row
from ..data.retyping import retype
from ..inference.installed_pipeline import load_pipeline, needs_extra
from ..training.splits import sample
from .designs import encoding_speed
from .lists import catalogue_costs, label_costs
from .peak import distance_from_peak
from .picture_help import picture_help
from .post_speed import WARM_UP_POSTS, post_speed
from .scale import scaling
from .screenshots import screenshot_scores
from .speed import image_speed, text_speed

SERVED_PHOTOS, TEXTS_A_PHOTO = 96, 4
ON_PHOTOS = ("post", "catalogue", "designs", "video", "fusion", "screenshots")
MODELS = {"text": ["base", "small"], "labels": ["open"], "fusion": ["open"], "scale": ["small"]}
BACKENDS = {name: ["torch", "onnx-int8"] for name in ("text", "peak", "designs")}
BACKENDS |= {name: ["onnx-int8"] for name in ("serve", "scale")}


def _rows(corpus: Corpus) -> list[Row]:
    splits = ["validation"] if corpus.name == "posts" else corpus.splits
    return [retype(row) for split in splits for row in corpus.rows(str(split))]


def _pictured(corpus: Corpus, count: int) -> list[Row]:
    if not (rows := [row for row in _rows(corpus) if row["image"]]):
        raise ValueError(f"no post of {corpus.name} has an image; set --images_dir")
    return sample(rows, count)


def _posts(corpus: Corpus, count: int) -> list[Any]:
    return [{"text": row["text"], "image": row["image"]} for row in _pictured(corpus, count)]


def _texts(corpus: Corpus, count: int) -> list[str]:
    return [row["text"] for row in sample(_rows(corpus), count)]


def _run(args: Namespace, corpus: Corpus, models: list[str], backends: list[str]) -> dict[str, Any]:
    model, backend, posts, rounds = models[0], backends[0], args.posts, args.rounds
    match args.suite:
        case "text":
            return text_speed(_texts(corpus, posts), models, backends, args.peer, rounds)
        case "post":
            spare = [
                row for row in corpus.rows("train") if row["image"] and any(one["boxes"] for one in row["entities"])
            ]
            spare = sorted(spare[:50], key=lambda row: -len(row["entities"]))[:WARM_UP_POSTS]
            return post_speed(_pictured(corpus, posts), spare, args.systems, model, args.against, args.peer)
        case "peak":
            return distance_from_peak(_texts(corpus, posts), model, backends, rounds)
        case "catalogue":
            texts = _texts(corpus, TEXTS_A_PHOTO * posts)
            return catalogue_costs(_posts(corpus, posts), texts, model, backend, rounds, args.entries)
        case "labels":
            return label_costs(_texts(corpus, posts), model, backend, rounds)
        case "video":
            with needs_extra("video"):
                from .video import video_costs
            images = [row["image"] for row in corpus.rows("test") if row["image"] and row.get("unmentioned")]
            return video_costs(images[:posts], model, backend, rounds)
        case "screenshots":
            tweets = [retype(row) for row in corpus.rows(args.split) if row.get("group") in ("tweet", None)]
            scores = screenshot_scores(load_pipeline(model, backend=backend), sample(tweets, posts))
            return {"split": args.split, "model": model, "backend": backend} | scores
        case "serve":
            with needs_extra("serve"):
                from .serve import serving_speed
            photos = _pictured(load_corpus("posts", args.data_dir, args.images_dir), SERVED_PHOTOS)
            return serving_speed(_texts(corpus, posts), photos, model, backend, posts, rounds)
        case "fusion":
            return picture_help(corpus, model, backend, posts, rounds, args.cache_dir)
        case "designs":
            return image_speed(_posts(corpus, posts), model, backends, rounds)
        case "encoding":
            return encoding_speed(_texts(corpus, posts), model, rounds)
    return scaling(_texts(corpus, posts), model, backend, posts)


def run_suite(args: Namespace) -> dict[str, Any]:
    name = args.corpus or ("posts" if args.suite in ON_PHOTOS else "twitter2017")
    corpus = load_corpus(name, args.data_dir, args.images_dir)
    models, backends = (
        args.model or MODELS.get(args.suite, ["base"]),
        args.backend or BACKENDS.get(args.suite, ["torch"]),
    )
    return {"corpus": corpus.name, "data_hash": corpus.data_hash} | _run(args, corpus, models, backends)
