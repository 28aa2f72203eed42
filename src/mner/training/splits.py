"""A run's train and dev posts: loaded, checked, sampled, and kept clear of each other and of test posts."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..data.corpora.catalog import FOLDER_NAMES, Corpus, load_corpus
from ..data.corpora.rows import Row
from ..data.corpora.token_corpora import THREE
from ..processing.queries import QUERY_SETS
from ..processing.text.words import split_words
from .recipe import Recipe

logger = logging.getLogger(__name__)
MIN_DEV_ENTITIES = 50


@dataclass
class Splits:
    """Rows by corpus name."""

    train: dict[str, list[Row]]
    dev: dict[str, list[Row]]
    entity_types: list[str]


def load_corpora(recipe: Recipe) -> list[Corpus]:
    if recipe.run.data_dir is None:
        raise ValueError("data_dir is not set; add --data_dir FOLDER")
    corpora = [load_corpus(name, recipe.run.data_dir, recipe.run.images_dir) for name in recipe.corpora]
    if len({corpus.data_hash for corpus in corpora}) < len(corpora):
        folders = ", ".join(FOLDER_NAMES.get(name, name) for name in recipe.corpora)
        raise ValueError(f"data_dir must hold a folder for each corpus: {folders}")
    return corpora


def sample(rows: list[Row], limit: int | None, seed: int = 0) -> list[Row]:
    """A sample that keeps the captions of one image together. A smaller limit gives a subset.

    Its seed is apart from the run's, so that runs with different seeds see the same posts.
    """
    if limit is None or limit >= len(rows):
        return rows
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["id"].partition("#")[0], []).append(row)
    shuffled = random.Random(seed).sample(list(groups.values()), len(groups))
    return [row for group in shuffled for row in group][:limit]


def at_most(rows: list[Row], limit: int | None, seed: int = 0) -> list[Row]:
    """Posts with images are taken from the top, so that runs on the same images share cached features."""
    return rows[:limit] if rows[0]["image"] is not None else sample(rows, limit, seed)


def train_and_dev(corpus: Corpus, dev_share: float) -> tuple[list[Row], list[Row]]:
    train = corpus.rows("train")
    if "validation" in corpus.splits:
        return train, corpus.rows("validation")
    if len(train) < 2 or not 0 < dev_share < 1:
        raise ValueError(f"{corpus.name} has no dev file, and dev_share {dev_share} of {len(train)} posts makes none")
    dev = sample(train, min(len(train) - 1, max(1, round(dev_share * len(train)))))
    logger.warning(f"{corpus.name} has no dev file, so {len(dev)} of its {len(train)} training posts are held out")
    held_out = set(map(id, dev))
    return [row for row in train if id(row) not in held_out], dev


def identity_of(row: Row, by_image: bool = False) -> object:
    text = row["text"].replace("://t. co/", "://t.co/")  # GMNER's copies of tweets have their links split
    words = " ".join(split_words(text).words).casefold()
    image = row["image"] or {}
    return (words, image.get("bytes") or image.get("path")) if by_image else words


def barred_posts(
    recipe: Recipe, corpora: Sequence[Corpus], identity: Callable[[Row], object] = identity_of
) -> dict[tuple[str, str], set[object]]:
    """By corpus and split, the dev and test posts of these corpora and of those in `keep_out`."""
    others = [load_corpus(name, str(recipe.run.data_dir)) for name in recipe.run.keep_out]
    return {
        (corpus.name, split): set(map(identity, corpus.rows(split)))
        for corpus in (*corpora, *others)
        for split in {"validation", "test"}.intersection(corpus.splits)
    }


def dev_corpora(recipe: Recipe, corpora: list[Corpus]) -> list[Corpus]:
    """Those of `dev_corpus`, or else the training corpora that have a dev split."""
    named = [load_corpus(name, str(recipe.run.data_dir)) for name in recipe.run.dev_corpus]
    if not (found := named or [corpus for corpus in corpora if "validation" in corpus.splits]):
        raise ValueError("no corpus has a dev split; name one in dev_corpus")
    return found


def _without_misc(row: Row) -> Row:
    return row | {"entities": [e for e in row["entities"] if e["type"] != "MISC"], "marked_types": list(THREE)}


def _entity_types(recipe: Recipe, train: list[Row]) -> list[str]:
    found = {entity["type"] for row in train for entity in row["entities"]}
    usual = [name for name in QUERY_SETS.get(recipe.corpora[0], {}) if name in found]
    names = recipe.model.get("entity_types") or usual + sorted(found.difference(usual))
    if not names:
        raise ValueError("the training posts hold no entities")
    return names


def is_too_small(count: int, what: str, setting: str, kept: float) -> bool:
    """Warns if so: a threshold chosen on a handful of entities is worse than the one that the model has."""
    if count < MIN_DEV_ENTITIES:
        logger.warning(f"dev has {count} {what}, and choosing a {setting} takes {MIN_DEV_ENTITIES}, so it stays {kept}")
    return count < MIN_DEV_ENTITIES


def make_splits(recipe: Recipe, corpora: list[Corpus], kept_types: Sequence[str] = ()) -> Splits:
    run = recipe.run
    parts = {corpus.name: train_and_dev(corpus, run.dev_share) for corpus in corpora}
    names = _entity_types(recipe, [row for corpus in corpora for row in corpus.rows("train")])
    names = list(dict.fromkeys([*kept_types, *names]))
    for row in (row for train, dev in parts.values() for row in train + dev):
        if unknown := [entity["type"] for entity in row["entities"] if entity["type"] not in names]:
            raise ValueError(
                f"{row['source']}: unknown label {unknown[0]!r}; the types are {', '.join(names)}. "
                "Mend the label, or list it in entity_types"
            )
    # Where the image decides the labels, the same words with another image are another post.
    by_image = run.task == "linking" or (bool(recipe.model.get("fusion")) and recipe.corpora == ["own"])
    held_out = barred_posts(recipe, corpora, lambda row: identity_of(row, by_image))
    splits = Splits({}, {}, names)
    for name, (train, dev) in parts.items():
        barred = set().union(*(posts for key, posts in held_out.items() if key != (name, "validation")))
        if name == "own" or (name, "validation") not in held_out:  # an official split stays as it was published
            barred.update(identity_of(row, by_image) for row in dev)
        kept = [row for row in train if identity_of(row, by_image) not in barred]
        if not kept:
            raise ValueError(f"every training post of {name} is also a dev or test post")
        if len(kept) < len(train):
            count = len(train) - len(kept)
            logger.warning(f"{name}: {count} training posts are also dev or test posts, and are left out")
        if name in run.ignore_misc_in:
            kept, dev = list(map(_without_misc, kept)), list(map(_without_misc, dev))
        splits.train[name] = at_most(kept, run.posts_from.get(name, run.max_train_posts), run.sample_seed)
        splits.dev[name] = at_most(dev, run.max_dev_posts)
    return splits
