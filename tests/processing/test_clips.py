"""Videos and animations: which frames are chosen, how they are shown, and what is refused."""

import base64
import io
import struct
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache, partial

import av
import numpy
import pytest
from PIL import Image, ImageDraw

from mner import frame_at
from mner.modeling.grounders.grounder_configs import OneStageGrounderConfig
from mner.processing.media import animations, clips, frame_choice, images, videos
from mner.processing.media.images import ImageError, load_image, measure
from mner.processing.media.pixels import prepare_image
from mner.processing.media.post_pictures import pictures_of, raise_for_post
from mner.processing.posts import Post
from support.clips import SIZE, animation, captioned, scenery, video
from support.servers import serving

prepare = partial(prepare_image, config=OneStageGrounderConfig(image_size=64), reads_text=True)
SLIDES = [scenery(seed) for seed in range(3)]
EACH_SECOND = [(0, 1), (1, 1), (2, 1)]
KINDS = [("mp4", "libx264"), ("webm", "libvpx"), ("avi", "mjpeg"), ("flv", "libx264"), ("mpegts", "libx264")]


@cache
def slideshow(kind="mp4", codec="libx264"):
    options = {"movflags": "frag_keyframe+empty_moov"} if kind == "mov" else None
    pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    return video([slide for slide in SLIDES for _ in range(10)], 10, kind, codec, pixels, options)


def frames_of(source):
    return [own[0] for _, own in pictures_of([Post("", source)], prepare, raise_for_post)]


def looks(source):
    return [(frame.time, frame.duration) for frame in frames_of(source)]


def times(source):
    return [time for time, _ in looks(source)]


def distance(one, other):
    return abs(numpy.asarray(one, int) - numpy.asarray(other, int)).mean()


def with_ball(image, step):
    image = image.copy()
    ImageDraw.Draw(image).circle((20 + step * 5 % 280, 50), 20, "white", "black")
    return image


