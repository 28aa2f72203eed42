import pytest
import torch
from torchvision.ops import box_iou
from transformers import AutoModel

from mner.modeling.grounders.grounder_base import top_regions
from mner.modeling.grounders.grounder_one_stage import candidate_table
from support import tiny

KINDS = ["owlvit", "one-stage"]
GOLD = torch.tensor([[[0.1, 0.1, 0.5, 0.6]], [[0.5, 0.3, 0.95, 0.9]]])


def inputs():
    torch.manual_seed(0)
    phrases = tiny.tokenizer()(["person", "town"], return_tensors="pt", return_token_type_ids=False)
    return {**phrases, "pixel_values": torch.randn(2, 3, 64, 64), "image_index": torch.tensor([0, 1])}


@pytest.mark.parametrize("kind", KINDS)
def test_learns_boxes_and_keeps_them_when_saved(kind, tmp_path):
    batch, grounder = inputs(), tiny.grounder(kind)
    optimizer = torch.optim.Adam(grounder.parameters(), lr=3e-3)
    for step in range(160):
        grounder.train(step < 40)  # two images are too few for batch statistics to carry over
        grounder(**batch, gold_boxes=GOLD, gold_mask=torch.ones(2, 1, dtype=torch.bool)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    grounder.eval().save_pretrained(tmp_path)
    found = AutoModel.from_pretrained(tmp_path)(**batch)
    torch.testing.assert_close(found.boxes, grounder(**batch).boxes)
    best = top_regions(found.boxes, found.scores, 1, 0.5).boxes[:, 0]
    assert (box_iou(best, GOLD[:, 0]).diag() > 0.7).all()


@pytest.mark.parametrize(
    "settings", [{"kind": "owlvit"}, {"kind": "one-stage"}, {"kind": "one-stage", "crop_backbone": "test_resnet"}]
)
@torch.no_grad()
def test_region_features_have_the_stated_size(settings):
    batch, grounder = inputs(), tiny.grounder(**settings)
    pixels = batch["pixel_values"][:1]
    found = grounder(**batch | {"pixel_values": pixels, "image_index": torch.tensor([0, 0])})
    regions = top_regions(found.boxes, found.scores, 3, 0.5)
    assert grounder.region_features(pixels, grounder.encode_images(pixels), regions).shape == (
        2,
        3,
        grounder.region_size,
    )


def test_the_published_size_has_4032_candidates():
    assert len(candidate_table([8, 16, 32], torch.device("cpu"))) == 4032


def test_duplicates_are_suppressed_and_missing_regions_masked():
    boxes = torch.tensor([[[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.52], [0.6, 0.6, 1, 1]]])
    scores = torch.tensor([[0.5, 0.9, 0.2]])
    found = top_regions(boxes, scores, 3, 0.5)
    assert (found.candidates[0, :2].tolist(), found.mask.tolist()) == ([1, 2], [[True, True, False]])
    assert top_regions(boxes, scores, 3, 1.0).candidates.tolist() == [[1, 0, 2]]
