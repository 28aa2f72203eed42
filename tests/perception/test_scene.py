import pytest
import torch

from mner.perception.scene import Ranking
from mner.processing.entities import Box


def test_the_extent_that_most_regions_agree_on_outvotes_the_best_region():
    piece, whole = Box(0.4, 0.4, 0.5, 0.5), Box(0.2, 0.2, 0.8, 0.8)
    boxes = torch.tensor([piece, whole, whole.grown(0.02), whole.grown(0.04)])
    ranking = Ranking(boxes, torch.tensor([[0.4, 0.2, 0.2, 0.2]]).log(), ["logo"])
    assert ranking.best("logo")[0][0] == pytest.approx(piece)
    assert ranking.votes("logo", whole) == pytest.approx((0.6, 0.6), abs=0.02)
    assert ranking.votes("logo", piece) == pytest.approx((0.4, 0.4), abs=0.02)
