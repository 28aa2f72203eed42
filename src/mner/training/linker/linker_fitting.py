"""Fits a linker on boxed posts: for a new one its tuner, then the networks for boxes and for names."""

import random
from collections.abc import Sequence

import torch

from ...data.corpora.rows import Row
from ...evaluation.picture_name_metrics import is_complete
from ...inference.engine import Engine
from ...linking.cue_linker import CueLinker
from ...linking.cues.cue_looks import caption_of
from ...linking.subjects import Subject, unmentioned
from ...modeling.linker.modeling_linker import Linker
from ...modeling.linker.region_tuner import RegionTuner
from ..readers.picture_text import was_read_in_training
from .example_fitting import ExamplePairs
from .lessons import Question, lessons_of, questions_of
from .linker_examples import examples_of, table_of
from .scorer_fitting import fit_scorer
from .screenshot_rows import screenshot_rows
from .spotting_examples import Spotted, name_examples, spotted_in, watch_lists
from .tuner_fitting import fit_tuner, regions_of

FOLDS = 3
PENALTY, NAMER_PENALTY = 50.0, 10.0


def _new_tuners(engine: Engine, linker: Linker, rows: Sequence[Row], asked: list[list[Question]]) -> list[RegionTuner]:
    """For post i, at i % FOLDS, one that has not seen it; and last, the one of all posts.

    The network learns how far to trust a tuner from the former, since the latter knows its posts' answers.
    """
    linker.tuner = None
    pictures = [
        (lesson.number % FOLDS, regions_of(lesson)) for lesson in lessons_of(engine, rows, asked, "Finding regions")
    ]
    return [
        fit_tuner([one for own, one in pictures if own != fold], linker.config).to(linker.device)
        for fold in range(FOLDS + 1)
    ]


def _new_cohort(finder: CueLinker, things: Sequence[Subject], chance: random.Random) -> None:
    config = finder.linker.config
    known = [unmentioned(name, "organization") for name in config.known_names]
    drawn = chance.choices(things or known, k=config.cohort_size - len(known)) if things or known else []
    if drawn:
        finder.linker.cohort.weight.copy_(finder.looks.names(list(map(caption_of, known + drawn))))


def _fit_namer(finder: CueLinker, spotted: Sequence[Spotted], is_new: bool) -> None:
    linker, tables = finder.linker, [name_examples(finder, one) for one in spotted]
    if linker.namer is not None and tables and (examples := torch.cat(tables))[:, 0].any():
        linker.namer = fit_scorer(linker, None if is_new else linker.namer, examples, NAMER_PENALTY)
    elif is_new:
        linker.namer, linker.config.name_features = None, []


@torch.no_grad()
def fit_linker(engine: Engine, rows: Sequence[Row], is_new: bool, seed: int) -> None:
    """`rows` have images and boxes. Only those with `unmentioned` can teach which names a picture holds."""
    assert isinstance(finder := engine.linker, CueLinker)
    linker, chance = finder.linker, random.Random(seed)
    torch.manual_seed(seed)
    rows = [row for row in rows if row["entities"] or row.get("unmentioned") is not None]
    rows += screenshot_rows(rows, chance)
    asked = [questions_of(row, engine) for row in rows]
    things = [one.subject for own in asked for one in own if one.subject.has_looks]
    if things and "looks" in linker.config.cues:
        finder.looks.names(sorted(set(map(caption_of, things))))  # in full batches
    if is_new and "looks" in linker.config.cues:
        _new_cohort(finder, things, chance)
    engine.eyes.phrases([subject.name for subject in things] or ["a"])
    tuners = _new_tuners(engine, linker, rows, asked) if is_new else [linker.tuner] * (FOLDS + 1)
    mentioned, lists = [subject for subject in things if subject.mentions], watch_lists(asked, chance)
    tables, for_namer, pairs = [], [], ExamplePairs(finder, asked, chance)
    for lesson in lessons_of(engine, rows, asked, "Gathering evidence"):
        linker.tuner, row = tuners[lesson.number % FOLDS], rows[lesson.number]
        spotted = spotted_in(engine, lesson, row, lists[lesson.number], chance)
        tables += [examples_of(finder, lesson, mentioned, chance), table_of(*spotted, linker.config.features)]
        if not was_read_in_training(row, engine.model.config.provenance):
            for_namer.append(spotted)
        if is_new:
            pairs.add(lesson)
    linker.tuner, examples = tuners[-1], torch.cat(tables)
    if examples[:, 0].any():
        linker.scorer = fit_scorer(linker, None if is_new else linker.scorer, examples, PENALTY)
    elif is_new:
        raise ValueError("no candidate box fits any training box; boxes are pixels, as xmin, ymin, xmax, ymax")
    _fit_namer(finder, for_namer if any(map(is_complete, rows)) else [], is_new)
    if is_new:
        pairs.fit()
