"""Records: the four nested layouts (W2NER, SpERT, OneIE, MRC), character spans, and tagged tokens."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import datasets

from ...processing.media.images import is_data_uri, read_bytes
from ...processing.posts import is_empty_cell
from ...processing.text.code_units import Utf16, encodable
from ..label_tools.tool_records import DOCBIN_SUFFIX, docbin_records, plain_records
from ..text_files import read_json_records, read_lines
from .builder import CorpusBuilder
from .rows import POST_FEATURES, VISIBILITY_FEATURES, Row, text_row, word_row
from .table_records import is_table, table_records
from .tags import clean_tag, stripped, tags_to_spans

logger = logging.getLogger(__name__)
LAYOUTS = (
    "text + entities (character spans), tokens + ner_tags, sentence + ner (W2NER), tokens + entities (SpERT), "
    "tokens + entity_mentions (OneIE), context + span_position (MRC), "
    "and the exports of Label Studio, doccano and Prodigy"
)
# Our own keys, and those under which Label Studio, Prodigy and doccano keep boxes.
TELLS_WHAT_IS_VISIBLE = re.compile(
    r"""["'](visible|unmentioned|picture_names|original_width|rectanglelabels|points|bbox)["']\s*:"""
)
Records = Iterable[tuple[str, Any]]  # each with its place in its file


def _whole(offset: Any) -> Any:
    """Data frames save 3 as 3.0."""
    return int(offset) if isinstance(offset, float) and offset.is_integer() else offset


def _spans(items: Any) -> Iterator[tuple[Any, Any, Any]]:
    for item in items or []:
        if isinstance(item, list | tuple):
            start, end, name = item
            yield _whole(start), _whole(end), name
        else:
            key = next((key for key in ("type", "label", "entity_type", "entity_group") if key in item), "type")
            yield _whole(item["start"]), _whole(item["end"]), item[key]


def _w2ner_spans(source: str, items: Any) -> Iterator[tuple[Any, Any, Any]]:
    for item in items:
        index = list(map(_whole, item["index"]))
        if not index or not all(type(at) is int for at in index):
            raise ValueError(f"{source}: an entity's index must be a list of whole numbers, got {index!r}")
        if index != list(range(index[0], index[-1] + 1)):
            raise ValueError(f"{source}: the entity at words {index} has gaps, and discontinuous entities are not read")
        yield index[0], index[-1] + 1, item["type"]


def _tagged_row(source: str, tokens: Any, tags: Any, strict: bool) -> Row:
    if len(tokens) != len(tags):
        raise ValueError(f"{source}: {len(tokens)} tokens but {len(tags)} ner_tags")
    return word_row(source, tokens, tags_to_spans([clean_tag(tag, source) for tag in tags], strict))


def _letters(text: str) -> str:
    """Tools differ in the spaces and case of a span's own text, and Label Studio writes a line break as \\n."""
    return "".join(encodable(text).replace("\\n", "").split()).casefold()


def _check_words(source: str, text: str, start: int, end: int, item: Any) -> None:
    stated = item.get("text") or item.get("word") if isinstance(item, dict) else None
    if isinstance(stated, str) and _letters(stated) != _letters(text[start:end]):
        is_utf16 = _letters(stated) == _letters(text[slice(*map(Utf16(text).to_points, (start, end)))])
        advice = '; its offsets count UTF-16 units, so add "offsets": "utf-16" to the record' * is_utf16
        raise ValueError(f"{source}: the span {start} to {end} is {text[start:end]!r}, but says {stated!r}{advice}")


def _character_row(source: str, record: dict[str, Any], items: list[Any]) -> Row:
    text, spans = record["text"], list(_spans(items))
    if record.get("offsets") == "utf-16":
        to_points = Utf16(text).to_points
        spans = [(to_points(start), to_points(end), name) for start, end, name in spans]
    for (start, end, _), item in zip(spans, items, strict=True):
        if isinstance(text, str) and type(start) is type(end) is int:
            _check_words(source, text, start, end, item)
    row = text_row(source, text, spans)
    entities = {(entity["start"], entity["end"], entity["type"]): entity for entity in row["entities"]}
    for (start, end, name), item in zip(spans, items, strict=True):
        if isinstance(item, dict):
            entity = entities[start, end, stripped(name)]
            entity["boxes"] += item.get("boxes") or []
            entity |= {"visible": item["visible"], "cue": item.get("cue")} if "visible" in item else {}
    row |= {"unmentioned": record.get("unmentioned"), "crowded": record.get("crowded")}
    return row | ({} if record.get("source") is None else {"group": str(record["source"])})


