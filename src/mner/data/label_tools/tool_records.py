"""Brings the records of labelling tools to the layout of character spans. Other records pass as they are."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ...inference.installed_pipeline import needs_extra
from ...processing.text.code_units import Utf16
from ..tables.cells import Record
from .label_studio_export import LEFT_OPEN, is_task, task_records

logger = logging.getLogger(__name__)
DOCBIN_SUFFIX = ".spacy"


def _on_word_edges(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    cuts = any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end))
    return end <= len(text) and word == word.strip() and not cuts


def _doccano_span(text: str, start: int, end: int, label: str) -> list[object]:
    """Its editor counts UTF-16 units. It gives back imported spans as they came, and those may count characters."""
    if type(start) is not int or type(end) is not int:
        return [start, end, label]
    edges = Utf16(text).to_points(start), Utf16(text).to_points(end)
    was_imported = _on_word_edges(text, start, end) and not _on_word_edges(text, *edges)
    return [start, end, label] if was_imported else [*edges, label]


def _doccano(record: Record) -> Record | None:
    text = record.get("text", record.get("data"))
    entities, triples = record.get("entities") or [], record.get("label", record.get("labels"))
    if not isinstance(text, str) or record.keys() & {"offsets", "spans", "tokens"}:
        return None
    if entities and all(isinstance(item, dict) and "start_offset" in item for item in entities):
        triples = [[item["start_offset"], item["end_offset"], item["label"]] for item in entities]
    elif (
        entities or "id" not in record or not isinstance(triples, list) or not all(type(one) is list for one in triples)
    ):
        return None
    shown = {"visible": None} if record.get("bbox") else {}  # doccano links no box to a span
    spans = [dict(zip(("start", "end", "type"), _doccano_span(text, *span), strict=True)) | shown for span in triples]
    return {"text": text, "entities": spans, "image": record.get("image")}


def _prodigy(source: str, record: Record) -> Record:
    """A box belongs to the name that its label spells, or to the only name of its label's type."""
    items = [item for item in record.get("spans") or () if item.get("answer", "accept") == "accept"]
    entities = [item | {"boxes": []} for item in items if "points" not in item]
    words = [record["text"][entity["start"] : entity["end"]] for entity in entities]
    has_stray = False
    for item in (item for item in items if "points" in item):
        owners = {
            word for word, entity in zip(words, entities, strict=True) if item["label"] in (word, entity["label"])
        }
        if len(owners) != 1:
            logger.warning(f"{source}: the box {item['label']!r} fits {len(owners)} names, {LEFT_OPEN}")
            has_stray = True
            continue
        xs, ys = zip(*item["points"], strict=True)
        for word, entity in zip(words, entities, strict=True):
            entity["boxes"] += [[min(xs), min(ys), max(xs), max(ys)]] * (word in owners)
    entities = [entity | {"visible": None} if has_stray and not entity["boxes"] else entity for entity in entities]
    return {"text": record["text"], "entities": entities, "image": record.get("image")}


def plain_records(source: str, record: Record, folder: Path) -> list[Record]:
    """One for each image of the post. A post that was skipped, rejected or not yet labelled gives none."""
    if is_task(record):
        return task_records(source, record, folder)
    if record.get("answer") in ("accept", "reject", "ignore") and "text" in record and "entities" not in record:
        return [_prodigy(source, record)] if record["answer"] == "accept" else []
    if "annotation_id" in record and "text" in record:
        raise ValueError(f"{source}: Label Studio's JSON-MIN drops the links to boxes; export the project as JSON")
    return [_doccano(record) or record]


def docbin_records(path: Path) -> Iterator[tuple[str, Record]]:
    """Each document's `ents`, or its span groups if it has none."""
    with needs_extra("spacy"):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    try:
        docs = DocBin().from_disk(path).get_docs(Vocab())
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a spaCy DocBin: {error}") from error
    for number, doc in enumerate(docs, 1):
        spans = doc.ents or [span for group in doc.spans.values() for span in group]
        entities = [[span.start_char, span.end_char, span.label_] for span in spans]
        yield f"document {number}", {"text": doc.text, "entities": entities}
