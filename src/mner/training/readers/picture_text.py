"""Training rows from the words in pictures, as the OCR gives them, slips and slogans included."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any
from zlib import crc32

import regex
from tqdm.auto import tqdm

from ...data.corpora.rows import Row, text_row
from ...data.row_images import has_image
from ...evaluation.picture_name_metrics import is_complete
from ...inference.backends.disk_cache import cached_ocr
from ...linking.written_names import key_of
from ...modeling.grounders.grounder_configs import OwlViTGrounderConfig
from ...perception.blocks import blocks_of
from ...perception.ocr import read_words
from ...processing.media.pixels import prepare_image
from ...processing.names import is_short_for
from ...processing.text.words import split_words

MIN_LIKENESS, MAX_NAME_WORDS = 0.8, 9
SHORT_FORM_LIKENESS, MIN_SHORT_FORM = 0.79, 4  # so that a whole name is taken first; letters


def _likeness(written: str, name: str, kind: str) -> float:
    key, wanted = key_of(written), key_of(name)
    could_fit = 2 * min(len(key), len(wanted)) >= MIN_LIKENESS * (len(key) + len(wanted)) > 0
    if could_fit and (ratio := SequenceMatcher(None, key, wanted, autojunk=False).ratio()) >= MIN_LIKENESS:
        return ratio
    return SHORT_FORM_LIKENESS * (kind == "PER" and len(key) >= MIN_SHORT_FORM and is_short_for(written, name))


def spans_of(text: str, names: Sequence[tuple[str, str]]) -> list[tuple[int, int, str]]:
    """Where these names, each with its type, stand in a text that may spell them badly."""
    words = split_words(text)
    edges = [edge for edge in zip(words.starts, words.ends, strict=True) if regex.search(r"\w", text[slice(*edge)])]
    runs = ((start, end) for at, (start, _) in enumerate(edges) for _, end in edges[at : at + MAX_NAME_WORDS])
    found = [
        (likeness, end - start, start, end, kind)
        for start, end in runs
        for name, kind in names
        if (likeness := _likeness(text[start:end], name, kind))
    ]
    kept: list[tuple[int, int, str]] = []
    for *_, start, end, kind in sorted(found, reverse=True):
        if all(end <= other[0] or other[1] <= start for other in kept):
            kept.append((start, end, kind))
    return sorted(kept)


def _is_for_readers(row: Row) -> bool:
    """The other half teaches a linker how far to trust a reader on pictures that it has not seen."""
    return is_complete(row) and bool(row["text"]) and crc32(row["text"].encode()) % 2 == 0


def was_read_in_training(row: Row, provenance: dict[str, Any]) -> bool:
    return bool(provenance.get("settings", {}).get("picture_text")) and _is_for_readers(row)


def picture_text_rows(rows: Sequence[Row], cache_dir: str | None) -> Iterator[Row]:
    """A row for each block of words, in half of the pictures whose names are all labelled."""
    ocr, config = cached_ocr(read_words, cache_dir), OwlViTGrounderConfig()
    complete = [row for row in rows if _is_for_readers(row) and has_image(row)]
    for row in tqdm(complete, desc="Reading pictures", unit="image", leave=False):
        names = [(row["text"][one["start"] : one["end"]], one["type"]) for one in row["entities"]]
        names += [(one["word"], one["type"]) for one in row["unmentioned"]]
        blocks = blocks_of(ocr(prepare_image(row["image"], config, reads_text=True).picture))
        for text, _ in groupby(sorted(block.text for block in blocks)):
            yield text_row(f"{row['source']}, its picture", text, spans_of(text, names))
