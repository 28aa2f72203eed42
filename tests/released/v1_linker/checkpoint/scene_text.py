"""Reads the words that are written in a picture, with RapidOCR."""

import importlib
import logging
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image

logger = logging.getLogger(__name__)
MODELS_VARIABLE = "MNER_OCR_MODELS"
MIN_SIDE, MAX_SIDE = 384, 1600  # a small picture is enlarged, and a large one is read at up to this size
MAX_ENLARGEMENT = 2
MIN_PIXELS_ACROSS = 16
SETTINGS = {
    "Global.log_level": "error",
    "Global.use_cls": False,
    "Global.return_word_box": True,
    "Det.limit_side_len": 32,
    # By default each line is padded to 320 pixels and to the longest of its batch, which triples the time.
    "Rec.rec_img_shape": [3, 48, 96],
    "Rec.rec_batch_num": 1,
    "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
}


class WrittenWord(NamedTuple):
    text: str
    confidence: float
    line: int
    box: tuple[float, float, float, float]  # fractions of the picture


@cache
def _engine(folder: str | None, threads: int) -> Any:
    try:
        rapidocr = importlib.import_module("rapidocr")
    except ImportError as error:
        logger.warning(f"Names that are written in a picture will not be found ({error}): pip install rapidocr")
        return None
    settings = SETTINGS | {"EngineConfig.onnxruntime.intra_op_num_threads": threads}
    if folder is not None:
        for part, name in (("Det", "det.onnx"), ("Rec", "rec.onnx")):
            if not Path(folder, name).is_file():
                raise FileNotFoundError(f"{MODELS_VARIABLE} names the folder {folder}, which has no {name}")
            settings[f"{part}.model_path"] = str(Path(folder, name))
    return rapidocr.RapidOCR(params=settings)


def read_words(image: Image.Image) -> list[WrittenWord]:
    """Line by line from the top. Without the OCR library, it warns once and reads nothing."""
    engine = _engine(os.environ.get(MODELS_VARIABLE), torch.get_num_threads())
    scale = min(max(1, MIN_SIDE / min(image.size)), MAX_ENLARGEMENT, MAX_SIDE / max(image.size))
    width, height = (round(side * scale) for side in image.size)
    if engine is None or min(width, height) < MIN_PIXELS_ACROSS:
        return []
    found = engine(image.resize((width, height), Image.Resampling.BICUBIC))
    words = []
    for line, line_words in enumerate(found.word_results if found.txts else ()):
        for text, confidence, corners in line_words:
            across, down = zip(*corners, strict=True)
            box = (min(across) / width, min(down) / height, max(across) / width, max(down) / height)
            words.append(WrittenWord(text, float(confidence), line, box))
    return words
