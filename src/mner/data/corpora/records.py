"""JSON records: the four nested layouts (W2NER, SpERT, OneIE, MRC), character spans, and tagged tokens."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import datasets

from ..text_files import read_json, read_json_lines, read_lines
from .builder import CorpusBuilder
from .rows import POST_FEATURES, VISIBILITY_FEATURES, Row, text_row, word_row
from .tags import check_tag, tags_to_spans

LAYOUTS = (
    "text + entities (character spans), tokens + ner_tags, sentence + ner (W2NER), tokens + entities (SpERT), "
    "tokens + entity_mentions (OneIE), context + span_position (MRC)"
)
Records = Iterable[tuple[str, Any]]  # each with its place in its file


def _whole(offset: Any) -> Any:
    """Data frames save 3 as 3.0."""
    return int(offset) if isinstance(offset, float) and offset.is_integer() else offset


def _spans(items: Any) -> Iterator[tuple[Any, Any, Any]]:
    for item in items or []:
        if isinstance(item, list):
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


def _tagged_row(source: str, tokens: Any, tags: Any) -> Row:
    if len(tokens) != len(tags):
        raise ValueError(f"{source}: {len(tokens)} tokens but {len(tags)} ner_tags")
    for tag in tags:
        check_tag(tag, source)
    return word_row(source, tokens, tags_to_spans(tags))


def _with_visibility(row: Row, record: dict[str, Any], items: list[Any]) -> Row:
    told = [item for item in items if isinstance(item, dict) and "visible" in item]
    by_span = dict(zip(_spans(told), told, strict=True))
    for entity in row["entities"]:
        if (item := by_span.get((entity["start"], entity["end"], entity["type"]))) is not None:
            entity |= {"visible": item["visible"], "cue": item.get("cue")}
    return row | ({"group": str(record["source"])} if "source" in record else {})


def _row(source: str, record: dict[str, Any]) -> Row:
    keys = record.keys()
    if keys >= {"sentence", "ner"}:
        return word_row(source, record["sentence"], _w2ner_spans(source, record["ner"]))
    if keys >= {"tokens", "ner_tags"}:
        return _tagged_row(source, record["tokens"], record["ner_tags"])
    for key in ("entity_mentions", "entities"):
        if keys >= {"tokens", key}:
            return word_row(source, record["tokens"], _spans(record[key]))
    for key in ("entities", "spans", "label"):
        if keys >= {"text", key}:
            row = text_row(source, record["text"], _spans(record[key]))
            boxed = [item for item in record[key] or [] if isinstance(item, dict) and item.get("boxes")]
            boxes = {span: item["boxes"] for span, item in zip(_spans(boxed), boxed, strict=True)}
            for entity in row["entities"]:
                entity["boxes"] = boxes.get((entity["start"], entity["end"], entity["type"]), [])
            return _with_visibility(row, record, record[key] or [])
    raise ValueError(f"{source}: no known layout has the keys {list(keys)}; accepted: {LAYOUTS}")


def rows_from_records(records: Records) -> Iterator[Row]:
    """MRC files have a record per sentence and type, so their rows come once all is read."""
    sentences: dict[tuple[str, str], tuple[str, list[Any]]] = {}
    for source, record in records:
        try:
            if "context" not in record:
                yield _row(source, record) | {"image": record.get("image") or None}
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


def first_character(path: Path) -> str:
    return next((line.strip()[0] for line in read_lines(path) if line.strip()), "")


def read_records(path: Path) -> Records:
    """A JSON array or JSON Lines; corpora use the suffix .json for both."""
    if first_character(path) == "[":
        return ((f"{path.name}, record {number}", record) for number, record in enumerate(read_json(path), 1))
    return ((f"{path.name}, line {number}", record) for number, record in read_json_lines(path))


class RecordsBuilder(CorpusBuilder):
    def features(self) -> datasets.Features:
        tells = any('"visible"' in line for path in self.split_files().values() for line in read_lines(path))
        return VISIBILITY_FEATURES if tells else POST_FEATURES

    def read(self, path: Path) -> Iterator[Row]:
        for row in rows_from_records(read_records(path)):
            if row["image"] is not None:
                if not isinstance(row["image"], str):
                    raise ValueError(f"{row['source']}: the image must be a path, got {row['image']!r}")
                row["image"] = str((Path(self.config.images_dir or path.parent) / row["image"]).resolve())
            group = row.pop("group", None)
            if "group" in self.info.features:
                row["group"] = group
                row["entities"] = [{"visible": bool(item["boxes"]), "cue": None} | item for item in row["entities"]]
            yield row