@pytest.mark.parametrize(("kind", "codec"), KINDS)
def test_each_slide_is_looked_at_once_and_can_be_found_again_by_its_time(kind, codec):
    frames = frames_of(data := slideshow(kind, codec))
    assert [(frame.time, frame.duration) for frame in frames] == EACH_SECOND
    for frame, slide in zip(frames, SLIDES, strict=True):
        assert distance(frame.picture, slide) < 8
        assert frame_at(data, frame.time).tobytes() == frame.picture.tobytes()
        assert distance(frame_at(data, frame.time + 0.99), slide) < 8


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_an_animation_needs_no_extra_and_a_callers_image_stays_as_it_was(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    opened = Image.open(io.BytesIO(data := animation(SLIDES, 1000, kind)))
    opened.seek(1)
    assert looks(data) == looks(opened) == EACH_SECOND
    assert opened.tell() == 1
    assert distance(opened.convert("RGB"), SLIDES[1]) < 12 > distance(frame_at(data, 2.5), SLIDES[2])
    with pytest.raises(ImageError, match=r"it is a video.*\[video\]"):
        looks(b"\0\0\0\x18ftypisom" + bytes(40))


def test_a_clip_comes_in_every_form_under_any_name(tmp_path):
    (path := tmp_path / "photo.jpg").write_bytes(data := slideshow())
    uri, asked = "data:image/png;base64," + base64.b64encode(data).decode(), []
    with serving(lambda *_: asked.append(1) or (200, {}, data)) as address, path.open("rb") as file:
        for source in (path, str(path), {"path": str(path)}, uri, file, address, load_image(address)):
            assert looks(source) == EACH_SECOND
        assert list(ThreadPoolExecutor(3).map(looks, [file] * 3)) == [EACH_SECOND] * 3
    assert len(asked) == 2
    assert looks(load_image(path, time=1)) == [(None, None)]


def test_stills_come_first_and_a_broken_clip_costs_only_itself():
    errors, posts = [], [Post("", [slideshow(), SLIDES[0], slideshow()[:-99], SLIDES[1]]), Post("", SLIDES[2])]
    found = pictures_of(posts, prepare, lambda number, _: errors.append(number))
    assert [(number, {at: one.time for at, one in own.items()}) for number, own in found] == [
        (0, {1: None, 3: None}),
        *((0, {0: time}) for time in range(3)),
        (1, {0: None}),
    ]
    assert errors == [0]


@pytest.mark.parametrize("kind", ["MPO", "TIFF"])
def test_further_pictures_of_a_photo_are_no_frames(kind):
    data = animation([scenery(0), scenery(1)], kind=kind)
    assert measure(data) == measure(Image.open(io.BytesIO(data))) == (SIZE, False)


def test_a_still_gif_keeps_what_its_owner_drew_on_it():
    opened = Image.open(io.BytesIO(animation(SLIDES[:1])))
    opened.thumbnail((32, 32))
    assert (measure(opened), opened.size) == (((32, 16), False), (32, 16))


def test_an_apngs_fallback_picture_is_no_frame():
    assert distance(frame_at(animation(SLIDES, 1000, "PNG", default_image=True), 0), SLIDES[1]) == 0


def test_a_picture_that_stays_is_looked_at_once():
    assert looks(video([SLIDES[0]] * 20, 2)) == [(0, 10)]


@pytest.mark.parametrize("rate", [2, 10])
def test_motion_is_looked_at_every_three_seconds(rate):
    found = looks(video([with_ball(SLIDES[0], step * 10 // rate) for step in range(7 * rate)], rate))
    assert len(found) <= 5
    assert max(duration for _, duration in found) <= 3


def test_a_fade_is_looked_at_when_it_is_over():
    fade = [Image.blend(*SLIDES[:2], step / 15) for step in range(15)]
    first, second = frames_of(video([SLIDES[0]] * 40 + fade + [SLIDES[1]] * 10))
    assert 5.2 <= first.duration == second.time <= 5.6


@pytest.mark.parametrize("moves", [False, True])
def test_a_short_caption_is_looked_at(moves):
    shot = [with_ball(SLIDES[0], step * moves) for step in range(40)]
    shot[12:26] = [captioned(image, "Ada Quill") for image in shot[12:26]]
    assert 1.2 in times(video(shot))


def test_a_short_shot_in_moving_footage_is_looked_at():
    assert {0.6, 1.2} <= set(times(video([with_ball(SLIDES[step // 6], step) for step in range(18)])))


def test_one_small_word_on_a_large_slide_is_a_change_and_a_cursor_is_hardly_one():
    def slide(word):
        return captioned(Image.new("RGB", (1280, 720), "white"), word, (90, 90), 12, "grey", "white")

    assert times(video([slide("Lisbon")] * 2 + [slide("London")] * 2, 1)) == [0, 2]
    assert len(times(video([slide("Lisbon"), slide("Lisbon |")] * 6, 2))) <= 3


def test_every_frame_of_a_very_short_animation_counts():
    cards = [captioned(SLIDES[0], word) for word in ("Oslo", "Lisbon", "Quito")]
    assert looks(animation(cards, 0)) == [(0, 0.1), (0.1, 0.1), (0.2, 0.1)]


@pytest.mark.parametrize(
    ("matrix", "turn"),
    [
        ((0, 1, -1, 0), Image.Transpose.ROTATE_270),
        ((0, -1, 1, 0), Image.Transpose.ROTATE_90),
        ((-1, 0, 0, -1), Image.Transpose.ROTATE_180),
        ((-1, 0, 0, 1), Image.Transpose.FLIP_LEFT_RIGHT),
    ],
)
def test_a_video_is_turned_as_its_header_says(matrix, turn):
    data, (a, b, c, d) = bytearray(slideshow()), (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    assert measure(data) == ((expected := SLIDES[0].transpose(turn)).size, True)
    assert distance(frames_of(data)[0].picture, expected) < 8


def test_pixels_are_made_square():
    data = video(SLIDES, adjust=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(3, 2)))
    assert measure(data).size == frames_of(data)[0].frame.size == (480, 160)


@pytest.mark.parametrize("ink", ["white", "black"])
def test_transparency_is_laid_on_a_colour_that_contrasts(ink):
    cards = [captioned(Image.new("RGBA", SIZE), word, height=36, colour=ink, outline=ink) for word in ("Oslo", "Quito")]
    for data in (animation(cards, 1000, "PNG"), video(cards, 1, "webm", "libvpx-vp9", "yuva420p")):
        greys = [frame.picture.convert("L").getextrema() for frame in frames_of(data)]
        assert [high - low > 120 for low, high in greys] == [True, True]


def test_time_runs_on_where_two_recordings_were_joined():
    assert times(slideshow("mpegts") * 2) == list(range(6))


@pytest.mark.parametrize("share", [0.02, 0.5, 0.98])
@pytest.mark.parametrize(("kind", "codec"), [*KINDS[:-1], ("mov", "libx264"), ("GIF", None), ("PNG", None)])
def test_a_cut_file_is_an_error(kind, codec, share):
    data = slideshow(kind, codec) if codec else animation(SLIDES, kind=kind)
    with pytest.raises(ImageError, match="cannot read the image"):
        looks(data[: int(len(data) * share)])


def test_sound_alone_and_a_time_past_the_end_are_errors():
    with av.open(encoded := io.BytesIO(), "w", "mp4") as container:
        stream, silence = container.add_stream("aac", 8000), av.AudioFrame("fltp", "stereo", 1024)
        silence.rate = 8000
        for plane in silence.planes:
            plane.update(bytes(plane.buffer_size))
        container.mux([*stream.encode(silence), *stream.encode()])
    with pytest.raises(ImageError, match="no video track"):
        looks(encoded)
    with pytest.raises(ImageError, match="no frame at 3.5 s, as it ends at 3 s"):
        frame_at(slideshow(), 3.5)


@pytest.mark.parametrize(
    ("owner", "limit", "value", "message"),
    [
        (clips, "MAX_SECONDS", 2, "longer than the limit"),
        (clips, "MAX_FRAMES", 2, "limit of 2 frames"),
        (clips, "MAX_FRAME_PIXELS", 50_000, "320 x 160 pixels, and the limit is 50,000"),
        (frame_choice, "MAX_LOOKS", 2, "limit of 2 frames to look at"),
    ],
)
def test_a_clip_past_a_limit_is_refused_before_any_frame_is_given(owner, limit, value, message, monkeypatch):
    monkeypatch.setattr(owner, limit, value)
    for data in (slideshow(), slideshow("mpegts"), animation(SLIDES)):
        with pytest.raises(ImageError, match=message):
            next(pictures_of([Post("", data)], prepare, raise_for_post))


def test_videos_and_animations_have_their_own_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(animations, "MAX_ANIMATION_PIXELS", 150_000)
    with pytest.raises(ImageError, match="limit of 2 frames of 320 x 160"):
        looks(animation(SLIDES))
    (path := tmp_path / "a.mp4").write_bytes(slideshow())
    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 1000)
    assert looks(path) == EACH_SECOND
    monkeypatch.setattr(videos, "MAX_VIDEO_BYTES", 2000)
    with pytest.raises(ImageError, match="limit of 2,000 bytes"):
        looks(path)


def test_neither_the_file_nor_its_frames_are_held():
    class Watched(io.BytesIO):
        def read(self, count=-1):
            assert 0 <= count < len(data) / 2
            return super().read(count)

    data, held = video([scenery(seed) for seed in range(30)], 1), weakref.WeakValueDictionary()
    for _, own in pictures_of([Post("", Watched(data))], prepare, raise_for_post):
        held[own[0].time] = own[0]
        assert len(held) == 1
    assert list(held) == [29]


def referring_to(data, name):
    """The same MP4, whose track says that its frames are in the file of that name."""
    path = name.encode()
    alias = bytes(50) + bytes([len(path)]) + path.ljust(63, b"\0") + bytes(16) + struct.pack(">hh16x", 1, 1)
    alias += struct.pack(">hh", 2, len(path)) + path + bytes(len(path) % 2) + struct.pack(">hh", -1, 0)
    entry, start = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias, data.rindex(b"url ") - 4
    changed = bytearray(data[:start] + entry + data[start + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = data.rindex(box) - 4
        struct.pack_into(">I", changed, at, struct.unpack_from(">I", data, at)[0] + len(alias))
    return bytes(changed)


def test_nothing_that_a_file_points_to_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ts").write_bytes(slideshow("mpegts"))
    (tmp_path / "other.mp4").write_bytes(slideshow())
    asked = []
    with serving(lambda *_: asked.append(1) or (200, {}, slideshow("mpegts"))) as address:
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
        pointers = {
            "near.m3u8": playlist.format("other.ts").encode(),
            "far.m3u8": playlist.format(f"{address}/other.ts").encode(),
            "list.mp4": b"ffconcat version 1.0\nfile other.mp4\n",
            "disguised.m3u8": b"#EXTfree\n" + playlist.format(f"{address}/other.ts").encode(),
            "reference.mov": referring_to(slideshow(), "disk:other.mp4"),
        }
        for name, content in pointers.items():
            (tmp_path / name).write_bytes(content)
            with pytest.raises(ImageError, match=name):
                looks(name)
    assert not asked
    for name in ("near.m3u8", "list.mp4", "reference.mov"):  # left to itself, the decoder does follow them
        with av.open(name, options={"enable_drefs": "1"}) as container:
            assert len(list(container.decode(video=0))) == 30
