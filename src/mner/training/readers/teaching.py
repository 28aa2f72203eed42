"""Distillation: chooses unlabelled posts, and has a `teacher` label them."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import torch
from tqdm.auto import tqdm

from ...data.corpora.catalog import Corpus, load_corpus
from ...data.corpora.rows import Row
from ...data.result_files import write_json_lines
from ...data.text_files import read_json_lines
from ...hub.builtin.assemble import resolve_model
from ...hub.storage import atomic, cache_folder, digest, model_identity
from ...inference.installed_pipeline import MnerPipeline, load_pipeline
from ...processing.text.words import split_words
from ..recipe import Recipe, RunSettings
from ..splits import barred_posts

POSTS_PER_FILE = 1000
MIN_PLAIN_WORDS = 5
ENOUGH_SIGHTINGS = 4


class Teacher:
    """Its labels are kept on disk, so a stopped run and the next student need not wait for them again."""

    def __init__(self, run: RunSettings, dtype: torch.dtype | None) -> None:
        self.model, self.backend = resolve_model(str(run.teacher), images=False), run.teacher_backend
        self.dtype = dtype if self.backend == "torch" else None
        root = Path(run.cache_dir) if run.cache_dir else cache_folder("labels")
        self.folder = root / f"labels-{digest(model_identity(self.model), self.backend, self.dtype)}"

    @cached_property
    def ner(self) -> MnerPipeline:
        return load_pipeline(self.model, backend=self.backend, dtype=self.dtype, offsets="code-points")

    def _label(self, texts: list[str]) -> Iterator[Row]:
        for text, found in zip(texts, self.ner(texts), strict=True):
            entities = [{"start": e["start"], "end": e["end"], "type": e["entity_group"]} for e in found]
            yield {"text": text, "entities": entities}

    def __call__(self, rows: Sequence[Row]) -> list[Row]:
        stored = (record for path in self.folder.glob("[!.]*.jsonl") for _, record in read_json_lines(path))
        known = {record["text"]: record["entities"] for record in stored}
        new = [row["text"] for row in rows if row["text"] not in known]
        for start in tqdm(range(0, len(new), POSTS_PER_FILE), desc="Labelling", unit_scale=POSTS_PER_FILE, unit="post"):
            texts = new[start : start + POSTS_PER_FILE]
            records = list(self._label(texts))
            with atomic(self.folder / f"{digest(texts)}.jsonl") as draft:
                write_json_lines(draft, records)
            known |= {record["text"]: record["entities"] for record in records}
        return [row | {"entities": known[row["text"]], "marked_types": None} for row in rows]


def _gist(row: Row) -> str:
    """Collections of tweets mask or drop handles, each in its own way."""
    words = split_words(row["text"])
    return " ".join(word for at, word in enumerate(words.words) if word.isalnum() and at not in words.handles).lower()


def most_instructive(rows: Sequence[Row]) -> list[Row]:
    """Puts first the sentences with a capitalised word that few before them hold: most posts name nothing new."""
    seen, first, rest = Counter[str](), list[Row](), list[Row]()
    for row in rows:
        written = row["text"].partition(" @ ")[0]  # what follows is a place that an app has added
        words = [word for word in written.split()[1:] if word.isalpha()] if "…" not in row["text"] else []
        names = {word for word in words if word.istitle()}
        if sum(map(str.islower, words)) >= MIN_PLAIN_WORDS and any(seen[name] < ENOUGH_SIGHTINGS for name in names):
            seen.update(names)
            first.append(row)
        else:
            rest.append(row)
    return first + rest


def taught_rows(
    recipe: Recipe, corpora: Sequence[Corpus], dtype: torch.dtype | None
) -> Iterator[tuple[Corpus, list[Row]]]:
    """Each `unlabelled` corpus, and its posts with the teacher's entities. No dev or test post is among them."""
    run = recipe.run
    names = [run.unlabelled] if isinstance(run.unlabelled, str) else run.unlabelled
    unlabelled, teacher = [load_corpus(name, str(run.data_dir)) for name in names], Teacher(run, dtype)
    barred = set().union(*barred_posts(recipe, [*corpora, *unlabelled], _gist).values())
    for corpus in unlabelled:
        rows = corpus.rows("train")
        ranked = most_instructive(random.Random(run.sample_seed).sample(rows, len(rows)))
        chosen = islice((row for row in ranked if _gist(row) not in barred), run.posts_from.get(corpus.name))
        yield corpus, teacher(list(chosen))
