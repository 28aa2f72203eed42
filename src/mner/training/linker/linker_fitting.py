"""Fits a linker on boxed posts: the prior, then the network over the evidence."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ...data.corpora.rows import Row, is_visible
from ...data.row_images import prepare_rows
from ...modeling.linker.modeling_linker import EvidenceScorer, Linker
from ...processing.boxes.cue_box_finder import CueBoxFinder
from ...processing.cues.looks import caption_of
from ...processing.cues.visibility import Terms, prior_terms
from .linker_examples import Example, close_up, examples_of, mentions_of, questions_of
from .prior_fitting import FOLDS, fit_prior, fit_priors

STEPS, BATCH_SIZE, LEARNING_RATE, DROPOUT = 1000, 384, 0.01, 0.1
PENALTY = 50.0  # on the squared change of the weights, against the summed loss: few posts move a linker little
POSITIVE_SHARE = 0.25  # of a batch; the loss is weighted back, so scores stay calibrated


def _new_scorer(linker: Linker, table: Tensor) -> EvidenceScorer:
    scorer = EvidenceScorer(table.shape[1], linker.config.members, linker.config.member_size)
    scorer.apply(linker._init_weights)
    scorer.scaling.weight.data = torch.stack([table.mean(0), table.std(0).nan_to_num().clamp(min=0.3).log()])
    return scorer


@torch.enable_grad()
def fit_scorer(linker: Linker, examples: Sequence[Example], is_new: bool) -> None:
    if is_new:
        linker.config.features = sorted({name for example in examples for name in example.evidence})
    table = torch.tensor([[example.evidence.get(name, 0.0) for name in linker.config.features] for example in examples])
    target, weights = torch.tensor([(float(example.is_right), example.weight) for example in examples]).T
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


@torch.no_grad()
def fit_linker(
    finder: CueBoxFinder,
    rows: Sequence[Row],
    text_rows: Sequence[Row],
    prompts: dict[str, str],
    is_new: bool,
    seed: int,
) -> None:
    """`rows` have images and boxes. `text_rows` only say which entities are visible, and teach the prior."""
    linker, chance, rows = finder.linker, random.Random(seed), [row for row in rows if row["entities"]]
    torch.manual_seed(seed)

    def labelled(row: Row) -> list[tuple[Terms, bool]]:
        terms = prior_terms(row["text"], mentions_of(row, finder, prompts), linker.config.prior_size)
        told = zip(terms, map(is_visible, row["entities"]), strict=True)
        return [(own, visible) for own, visible in told if visible is not None]

    prior = linker.prior.weight[:, 0].float().cpu()
    priors = [prior] * FOLDS
    if "prior" in finder.cues:
        pairs = [pair for row in text_rows for pair in labelled(row)]
        prior = fit_prior([terms for terms, _ in pairs], [visible for _, visible in pairs], prior)
        prior, priors = fit_priors(list(map(labelled, rows)), prior)
    asked = [questions_of(row, mentions_of(row, finder, prompts), priors[at % FOLDS]) for at, row in enumerate(rows)]
    things = [question.subject for own in asked for question in own if not question.subject.is_person]
    if things and "looks" in finder.cues:
        finder.looks.names(sorted(set(map(caption_of, things))))  # in full batches
        if is_new:
            drawn = chance.choices(things, k=linker.config.cohort_size)
            linker.cohort.weight.copy_(finder.looks.names(list(map(caption_of, drawn))))
    finder.phrases([subject.name for subject in things] or ["a"])
    examples = list[Example]()
    for (row, prepared), own in zip(prepare_rows(finder.regions, rows, "Gathering evidence"), asked, strict=True):
        examples += examples_of(finder, prepared, row["text"], own, things, chance)
        if closer := close_up(prepared, own, random.Random(row["text"])):
            examples += examples_of(finder, finder.regions.prepare(closer[0]), row["text"], closer[1], things, chance)
    if not any(example.is_right for example in examples):
        if is_new:
            raise ValueError("no candidate box fits any training box; boxes are pixels, as xmin, ymin, xmax, ymax")
        return
    linker.prior.weight.copy_(prior[:, None])
    fit_scorer(linker, examples, is_new)
