import asyncio
import io
import pickle
import socketserver
import struct
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy
import pandas
import pytest
import torch
from PIL import Image, ImageDraw, ImageFile
from pillow_heif import from_pillow
from transformers.dynamic_module_utils import get_imports

from mner.modeling.grounders.grounder_configs import OneStageGrounderConfig
from mner.processing.media import downloads, images
from mner.processing.media.images import ImageError, load_image
from mner.processing.media.pixels import fit_square
from mner.processing.posts import as_post
from support.corpora import picture
from support.servers import serving


def encoded(image, kind="PNG", **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "PNG"), ("P", "PNG"), ("L", "JPEG"), ("CMYK", "JPEG"), ("RGB", "WEBP"), ("P", "GIF")]
)
def test_modes_and_formats_show_the_same_picture(mode, kind):
    image = load_image(encoded(picture(colour="black").convert(mode), kind)).image
    assert image.mode == "RGB"
    assert max(image.getpixel((20, 20))) < 20 and min(image.getpixel((60, 2))) > 235


def test_transparency_is_white_and_16_bit_grey_is_scaled():
    assert load_image(Image.new("RGBA", (2, 2))).image.getpixel((0, 0)) == (255, 255, 255)
    assert load_image(encoded(Image.new("I;16", (2, 2), 25700))).image.getpixel((0, 0)) == (100, 100, 100)


@pytest.mark.parametrize(
    ("inks", "backdrop"),
    [
        (["white"], 0),
        (["yellow"], 0),
        (["black"], 255),
        (["red"], 255),
        (["red", "white"], 0),
        (["black", "white"], 128),
    ],
    ids=str,
)
@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")])
def test_a_transparent_logo_is_laid_on_a_grey_that_shows_all_of_it(inks, backdrop, mode, kind, monkeypatch):
    monkeypatch.setattr(images, "PIXELS_PER_STRIP", 640)
    logo = Image.new("RGBA", (64, 48))
    for row, ink in enumerate(inks):
        ImageDraw.Draw(logo).rectangle((8, 4 + 24 * row, 56, 16 + 24 * row), fill=ink)
    found = load_image(encoded(logo.convert(mode), kind, lossless=True)).image
    assert {found.getpixel((0, y)) for y in range(48)} == {(backdrop,) * 3}
    assert found.getpixel((20, 10)) == logo.convert(mode).convert("RGB").getpixel((20, 10))


def test_an_alpha_channel_that_hides_nothing_changes_no_pixel():
    noise = Image.fromarray(numpy.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype="u1"))
    assert load_image(encoded(noise.convert("RGBA"))).image.tobytes() == noise.tobytes()


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif", [b"II*\0", b"no TIFF header", b"MM\0*\0\0\0\x08\0\x09\x01"], ids=["cut", "garbled", "short"]
)
def test_damaged_exif_means_no_orientation(kind, exif):
    data = encoded(picture(), kind, exif=b"Exif\0\0" + exif, dpi=(72, 72))
    expected = load_image(encoded(picture(), kind))
    assert load_image(data) == load_image(Image.open(io.BytesIO(data))) == expected


@pytest.mark.parametrize("error", [struct.error("bad header"), IndexError(), MemoryError()], ids=repr)
def test_whatever_pillow_raises_is_an_image_error(error, monkeypatch):
    def load(_):
        raise error

    data = encoded(picture())
    monkeypatch.setattr(ImageFile.ImageFile, "load", load)
    with pytest.raises(ImageError, match=f"given as bytes: {str(error) or type(error).__name__}$"):
        load_image(data)


def heic(image, **options):
    from_pillow(image).save(data := io.BytesIO(), quality=95, **options)
    return data.getvalue()


def test_a_heic_photo_is_turned_once():
    turned = picture()
    turned.getexif()[0x0112] = 6
    found = load_image(heic(picture(), exif=turned.getexif().tobytes()))
    difference = numpy.array(found.image, int) - numpy.array(picture().rotate(-90, expand=True))
    assert found.size == (48, 64) and numpy.abs(difference).mean() < 8


