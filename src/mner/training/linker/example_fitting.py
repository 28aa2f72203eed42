"""Fits a linker's `ExampleMatcher`: a logo that several posts show is sought in one by its crops from the others."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...evaluation.grounded_metrics import MIN_IOU
from ...linking.cue_linker import CueLinker
from ...linking.cues.cue_examples import as_logos, example_regions
from ...processing.entities import WHOLE, Box
from ...processing.media.pixels import crop_pixels
from ...processing.names import name_key, same_name
from .lessons import Lesson, Question

MOST_OF_A_BRAND, MOST_WITHOUT = 24, 60  # pictures; each costs several crops
MIN_EXAMPLE_SIDE = 32  # pixels; no user gives a smaller one
EXAMPLE_COUNTS, OTHER_BRANDS = (1, 3), 12
PRIOR_ODDS = 0.1  # that a picture shows a given entry
PENALTY = 1e-5


class _Picture(NamedTuple):
    number: int
    boxes: list[Box]
    crops: Tensor
    as_logos: Tensor
    logos: dict[str, list[Box]]  # by brand
    names: list[str]


def _logos(questions: Sequence[Question]) -> dict[str, list[Box]]:
    return {name_key(one.subject.name): one.boxes for one in questions if one.cue == "logo" and one.boxes}


@torch.enable_grad()
def _fit(layer: nn.Linear, evidence: Tensor, answers: Tensor, weights: Tensor) -> None:
    evidence, answers, weights = (part.to(layer.weight) for part in (evidence, answers, weights / weights.sum()))
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = F.binary_cross_entropy_with_logits(layer(evidence)[:, 0], answers, weights, reduction="sum")
        (total := total + PENALTY * layer.weight.square().sum()).backward()
        return total

    optimizer.step(loss)


class ExamplePairs:
    def __init__(self, finder: CueLinker, asked: Sequence[list[Question]], chance: random.Random) -> None:
        self.finder, self.chance, self.taken = finder, chance, Counter[str]()
        self.repeated = {name for name, count in Counter(n for own in asked for n in _logos(own)).items() if count > 1}
        self.pictures: list[_Picture] = []
        self.examples: dict[str, list[tuple[int, Tensor]]] = {}

    def _add_example(self, lesson: Lesson, brand: str, box: Box) -> None:
        picture, eyes = lesson.shown.prepared.picture, self.finder.perceiver
        part = picture.crop(box.scaled(*picture.size))
        if (
            max(part.size) >= MIN_EXAMPLE_SIDE
            and min(part.size)
            and not any(map(box.shared_area, lesson.shown.scene.faces))
        ):
            vector = eyes.encoders.crops(crop_pixels(part, WHOLE, self.finder.linker.config.crop_size, ())[None])[0]
            self.examples.setdefault(brand, []).append((lesson.number, vector.float().cpu()))

    def add(self, lesson: Lesson) -> None:
        logos = {name: boxes for name, boxes in _logos(lesson.questions).items() if name in self.repeated}
        kinds, most = (list(logos), MOST_OF_A_BRAND) if logos else ([""], MOST_WITHOUT)
        if lesson.close_up or not self.repeated or all(self.taken[kind] >= most for kind in kinds):
            return
        self.taken.update(kinds)
        for brand, boxes in logos.items():
            self._add_example(lesson, brand, max(boxes, key=lambda box: box.area))
        if regions := example_regions(shown := lesson.shown):
            self.finder.perceiver.look_closer([(shown, box) for box in regions])
            crops, names = (
                torch.stack([shown.crops[box] for box in regions]),
                [q.subject.name for q in lesson.questions],
            )
            boxes = [box for box, _ in regions.values()]
            self.pictures.append(_Picture(lesson.number, boxes, crops, as_logos(shown, regions), logos, names))

    def _trials(self, picture: _Picture) -> Iterator[tuple[Tensor, list[bool] | None]]:
        """The evidence for a brand, and whether each region is its box; None if the picture does not show it."""
        assert (matcher := self.finder.linker.examples) is not None
        drawn = self.chance.sample(list(self.examples), min(OTHER_BRANDS, len(self.examples)))
        absent = [brand for brand in drawn if not any(same_name(brand, name) for name in picture.names)]
        for brand in dict.fromkeys([*picture.logos, *absent]):
            others = [vector for number, vector in self.examples.get(brand, ()) if number != picture.number]
            for count in EXAMPLE_COUNTS if others else ():
                examples = matcher.joined(torch.stack(self.chance.sample(others, min(count, len(others)))))
                gold = picture.logos.get(brand)
                fits = [max(map(box.overlap, gold)) > MIN_IOU for box in picture.boxes] if gold else None
                yield matcher.evidence(picture.crops, examples, picture.as_logos), fits

    def fit(self) -> None:
        """A corpus that repeats no logo leaves the linker without a matcher."""
        linker = self.finder.linker
        if linker.examples is not None and self.pictures:
            linker.examples.usual.weight.copy_(torch.cat([one.crops for one in self.pictures]).mean(0))
        trials = [trial for picture in self.pictures for trial in self._trials(picture)]
        # Where no region fits, the logo is too small to be found, and its picture says nothing of likeness.
        shown = [(evidence, torch.tensor(fits)) for evidence, fits in trials if fits and any(fits)]
        absent = [evidence for evidence, fits in trials if fits is None]
        if linker.examples is None or not (shown and absent):
            linker.examples, linker.config.matches_examples = None, False
            return
        evidence, fits = map(torch.cat, zip(*shown, strict=True))
        _fit(linker.examples.fits, evidence, fits, torch.ones(len(fits)))
        nearest = torch.stack([own[:, :1].amax(0) for own in [*(own for own, _ in shown), *absent]])
        answers = torch.arange(len(nearest)) < len(shown)
        _fit(linker.examples.shown, nearest, answers, torch.where(answers, PRIOR_ODDS / len(shown), 1 / len(absent)))
