"""Reads the words that are written in a picture, with RapidOCR."""

import importlib
import logging
import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import regex
import torch
from PIL import Image

from ..processing.entities import Box
from ..processing.media.pixels import MAX_SIDE

logger = logging.getLogger(__name__)
MODELS_VARIABLE = "MNER_OCR_MODELS"
MIN_SIDE = 384  # a smaller picture is enlarged
MAX_ENLARGEMENT = 2
MIN_PIXELS_ACROSS = 16
SETTINGS = {
    "Global.log_level": "error",
    "Global.use_cls": False,
    # The library's own words fall apart into letters beside a Chinese character, and take other letters' confidence.
    "Global.return_word_box": True,
    "Global.return_single_char_box": True,
    "Det.limit_side_len": 32,
    # By default each line is padded to 320 pixels and to the longest of its batch, which triples the time.
    "Rec.rec_img_shape": [3, 48, 96],
    "Rec.rec_batch_num": 1,
    "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
}
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")


class WrittenWord(NamedTuple):
    text: str
    confidence: float  # its line's
    line: int
    box: Box


def _own_models(folder: Path) -> dict[str, str]:
    paths = {"Det.model_path": folder / "det.onnx", "Rec.model_path": folder / "rec.onnx"}
    if missing := [path.name for path in paths.values() if not path.is_file()]:
        raise FileNotFoundError(f"{MODELS_VARIABLE} names the folder {folder}, which has no {missing[0]}")
    session = importlib.import_module("onnxruntime").InferenceSession(paths["Rec.model_path"])
    if "character" not in session.get_modelmeta().custom_metadata_map:
        if len(found := list(folder.glob("*.txt"))) != 1:
            raise FileNotFoundError(f"{folder / 'rec.onnx'} holds no dictionary; put it beside it as the one .txt file")
        paths["Rec.rec_keys_path"] = found[0]
    return {name: str(path) for name, path in paths.items()}


@cache
def _library(folder: str | None, threads: int) -> Any:
    try:
        rapidocr, _ = map(importlib.import_module, ("rapidocr", "onnxruntime"))
    except ImportError as error:
        logger.warning(f"Names written in a picture will not be found ({error}): pip install rapidocr onnxruntime")
        return None
    settings = SETTINGS | {"EngineConfig.onnxruntime.intra_op_num_threads": threads}
    return rapidocr.RapidOCR(params=settings | (_own_models(Path(folder)) if folder else {}))


def _words_of(text: str, characters: Sequence[Any]) -> Iterator[tuple[str, Box]]:
    """A line's words, by its spaces; in a script without spaces, its characters. `characters` leave spaces out."""
    pending = iter(characters)
    for word in _WORD.findall(text):
        if corners := [point for *_, outline in islice(pending, len(word)) for point in outline]:
            across, down = zip(*corners, strict=True)
            yield word, Box(min(across), min(down), max(across), max(down))


def read_words(image: Image.Image) -> list[WrittenWord]:
    """Line by line from the top. Without the OCR library, it warns once and reads nothing."""
    library = _library(os.environ.get(MODELS_VARIABLE), torch.get_num_threads())
    scale = min(max(1, MIN_SIDE / min(image.size)), MAX_ENLARGEMENT, MAX_SIDE / max(image.size))
    width, height = (round(side * scale) for side in image.size)
    if library is None or min(width, height) < MIN_PIXELS_ACROSS:
        return []
    found = library(image.resize((width, height), Image.Resampling.BICUBIC))
    lines = zip(found.txts, found.scores, found.word_results, strict=True) if getattr(found, "txts", None) else ()
    return [
        WrittenWord(word, float(confidence), line, box.scaled(1 / width, 1 / height))
        for line, (text, confidence, characters) in enumerate(lines)
        for word, box in _words_of(text, characters)
    ]
