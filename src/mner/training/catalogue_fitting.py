"""Fits the logistic regressions that find a catalogue's entries in a text, on `linking` and `posts`."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional as F

from ..catalogue import Catalogue, Entry, fitted_weights
from ..catalogue.descriptions import sentence_encoder
from ..catalogue.entry_choice import Key, Pair, Passage, Weights, weigh
from ..catalogue.entry_evidence import Evidence, what_it_is
from ..catalogue.match_evidence import MatchEvidence
from ..catalogue.name_index import index_of
from ..catalogue.vocabulary import Vocabulary
from ..data.corpora.rows import Row
from ..evaluation.catalogue_scoring import names_in
from ..inference.engine import Engine
from ..inference.tagged import Tagged
from ..processing.entities import Entity
from ..processing.posts import Post
from ..processing.text.words import split_words

PENALTY = 0.1
MISSED_SHARE = 0.4  # the weight of a match on a gold name, since the reader finds most of those
NAMESAKES, NAMESAKE_WEIGHT = 2, 0.3  # of each kind that is made up for a gold link
Gold = dict[Key, str | None]


class Example(NamedTuple):
    evidence: Evidence
    is_right: bool
    weight: float = 1.0


@torch.enable_grad()
def regression(examples: Sequence[Example]) -> dict[str, float]:
    names = sorted({name for one in examples for name in one.evidence})
    table = torch.tensor([[float(one.evidence.get(name, 0)) for name in names] for one in examples]).double()
    target, counts = torch.tensor([(float(one.is_right), one.weight) for one in examples]).double().T
    weights = table.new_zeros(len(names), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = F.binary_cross_entropy_with_logits(table @ weights, target, counts, reduction="sum")
        (total := total + PENALTY / 2 * weights.square().sum()).backward()
        return total

    optimizer.step(loss)
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)}


def name_examples(rows: Sequence[Row], vocabulary: Vocabulary) -> Iterator[Example]:
    """All the posts' names are listed, and each match is judged as if the reader had found nothing."""
    index = index_of(Catalogue(name for name, _ in names_in(rows).values()))
    for row in rows:
        styles = ((row["text"], 1.0), (row["text"].lower(), 0.15), (row["text"].upper(), 0.03))
        for text, weight in (style for style in styles if len(style[0]) == len(row["text"])):
            evidence = MatchEvidence(text, words := split_words(text), vocabulary)
            gold = [span for one in row["entities"] if (span := words.covering(one["start"], one["end"]))]
            for match in index.matches(text, words):
                if not words.is_retweeted(match.first):
                    on_a_name = any(first <= match.first and match.last <= last for first, last in gold)
                    share = (MISSED_SHARE if match[:2] in gold else MISSED_SHARE / 3) if on_a_name else 1
                    yield Example(evidence(match, False), match[:2] in gold, weight * share)


def passages_of(engine: Engine, rows: Sequence[Row], catalogue: Catalogue) -> list[tuple[Passage, Gold]]:
    given = [
        Tagged(
            Post(row["text"]), entities=[Entity("", one["word"], one["start"], one["end"]) for one in row["mentions"]]
        )
        for row in rows
    ]
    readings = engine.resolve.readings(given, are_given=True)
    return [
        (
            reading.passage([], index_of(catalogue)),
            {one.key: gold["id"] for one, gold in zip(reading.mentions, row["mentions"], strict=True)},
        )
        for reading, row in zip(readings, rows, strict=True)
    ]


def _role_of(entry: Entry) -> str:
    encoder = sentence_encoder()
    roles = encoder.roles(encoder.remembered([what_it_is(entry)])[0])
    return max(roles, key=roles.__getitem__)


def _with_namesakes(passages: Sequence[tuple[Passage, Gold]], catalogue: Catalogue) -> None:
    """A gold link is wrong once its entry has the description of another kind of thing. One by a short form is wrong
    with any other description, as a long catalogue has many such. These entries have no id."""
    chance = random.Random(0)
    sentence_encoder().remembered(list(map(what_it_is, catalogue)))  # in full batches
    roles = {entry: _role_of(entry) for entry in catalogue}
    alike = {role: [entry for entry in catalogue if roles[entry] == role] for role in set(roles.values())}
    unlike = {role: [entry for entry in catalogue if roles[entry] != role] for role in set(roles.values())}
    for passage, gold in passages:
        passage.pairs += [
            Pair(pair.mention, replace(pair.entry, id="", description=what_it_is(other)), dict(pair.evidence))
            for pair in passage.pairs
            if pair.mention.role and gold.get(pair.mention.key) == pair.entry.id
            for other in chance.sample(unlike[roles[pair.entry]], NAMESAKES)
            + chance.sample(alike[roles[pair.entry]], 0 if pair.is_spelled else NAMESAKES)
        ]


def _examples(passages: Sequence[tuple[Passage, Gold]]) -> Iterator[tuple[Passage, Pair, Example]]:
    for passage, gold in passages:
        for pair in (pair for pair in passage.pairs if pair.mention.key in gold):
            weight = 1 if pair.entry.id else NAMESAKE_WEIGHT
            yield passage, pair, Example(dict(pair.evidence), gold[pair.mention.key] == pair.entry.id, weight)


def _undescribed(passages: Sequence[tuple[Passage, Gold]]) -> Iterator[Example]:
    """Each spelled pair as if the catalogue gave only a type, and then not even that."""
    for passage, pair, example in _examples(passages):
        for roles in ({_role_of(pair.entry): 1.0}, {})[: 1 + bool(pair.entry.id)] if pair.is_spelled else ():
            yield example._replace(evidence=example.evidence | passage.typed(pair, roles))


def fit_entry_choice(passages: Sequence[tuple[Passage, Gold]], catalogue: Catalogue) -> dict[str, dict[str, float]]:
    weights = {"form": regression([example for *_, example in _examples(passages)])}
    _with_namesakes(passages, catalogue)
    weights["spelled"] = regression(list(_undescribed(passages)))
    weigh([passage for passage, _ in passages], weights)
    described = [example for _, pair, example in _examples(passages) if pair.rule == "described"]
    return weights | {"described": regression(described)}


def write_weights(weights: Weights, path: Path = Path(fitted_weights.__file__)) -> None:
    """As source, since that is all that a checkpoint's code can carry."""
    table = json.dumps(weights, indent=4).replace("\n    }", ",\n    }").replace("}\n}", "},\n}")
    head = '"""Written by `python -m mner.scripts.fit_catalogue`."""'
    path.write_text(f"{head}\n\nWEIGHTS: dict[str, dict[str, float]] = {table}\n", encoding="utf-8")