def test_a_heic_photo_that_cannot_be_read_names_the_cause(monkeypatch):
    data = heic(picture())
    with pytest.raises(ImageError, match="given as bytes: .+"):
        load_image(data[:-40])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match="pip install pillow-heif"):
        load_image(data)


def test_a_checkpoint_loads_without_the_heic_plug_in():
    assert "pillow_heif" not in get_imports(images.__file__)


def test_an_animation_gives_its_first_frame():
    data = encoded(picture(), "GIF", save_all=True, append_images=[picture(colour="blue")])
    assert load_image(data).image.getpixel((20, 20)) == (255, 0, 0)


def test_a_large_jpeg_is_decoded_small_and_keeps_its_shown_size():
    exif = Image.Exif()
    exif[0x0112] = 6
    found = load_image(encoded(Image.new("RGB", (800, 600)), "JPEG", exif=exif), min_side=30)
    assert (found.size, found.image.size) == ((600, 800), (75, 100))


def test_letterboxed_boxes_return_to_their_pixels():
    _, frame = fit_square(load_image(picture()), OneStageGrounderConfig())
    box = torch.tensor([8.0, 8, 40, 36])
    assert frame.to_square(box).tolist() == [0.125, 0.25, 0.625, 0.6875]
    assert frame.to_picture(frame.to_square(box)).tolist() == box.tolist()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.jpg", "'absent.jpg': No such file"),
        (b"<html>", "none of JPEG"),
        (encoded(picture(), "JPEG")[:-200], "truncated"),
        (3, "accepted: a path"),
    ],
    ids=["missing", "not an image", "cut short", "a number"],
)
def test_bad_images_name_the_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        load_image(source)


def test_too_many_pixels_are_refused_before_decoding():
    with pytest.raises(ImageError, match="9000 x 9000 pixels, and the limit"):
        load_image(encoded(Image.new("1", (9000, 9000)))[:200])


def test_urls_have_a_size_cap_and_a_timeout(monkeypatch):
    def reply(method, path, body):
        time.sleep(0.5 * (path == "/slow"))
        return (404, {}, b"") if path == "/gone" else (200, {}, b"x" * 2000 * (path == "/large"))

    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 1000)
    with serving(reply) as address:
        for path, cause in {"/large": "limit of 1,000 bytes", "/gone": "404", "/slow": "timed out"}.items():
            monkeypatch.setattr(downloads, "DOWNLOAD_SECONDS", 0.1 if path == "/slow" else 15)
            with pytest.raises(ImageError, match=cause):
                load_image(address + path)


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "WEBP"])
@pytest.mark.parametrize("opened", [False, True])
def test_a_turned_image_is_as_a_viewer_shows_it(kind, opened):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(picture(), kind, exif=exif, lossless=True)
    source, upright = Image.open(io.BytesIO(data)) if opened else data, picture().rotate(-90, expand=True)
    for found in (load_image(source), load_image(source)):
        assert (found.size, found.image.tobytes()) == ((48, 64), upright.tobytes())


@pytest.mark.parametrize(("dtype", "white"), [("f4", 1), ("f4", 255), ("f4", 9000), ("i4", 65535), ("i4", 255 << 23)])
def test_32_bit_grey_is_as_its_8_bit_copy(dtype, white):
    grey = numpy.array(picture().convert("L"))
    found = load_image(encoded(Image.fromarray((grey / 255 * white).astype(dtype)), "TIFF")).image
    assert numpy.abs(numpy.array(found)[..., 0] - grey.astype(int)).max() <= 1


def test_32_bit_values_below_zero_get_a_message():
    with pytest.raises(ImageError, match="run from -2.0 to -2.0; save it with 8"):
        load_image(Image.new("F", (2, 2), -2))


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_reducing_by_strips_leaves_no_seam(mode, monkeypatch):
    monkeypatch.setattr(images, "PIXELS_PER_STRIP", 700)
    found = load_image(encoded(picture(size=(65, 50)).convert(mode)), min_side=8)
    assert (found.size, found.image.tobytes()) == ((65, 50), picture(size=(65, 50)).reduce(3).tobytes())


