from mner.benchmarks import video
from mner.processing.media.frame_choice import choose_frames
from mner.processing.media.images import open_media
from support.clips import SIZE, scenery


def test_the_long_slideshow_repeats_the_short_one(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "SCREEN", SIZE)
    video.write_slideshow(tmp_path / "short.mp4", [scenery(0), scenery(1)])
    video.write_repeated(tmp_path / "long.mp4", tmp_path / "short.mp4", 3)
    assert choose_frames(open_media(tmp_path / "long.mp4")) == [(at, at + 3000) for at in range(0, 18_000, 3000)]


def test_a_name_is_on_time_only_on_its_own_slide():
    stills = [[{"word": "Oslo"}, {"word": "Acme"}], [{"word": "Oslo"}, {"word": "Quito"}]]
    shown = [
        {"word": word, "sightings": [{"time": time}]} for word, time in {"OSLO": 3, "Acme": 2.9, "Bolt": 0}.items()
    ]
    assert list(video.agreement(stills, shown).values()) == [4, 0.75, 0.5, 1]
