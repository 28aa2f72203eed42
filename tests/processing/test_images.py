import io
import time

import pytest
import torch
from PIL import Image

from mner.modeling.grounders.grounder_configs import OneStageGrounderConfig
from mner.processing import images
from mner.processing.boxes.pixels import fit_square
from mner.processing.images import ImageError, load_image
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


def test_an_animation_gives_its_first_frame():
    data = encoded(picture(), "GIF", save_all=True, append_images=[picture(colour="blue")])
    assert load_image(data).image.getpixel((20, 20)) == (255, 0, 0)


def test_a_large_jpeg_is_decoded_small_and_keeps_its_shown_size():
    exif = Image.Exif()
    exif[0x0112] = 6
    found = load_image(encoded(Image.new("RGB", (8000, 6000)), "JPEG", exif=exif), min_side=300)
    assert (found.size, found.image.size) == ((6000, 8000), (750, 1000))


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
            monkeypatch.setattr(images, "URL_TIMEOUT_SECONDS", 0.1 if path == "/slow" else 15)
            with pytest.raises(ImageError, match=cause):
                load_image(address + path)
