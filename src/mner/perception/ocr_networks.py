"""The PP-OCR networks that RapidOCR's package carries, run by ONNX Runtime. Any number of threads may share them."""

import logging
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy
from PIL import Image

logger = logging.getLogger(__name__)
MODELS_VARIABLE = "MNER_OCR_MODELS"
LINE_HEIGHT, STEP = 48, 8  # the recogniser's, in pixels
PIECE, PIECE_MARGIN = 3200, 160
UPRIGHTNESS_WIDTH = 192


class Letter(NamedTuple):
    text: str
    confidence: float
    across: float  # where it was read, as a fraction of the line's length


def _input(image: Image.Image) -> numpy.ndarray:
    """[1,3,H,W], blue first, from -1 to 1."""
    return numpy.asarray(image).transpose(2, 0, 1)[None, ::-1].astype(numpy.float32, order="C") / 127.5 - 1


def _own_models(folder: Path) -> dict[str, Path]:
    paths = {part: folder / f"{part}.onnx" for part in ("det", "rec")}
    if missing := [path.name for path in paths.values() if not path.is_file()]:
        raise FileNotFoundError(f"{MODELS_VARIABLE} names the folder {folder}, which has no {missing[0]}")
    return paths


def _dictionary_beside(model: Path) -> str:
    if len(found := list(model.parent.glob("*.txt"))) != 1:
        raise FileNotFoundError(f"{model} holds no dictionary; put it beside it as the one .txt file")
    return found[0].read_text(encoding="utf-8-sig")


class Networks:
    def __init__(self, folder: str | None, threads: int) -> None:
        runtime, carried = import_module("onnxruntime"), Path(str(files("rapidocr"))) / "models"
        paths = {part: max(carried.glob(f"*_{part}_*.onnx")) for part in ("det", "rec", "cls")}
        paths |= _own_models(Path(folder)) if folder else {}
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # it is planned for each shape, and hardly a shape comes twice
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.sessions = {
            part: runtime.InferenceSession(path, options, ["CPUExecutionProvider"]) for part, path in paths.items()
        }
        letters = self.sessions["rec"].get_modelmeta().custom_metadata_map.get("character")
        self.alphabet = ["", *(letters or _dictionary_beside(paths["rec"])).removesuffix("\n").split("\n"), " "]

    def _run(self, part: str, pixels: numpy.ndarray) -> numpy.ndarray:
        session = self.sessions[part]
        return session.run(None, {session.get_inputs()[0].name: pixels})[0][0]

    def text_map(self, image: Image.Image) -> numpy.ndarray:
        """[H,W]: the chance that a pixel is in the core of a line. Both sides must be multiples of 32."""
        return self._run("det", _input(image))[0]

    def _likeliest(self, line: Image.Image) -> Iterator[tuple[int, float]]:
        """At each step along the line, a place in the alphabet and its chance. A very long line is read in pieces."""
        for start in range(0, line.width, PIECE):
            left, right = max(start - PIECE_MARGIN, 0), min(start + PIECE + PIECE_MARGIN, line.width)
            chances = self._run("rec", _input(line.crop((left, 0, right, line.height))))
            own = chances[(start - left) // STEP :][: PIECE // STEP]
            yield from zip(own.argmax(axis=1).tolist(), own.max(axis=1).tolist(), strict=True)

    def letters(self, line: Image.Image) -> list[Letter]:
        """A letter may last several steps, and between letters come steps of the empty one."""
        steps, letters, at = list(self._likeliest(line)), [], 0
        for place, run in groupby(steps, itemgetter(0)):
            chances = [chance for _, chance in run]
            if place:
                letters.append(Letter(self.alphabet[place], max(chances), (at + len(chances) / 2) / len(steps)))
            at += len(chances)
        return letters

    def is_upside_down(self, line: Image.Image) -> bool:
        """A guess, at a fraction of the cost of reading the line."""
        pixels = _input(line.crop((0, 0, min(line.width, UPRIGHTNESS_WIDTH), line.height)))
        padded = numpy.pad(pixels, [(0, 0)] * 3 + [(0, UPRIGHTNESS_WIDTH - pixels.shape[3])])
        return bool(self._run("cls", padded)[1] > 0.5)


@cache
def load_networks(folder: str | None, threads: int) -> Networks | None:
    try:
        return Networks(folder, threads)
    except ImportError as error:
        logger.warning(f"Names written in a picture will not be found ({error}): pip install rapidocr onnxruntime")
        return None
