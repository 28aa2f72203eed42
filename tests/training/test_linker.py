import json

import pytest
import torch
from torchvision.ops import box_iou

import mner
from mner.evaluation.box_metrics import box_scores
from mner.evaluation.grounded_metrics import hits
from mner.inference.installed_pipeline import load_pipeline
from mner.modeling.linker.linker_config import LinkerConfig
from mner.training.linker.tuner_fitting import BoxedRegions, fit_tuner
from mner_command import main
from support import tiny
from support.boxed import sign, write_boxed_posts


@pytest.mark.slow
def test_a_linker_learns_written_names_and_score_reports_its_boxes(checkpoint, parts, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("mner.training.linker.linker_fitting.PENALTY", 0.01)
    data = {"data_dir": write_boxed_posts(tmp_path / "posts"), "cache_dir": tmp_path / "cache"}
    new = {"init_from": checkpoint, "linker": "new", "matcher": parts["matcher"], "box_threshold": 0.5}
    mner.train("own-boxes", output_dir=tmp_path / "first", **data | new)
    mner.train("own-data", init_from=tmp_path / "first", output_dir=tmp_path / "second", max_steps=1, **data)
    first, second = (load_pipeline(str(tmp_path / name)) for name in ("first", "second"))
    assert not torch.equal(first.model.linker.scorer.hidden.weight, second.model.linker.scorer.hidden.weight)

    (image, box), given = sign("Nairobi"), [{"start": 0, "end": 7, "entity_group": "LOC"}]
    [seen], [unseen] = second.link("Nairobi", given, image), second.link("Caracas", given, image)
    assert hits(seen["box"], [box]) and seen["box_cue"] == "text" and unseen["box"] is None
    capsys.readouterr()
    flags = ["--model", tmp_path / "first", "--data_dir", data["data_dir"], "--split", "dev", "--json", "--candidates"]
    assert main(["score", *map(str, flags)]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["boxes"]["by_type"]["LOC"]["f1"] == scores["candidates"]["(all)"]["reached"] == 100


def test_the_tuner_learns_which_region_is_named_and_how_far_it_reaches():
    def picture(number):
        features, corners = torch.randn(9, 8) / 4, 0.1 + 0.6 * torch.rand(9, 2)
        features[number % 9, 0] = 3
        gold = torch.cat([corners - 0.03, corners + 0.23], 1)[number % 9, None]
        return BoxedRegions(
            features, torch.cat([corners, corners + 0.2], 1), torch.full((9, 6), -4.0), gold, torch.tensor([1])
        )

    torch.manual_seed(0)
    tuner, new = fit_tuner(list(map(picture, range(800))), LinkerConfig(region_size=8, tuner_size=64)), picture(4)
    logits, boxes = tuner(*new[:3])
    assert logits[1].argmax() == 4 and box_iou(boxes[1, 4, None], new.gold) > 0.8 > box_iou(
        new.boxes[4, None], new.gold
    )


def test_the_builtin_grounder_comes_with_its_linker(quick, tmp_path, monkeypatch):
    monkeypatch.setattr("mner.training.grounders.loading.builtin_grounder", lambda: (tiny.grounder(), tiny.tokenizer()))
    linker = tiny.linker_with(tiny.CUE_WEIGHTS), tiny.tokenizer()
    monkeypatch.setattr("mner.training.linker.linker_loading.builtin_linker", lambda: linker)
    mner.train("twitter2017", output_dir=tmp_path / "run", max_steps=1, **quick | {"grounder": "builtin"})
    config = load_pipeline(str(tmp_path / "run")).model.config
    assert (config.linker_config.features, config.box_threshold) == (list(tiny.CUE_WEIGHTS), 0.3)


def test_box_scores_follow_their_definition():
    def gold(start, visible):
        boxes = [[0, 0, 10, 10]] if visible else []
        return {"start": start, "end": start + 2, "type": "ORG", "boxes": boxes, "visible": visible, "cue": "logo"}

    def found(start, size):
        box = {"xmin": 0, "ymin": 0, "xmax": size, "ymax": 10}
        return {"start": start, "end": start + 3, "type": "LOC", "box": box, "box_score": 0.8, "box_cue": "text"}

    row = {
        "group": "news",
        "entities": [gold(0, True), gold(10, True), gold(20, True), gold(30, None), gold(40, False)],
    }
    # Right on an overlapping span; a poor box; on an entity that cannot be told; on one not shown; on no entity.
    scores = box_scores([row], [[found(1, 9), found(10, 5), found(30, 10), found(40, 10), found(50, 10)]])
    assert (scores["precision"], scores["recall"]) == pytest.approx((25, 100 / 3))
    assert scores["by_cue"]["text"]["precision"] == scores["by_score"]["0.7 or more"]["right"] == 25
    assert scores["by_cue"]["logo"]["recall"] == scores["by_group"]["news"]["recall"] == scores["recall"]
