"""The examples for names that the text does not give: what the spotter proposes in a picture, and what is right."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ...data.corpora.rows import Row
from ...evaluation.picture_name_metrics import holds, is_complete, is_near, is_right
from ...inference.engine import Engine
from ...inference.spotter import Search
from ...inference.tagged import Tagged
from ...linking.candidates import Candidate
from ...linking.cue_linker import CueLinker
from ...linking.features import evidence_table
from ...linking.naming import name_evidence
from ...linking.subjects import Subject
from ...processing.call_options import CallOptions
from ...processing.catalogues import Catalogue
from ...processing.entries import MAX_NAME_CHARACTERS
from ...processing.posts import Post
from .lessons import Lesson, Question

# A share of the posts, and how many of them have one watch list. It holds the names that they show.
GROUPS = ((0.2, 8), (0.2, 60), (0.45, 400), (0.15, 100_000))
SHORT_LIST = 4  # the smallest groups list so many of their own names, and as many of other posts'
WEIGHT = 0.5  # against the names of a text, for the boxes


class Spotted(NamedTuple):
    candidates: list[Candidate]
    questions: list[Question]  # for each subject


def _names(questions: Sequence[Question]) -> list[str]:
    return [one.subject.name[:MAX_NAME_CHARACTERS] for one in questions if one.boxes and one.cue != "person"]


def watch_lists(asked: Sequence[list[Question]], chance: random.Random) -> list[Catalogue]:
    """One for each post. Nearly every listed name is absent from it, as in use."""
    every, lists = [name for own in asked for name in _names(own)], dict[int, Catalogue]()
    pending = chance.sample(range(len(asked)), len(asked))
    for share, size in GROUPS:
        count = round(share * len(asked)) + 1
        part, pending = pending[:count], pending[count:]
        for group in (part[start : start + size] for start in range(0, len(part), size)):
            names = every if size > len(asked) else [name for number in group for name in _names(asked[number])]
            if size == GROUPS[0][1] and every:
                names = names[:SHORT_LIST] + chance.choices(every, k=SHORT_LIST)
            lists |= dict.fromkeys(group, Catalogue(names))
    return [lists[number] for number in range(len(asked))]


def _answer(subject: Subject, lesson: Lesson, row: Row) -> Question:
    """A name counts neither way where the labels do not tell."""
    own = [one for one in lesson.questions if is_right(subject.name, one.subject.name)]
    if shown := [one for one in own if one.boxes and one.cue != "person"]:
        return Question(subject, [box for one in shown for box in one.boxes], shown[0].cue, WEIGHT)
    if own:
        is_absent = all(one.weight == 1 and not one.boxes for one in own) and subject.reader_score is None
        return Question(subject, [], "", WEIGHT * is_absent)
    is_garbled = subject.entry is None and is_complete(row)  # a half or a misspelling of a name is wrong to return
    is_untold = holds(row["text"], subject.name) or any(
        is_near(subject.name, one.subject.name) and (one.subject.mentions or not is_garbled) for one in lesson.questions
    )
    return Question(subject, [], "", 0 if is_untold or row.get("crowded") else WEIGHT)


def spotted_in(engine: Engine, lesson: Lesson, row: Row, catalogue: Catalogue, chance: random.Random) -> Spotted:
    assert engine.spotter is not None
    if lesson.close_up:
        others = chance.sample(catalogue.entries, min(len(catalogue), 2 * SHORT_LIST - 1))
        catalogue = Catalogue([*_names([lesson.close_up]), *(entry.name for entry in others)])
    options, config = CallOptions.resolve(engine.model.config, {}), engine.model.config
    post, spotted = Tagged(Post(row["text"]), engine.processor.types_of(config)), Spotted([], [])
    for every_name in (False, True) if is_complete(row) else (False,):
        own = replace(options, catalogue=None if every_name else catalogue)
        [case] = engine.spotter.cases([Search(post, 0, lesson.shown, every_name)], own)
        spotted.candidates.extend(replace(one, subject=one.subject + len(spotted.questions)) for one in case.candidates)
        spotted.questions.extend(_answer(subject, lesson, row) for subject in case.subjects)
    return spotted


def name_examples(finder: CueLinker, spotted: Spotted) -> Tensor:
    """[S,2+F]: whether each name is shown, its weight and the namer's evidence, by the linker as it now scores."""
    finder.score(spotted.candidates)
    found = name_evidence(spotted.candidates)
    heads = [(bool(one.boxes), one.weight / WEIGHT) for one in map(spotted.questions.__getitem__, found)]
    evidence = evidence_table(list(found.values()), finder.linker.config.name_features)
    return torch.cat([torch.tensor(heads, dtype=torch.float32).view(-1, 2), evidence], 1)
