"""Scores the ids that a catalogue gives: to the gold mentions of `linking`, and to the names in posts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..catalogue import Catalogue
from ..data.corpora.rows import Row
from ..data.name_lists import read_catalogue
from ..data.text_files import read_json_lines
from ..inference.pipeline_mner import PortablePipeline
from ..processing.names import awkwardness, name_key
from .metrics import prf


def read_linking(data_dir: Path, split: str) -> tuple[list[Row], Catalogue]:
    folder = data_dir / "linking" if (data_dir / "linking").is_dir() else data_dir
    rows = [row for _, row in read_json_lines(folder / f"{split}.jsonl", "utf-8-sig")]
    return rows, read_catalogue(folder / f"{split}-catalogue.csv")


def _id_scores(found: Sequence[str | None], gold: Sequence[str | None]) -> dict[str, float]:
    correct = sum(one is not None and one == other for one, other in zip(found, gold, strict=True))
    return prf(correct, sum(map(bool, found)), sum(map(bool, gold)))


def score_linking(ner: PortablePipeline, data_dir: Path, split: str) -> dict[str, Any]:
    """The F1 of the ids that are not null. `link` is given each mention's place and nothing else."""
    rows, catalogue = read_linking(data_dir, split)
    mentions, found = [one for row in rows for one in row["mentions"]], []
    for row in tqdm(rows, desc="Linking", unit="text", leave=False):
        spans = [{"start": one["start"], "end": one["end"]} for one in row["mentions"]]
        found += [one["id"] for one in ner.link(row["text"], spans, catalogue=catalogue)]
    gold, by_name = [one["id"] for one in mentions], {entry.name.lower(): entry.id for entry in catalogue}
    exact = _id_scores([by_name.get(one["word"].lower()) for one in mentions], gold)
    return _id_scores(found, gold) | {"by_type": {}, "baselines": {"exact_names_f1": round(exact["f1"], 2)}}


def names_in(rows: Sequence[Row]) -> dict[str, tuple[str, str]]:
    """By its key, the tidiest spelling of each gold name, and its type there."""
    named = [
        (row["text"][one["start"] : one["end"]].lstrip("#@"), one["type"]) for row in rows for one in row["entities"]
    ]
    tidiest_last = sorted(named, key=lambda one: (*awkwardness(one[0]), one[0].isupper()), reverse=True)
    return {name_key(name): (name, kind) for name, kind in tidiest_last if name.strip()}


def score_listed_names(ner: PortablePipeline, rows: Sequence[Row]) -> dict[str, Any]:
    """Every gold name of the posts is listed, so that each post meets those of the others. A name counts once a post,
    and is right if the post has it as a gold name."""
    names, texts = names_in(rows), [row["text"] for row in rows]
    gold = [set(names_in([row])) for row in rows]
    ids = ner(texts, catalogue=[{"id": key, "name": name} for key, (name, _) in names.items()])
    found = {
        "reader alone": [{name_key(one["word"]) for one in own} & names.keys() for own in ner(texts)],
        "with the list": [{one["id"] for one in own} - {None} for own in ids],
    }
    return {
        way: prf(sum(len(a & b) for a, b in zip(sets, gold, strict=True)), sum(map(len, sets)), sum(map(len, gold)))
        for way, sets in found.items()
    }
