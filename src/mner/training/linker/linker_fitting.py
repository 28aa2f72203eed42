"""Fits a linker on boxed posts: for a new one its tuner, and then the network over the evidence."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ...data.corpora.rows import Row
from ...inference.engine import Engine
from ...linking.cue_linker import CueLinker
from ...linking.cues.cue_looks import caption_of
from ...modeling.linker.modeling_linker import EvidenceScorer, Linker
from ...modeling.linker.region_tuner import RegionTuner
from .linker_examples import Question, examples_of, lessons_of, questions_of
from .tuner_fitting import fit_tuner, regions_of

FOLDS = 3
STEPS, BATCH_SIZE, LEARNING_RATE, DROPOUT = 2500, 384, 0.01, 0.1
PENALTY = 50.0  # on the squared change of the weights, against the summed loss: few posts move a linker little
POSITIVE_SHARE = 0.25  # of a batch; the loss is weighted back, so scores stay calibrated


def _new_scorer(linker: Linker, table: Tensor) -> EvidenceScorer:
    scorer = EvidenceScorer(table.shape[1], linker.config.members, linker.config.member_size)
    scorer.apply(linker._init_weights)
    scorer.scaling.weight.data = torch.stack([table.mean(0), table.std(0).nan_to_num().clamp(min=0.3).log()])
    return scorer


@torch.enable_grad()
def fit_scorer(linker: Linker, examples: Tensor, is_new: bool) -> None:
    target, weights, table = examples[:, 0], examples[:, 1], examples[:, 2:]
    scorer = _new_scorer(linker, table) if is_new else linker.scorer.cpu()
    trained = [scorer.hidden.weight, scorer.hidden.bias, scorer.output.weight, scorer.output.bias]
    anchors = [(weight, weight.detach().clone() * (not is_new)) for weight in trained[:: 1 + is_new]]
    odds = POSITIVE_SHARE / (1 - POSITIVE_SHARE)
    boost = 1 + target * max(odds * float(weights @ (1 - target) / (weights @ target).clamp(min=1)) - 1, 0)
    draws = torch.multinomial(weights * boost, STEPS * BATCH_SIZE, replacement=True).view(STEPS, -1)
    optimizer = torch.optim.Adam(trained, LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in draws:
        logits = scorer(table[batch], DROPOUT)
        losses = F.binary_cross_entropy_with_logits(logits, target[batch].expand_as(logits), reduction="none")
        penalty = PENALTY * sum((weight - anchor).square().sum() for weight, anchor in anchors) / (weights @ boost)
        optimizer.zero_grad()
        ((losses / boost[batch]).mean(1).sum() + penalty / 2).backward()
        optimizer.step()
        schedule.step()
    linker.scorer = scorer.to(linker.device)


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


@torch.no_grad()
def fit_linker(engine: Engine, rows: Sequence[Row], is_new: bool, seed: int) -> None:
    """`rows` have images and boxes."""
    assert isinstance(finder := engine.linker, CueLinker)
    linker, chance = finder.linker, random.Random(seed)
    torch.manual_seed(seed)
    rows = [row for row in rows if row["entities"] or row.get("unmentioned")]
    asked = [questions_of(row, engine) for row in rows]
    things = [one.subject for own in asked for one in own if one.subject.has_looks]
    if things and "looks" in linker.config.cues:
        finder.looks.names(sorted(set(map(caption_of, things))))  # in full batches
        if is_new:
            drawn = chance.choices(things, k=linker.config.cohort_size)
            linker.cohort.weight.copy_(finder.looks.names(list(map(caption_of, drawn))))
    engine.eyes.phrases([subject.name for subject in things] or ["a"])
    tuners = _new_tuners(engine, linker, rows, asked) if is_new else [linker.tuner] * (FOLDS + 1)
    mentioned, tables = [subject for subject in things if subject.mentions], []
    for lesson in lessons_of(engine, rows, asked, "Gathering evidence"):
        linker.tuner = tuners[lesson.number % FOLDS]
        tables.append(examples_of(finder, lesson, mentioned, chance))
    linker.tuner, examples = tuners[-1], torch.cat(tables)
    if examples[:, 0].any():
        fit_scorer(linker, examples, is_new)
    elif is_new:
        raise ValueError("no candidate box fits any training box; boxes are pixels, as xmin, ymin, xmax, ymax")
