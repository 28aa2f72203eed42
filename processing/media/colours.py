"""Brings deep and transparent images to the plain colours that a viewer shows."""

import math

import numpy
from PIL import Image

SAMPLE_SIDE = 512  # pixels
LEAST_CONTRAST, MOST_HIDDEN = 48, 0.02  # of a transparent image: grey levels; the share of its ink
_USUAL_WHITES = (1, 255, 65535, 2**31 - 1)


def white_of(image: Image.Image) -> float | None:
    """The value of white in grey of over 8 bits, which a plain conversion would clip. 32-bit files do not state it."""
    if image.mode not in ("I", "F"):
        return 65535 if image.mode.startswith("I;16") else None
    low, high = image.getextrema()
    if not 0 <= low <= high < math.inf:  # type: ignore[operator]
        raise ValueError(f"its 32-bit values run from {low} to {high}; save it with 8 or 16 bits a channel")
    return next((white for white in _USUAL_WHITES if white / 4 < high <= white), high or 1)  # type: ignore


def in_8_bits(image: Image.Image, white: float | None) -> Image.Image:
    if white is None:
        return image
    wide = image if image.mode == "F" else image.convert("I").convert("F")
    return wide.point(lambda value: value * (255 / white) + 0.5).convert("L")


def backdrop_of(image: Image.Image, white: float | None) -> int:
    """The grey to lay a transparent image on: white if that shows it all, or else the one that hides least."""
    sample = image.resize((min(image.width, SAMPLE_SIDE), min(image.height, SAMPLE_SIDE)), Image.Resampling.NEAREST)
    greys, alphas = numpy.asarray(in_8_bits(sample, white).convert("RGBA").convert("LA")).reshape(-1, 2).T
    ink = numpy.bincount(greys, alphas, 256)
    hidden = {grey: ink[max(grey - LEAST_CONTRAST, 0) : grey + LEAST_CONTRAST].sum() for grey in (255, 0, 128)}
    return 255 if hidden[255] <= MOST_HIDDEN * ink.sum() else min(hidden, key=hidden.__getitem__)


def to_rgb(image: Image.Image, backdrop: int | None) -> Image.Image:
    if backdrop is not None:
        image = Image.alpha_composite(Image.new("RGBA", image.size, (backdrop,) * 3), image.convert("RGBA"))
    return image.convert("RGB")
