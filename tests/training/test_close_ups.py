import random

import pytest

from mner.linking.subjects import unmentioned
from mner.processing.entities import Box
from mner.training.linker.lessons import Question, _close_ups, _within

SIZE = (600, 400)


def close_ups(box, cue="logo", seed=0):
    own = [Question(unmentioned("Korvela", "organization"), [Box(*box)], cue)]
    return list(_close_ups(SIZE, own, random.Random(seed)))


@pytest.mark.parametrize("box", [(0, 0, 80, 60), (300, 150, 380, 230), (520, 340, 600, 400)])
def test_a_logo_is_whole_in_its_close_ups_and_fills_the_second(box):
    for seed in range(20):
        near, filled = close_ups(box, seed=seed)
        for part, _ in (near, filled):
            assert part.share_inside(Box(0, 0, *SIZE)) == Box(*box).share_inside(part) == pytest.approx(1)
        assert _within(*filled).boxes[0].area > 0.39


def test_a_tiny_logo_has_no_close_up_and_a_written_name_fills_none():
    assert close_ups((10, 10, 25, 25)) == []
    assert len(close_ups((10, 10, 110, 60), cue="text")) == 1
