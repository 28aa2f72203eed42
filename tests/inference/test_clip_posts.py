"""A clip through the pipeline, and through the parts that take only stills."""

import pytest

from mner import frame_at
from mner.processing.media.images import ImageError
from support import tiny
from support.boxed import sign
from support.clips import animation, scenery, video

POST = "Ada Quill visits Oslo today"


def test_a_name_that_comes_late_is_sighted_at_its_time(ner):
    (late, box), early = sign("Oslo"), sign("Wait")[0]
    for clip in (animation([early, late], 1500), video([early] * 15 + [late] * 15)):
        [place] = [one for one in ner(POST, image=clip, box_threshold=0.5) if one["word"] == "Oslo"]
        [seen] = [one for one in place["sightings"] if one["box_cue"] == "text"]
        assert (seen["time"], seen["duration"], seen["image_index"]) == (1.5, 1.5, 0)
        assert list(seen["box"].values()) == pytest.approx(box, abs=20)


def test_what_has_no_place_for_a_time_refuses_a_clip_or_says_what_it_took(ner, caplog):
    clip = animation([scenery(0), scenery(1)])
    for call in (lambda image: ner.ground(image, "a sign"), lambda image: ner.processor(POST, images=image)):
        with pytest.raises(ImageError, match="give it to the pipeline"):
            call(clip)
        assert call(frame_at(clip, 2))
    assert ner.engine.eyes.prepare({"bytes": clip, "path": None}).picture.tobytes() == frame_at(clip, 0).tobytes()
    assert "only its first frame" in caplog.text


def test_a_fusion_model_reads_with_the_first_frame_and_boxes_in_all():
    ner, clip = tiny.pipeline(grounder_kind="owlvit", fusion=True), animation(list(map(scenery, range(6))), 1000)
    posts = [POST, {"text": POST, "image": clip}, {"text": POST, "image": frame_at(clip, 0)}]
    alone, moving, still = ner(posts, threshold=0, box_threshold=0)
    scores = [[one["score"] for one in found] for found in (alone, moving, still)]
    assert scores[0] != scores[1] == pytest.approx(scores[2], abs=1e-5)
    assert {seen["time"] for one in moving for seen in one["sightings"]} == set(range(6))