@pytest.fixture
def decoding(monkeypatch):
    """How many threads were decoding, each time that one began."""
    active, counts, load = [], [], ImageFile.ImageFile.load

    def slow_load(image):
        if not image.tile:
            return load(image)
        active.append(image)
        counts.append(len(active))
        time.sleep(0.02)
        try:
            return load(image)
        finally:
            active.pop()

    monkeypatch.setattr(ImageFile.ImageFile, "load", slow_load)
    return counts


def test_threads_share_one_pixel_budget(decoding, monkeypatch):
    monkeypatch.setattr(images, "PIXELS_DECODED_AT_ONCE", 2 * 64 * 48)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(load_image, [encoded(picture())] * 8))
    assert len(decoding) == 8 and max(decoding) <= 2


def test_threads_may_share_a_lazily_opened_image(decoding):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(load_image, [Image.open(io.BytesIO(encoded(picture())))] * 4))
    assert (decoding, {one.image.tobytes() for one in found}) == ([1], {picture().tobytes()})


def test_a_pillow_without_avif(monkeypatch):
    Image.init()
    monkeypatch.delitem(Image.OPEN, "AVIF", raising=False)
    with pytest.raises(ImageError, match="BMP, TIFF, HEIC or a video$"):
        load_image(b"<html>")


@contextmanager
def speaking(answer):
    """`answer(request)` yields the raw bytes of the reply. Yields the server's address."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                for part in answer(self.request.recv(4096).decode()):
                    self.request.sendall(part)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_urls_as_people_paste_them_are_fetched_even_in_a_notebook():
    def answer(request):
        welcome = request.startswith("GET /in%20Z%C3%BCrich.png ") and "python" not in request.lower()
        yield b"HTTP/1.0 200 OK\r\n\r\n" + encoded(picture()) if welcome else b"HTTP/1.0 403 No\r\n\r\n"

    async def cell(url):
        return load_image(url)

    with speaking(answer) as address, ThreadPoolExecutor(1) as pool:
        assert pool.submit(asyncio.run, cell(f"{address}/in Zürich.png")).result().size == (64, 48)


def test_the_deadline_and_the_cap_hold_over_redirects(monkeypatch):
    def answer(request):
        path = request.split()[1]
        if path == "/drip":
            yield b"HTTP/1.0 200 OK\r\n"
            while not time.sleep(0.02):
                yield b"X: y\r\n"
        time.sleep(0.1 * (path == "/slow"))
        target = {"/slow": b"/slow", "/loop": b"/loop", "/away": b"/endless"}.get(path)
        yield b"HTTP/1.0 302 Found\r\nLocation: %s\r\n\r\n" % target if target else b"HTTP/1.0 200 OK\r\n\r\n"
        while True:
            yield b"x" * 4096

    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 1000)
    causes = {"/slow": "timed out", "/drip": "timed out", "/away": "limit of 1,000 bytes", "/loop": "redirects more"}
    with speaking(answer) as address:
        for path, cause in causes.items():
            monkeypatch.setattr(downloads, "DOWNLOAD_SECONDS", 0.3 if cause == "timed out" else 15)
            with pytest.raises(ImageError, match=cause):
                load_image(address + path)


def test_a_public_url_keeps_its_guard_in_another_process():
    asked = []
    with serving(lambda _, path, __: asked.append(path) or (200, {}, encoded(picture()))) as address:
        guarded = pickle.loads(pickle.dumps(downloads.PublicUrl(f"{address}/guarded")))
        with pytest.raises(ImageError, match="/guarded': 127.0.0.1 is not a public address"):
            load_image(guarded)
        assert (load_image(f"{address}/plain").size, asked) == ((64, 48), ["/plain"])


def test_a_data_frames_empty_cells_are_no_image():
    cells = [float("nan"), pandas.NA, "", [], "a.png", numpy.array(["", "b.png", None])]
    frame = pandas.DataFrame({"text": "Bo", "image": pandas.Series(cells, dtype=object)})
    found = [as_post(row).image for row in frame.to_dict("records")]
    assert found == [None, None, None, None, "a.png", [None, "b.png"]]