def _row(source: str, record: dict[str, Any], strict: bool) -> Row:
    keys = record.keys()
    if keys >= {"sentence", "ner"}:
        return word_row(source, record["sentence"], _w2ner_spans(source, record["ner"]))
    if keys >= {"tokens", "ner_tags"}:
        return _tagged_row(source, record["tokens"], record["ner_tags"], strict)
    for key in ("entity_mentions", "entities"):
        if keys >= {"tokens", key}:
            return word_row(source, record["tokens"], _spans(record[key]))
    for key in ("entities", "spans", "label"):
        if keys >= {"text", key}:
            return _character_row(source, record, record[key] or [])
    raise ValueError(f"{source}: no known layout has the keys {list(keys)}; accepted: {LAYOUTS}")


def _image_of(record: dict[str, Any]) -> Any:
    if is_data_uri(image := record.get("image")):
        return {"bytes": read_bytes(image), "path": None}
    return None if is_empty_cell(image) else image or None


def rows_from_records(records: Records, strict: bool = False, folder: Path = Path()) -> Iterator[Row]:
    """MRC files have a record per sentence and type, so their rows come once all is read."""
    sentences: dict[tuple[str, str], tuple[str, list[Any]]] = {}
    undone = []
    for source, given in records:
        try:
            if not (by_image := plain_records(source, given, folder)):
                undone.append(source)
                continue
            if "context" not in (record := by_image[0]) or "text" in record and "qas_id" not in record:
                for at, one in enumerate(by_image):
                    place = {"id": f"{source}#{at}" if at else source, "image_index": at}
                    yield _row(source, one, strict) | {"image": _image_of(one)} | place
                continue
            sentence = (str(record["qas_id"]).rpartition(".")[0], record["context"])
            _, spans = sentences.setdefault(sentence, (source, []))
            for position in record["span_position"]:
                first, _, last = position.partition(";")
                if not (first.isdecimal() and last.isdecimal()):
                    raise TypeError(f"span_position {position!r} is not 'first;last'")
                spans.append((int(first), int(last) + 1, record["entity_label"]))
        except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
            if str(error).startswith(source):
                raise
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{source}: malformed record: {cause}") from error
    for (_, context), (source, spans) in sentences.items():
        yield word_row(source, context.split(), spans)
    if undone:
        logger.warning(
            f"{len(undone)} posts that were skipped, rejected or never labelled are left out (the first: {undone[0]})"
        )


def record_features(tells_what_is_visible: bool) -> datasets.Features:
    columns = VISIBILITY_FEATURES if tells_what_is_visible else POST_FEATURES
    return datasets.Features(columns, image_index=datasets.Value("int32"))


def fitted(row: Row, features: datasets.Features) -> Row:
    """With just the columns of `features`. A post that does not say what is visible shows what has a box."""
    if "group" in features:
        row["entities"] = [{"visible": bool(entity["boxes"]), "cue": None} | entity for entity in row["entities"]]
    return {name: row.get(name) for name in features}


def read_records(path: Path) -> Records:
    read = (
        docbin_records
        if path.suffix.lower() == DOCBIN_SUFFIX
        else table_records
        if is_table(path)
        else read_json_records
    )
    return ((f"{path.name}, {place}", record) for place, record in read(path))


def _tells_what_is_visible(path: Path) -> bool:
    if path.suffix.lower() == DOCBIN_SUFFIX:
        return False
    lines = map(str, table_records(path)) if is_table(path) else read_lines(path)
    return any(map(TELLS_WHAT_IS_VISIBLE.search, lines))


class RecordsBuilder(CorpusBuilder):
    def features(self) -> datasets.Features:
        return record_features(any(map(_tells_what_is_visible, self.split_files().values())))

    def read(self, path: Path) -> Iterator[Row]:
        folder = Path(self.config.images_dir or path.parent)
        for row in rows_from_records(read_records(path), self.config.strict_tags, folder):
            if isinstance(image := row["image"], str):
                row["image"] = str((folder / image).resolve())
            elif image is not None and not (isinstance(image, dict) and isinstance(image.get("bytes"), bytes)):
                raise ValueError(f"{row['source']}: the image must be a path or a data URI, got {image!r:.80}")
            yield fitted(row, self.info.features)
