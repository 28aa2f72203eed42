"""Generated videos and animations."""

import io

import av
import numpy
from PIL import Image, ImageDraw, ImageFont

SIZE = (320, 160)


def video(images, rate=10, kind="mp4", codec="libx264", pixels="yuv420p", options=None, adjust=lambda stream: None):
    encoded = io.BytesIO()
    with av.open(encoded, "w", kind, options=options) as container:
        stream = container.add_stream(codec, rate, {"preset": "ultrafast", "bf": "2"} if codec == "libx264" else None)
        (stream.width, stream.height), stream.pix_fmt = images[0].size, pixels
        adjust(stream)
        for image in images:
            layout = "rgba" if image.mode == "RGBA" else "rgb24"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(numpy.asarray(image), layout)))
        container.mux(stream.encode())
    return encoded.getvalue()


def animation(images, milliseconds=1500, kind="GIF", **options):
    encoded = io.BytesIO()
    images[0].save(encoded, kind, save_all=True, append_images=images[1:], duration=milliseconds, **options)
    return encoded.getvalue()


def scenery(seed, size=SIZE):
    """Soft patches of colour, which stand in for a photo."""
    patches = numpy.random.default_rng(seed).integers(0, 256, (9, 16, 3), numpy.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC)


def captioned(image, text, at=(20, 120), height=22, colour="white", outline="black"):
    image = image.copy()
    ImageDraw.Draw(image).text(at, text, colour, ImageFont.load_default(height), stroke_width=1, stroke_fill=outline)
    return image
