"""For `keep_types`: a trained model marks its own types, which the new corpus does not."""

from collections.abc import Sequence

from ...data.corpora.rows import Row
from ...data.corpora.topic_sheets import topics_in
from ...inference.processing_mner import MnerProcessor
from ...inference.span_finder import SpanFinder
from ...modeling.modeling_mner import MnerModel
from ...processing.posts import as_post
from ..splits import sample


def with_kept_types(rows: Sequence[Row], marked: set[str], model: MnerModel, processor: MnerProcessor) -> list[Row]:
    """Where a predicted entity overlaps one of the corpus's own, the corpus's stands."""
    config, result = model.config, []
    found = SpanFinder(model.eval(), processor)(list(map(as_post, rows)), config.threshold, config.nested, True)
    for row, spans in zip(rows, found, strict=True):
        kept = [
            {"start": span.start, "end": span.end, "type": name, "boxes": [], "visible": None}
            for span in spans
            if (name := config.entity_types[span.type_id]) not in marked
            if not any(own["start"] < span.end and span.start < own["end"] for own in row["entities"])
        ]
        result.append(row | {"entities": row["entities"] + kept})
    return result


def rehearsal_rows(count: int, marked: set[str], model: MnerModel, processor: MnerProcessor) -> list[Row]:
    """Varied text with the model's own entities. A corpus on one subject holds too few of them to keep them in mind."""
    rows = [row for topic in topics_in() for row in topic.rows]
    short: list[Row] = [dict(row, entities=[]) for row in rows if len(row["text"]) < 160 and not row["text"].islower()]
    social, plain = (
        [row for row in short if bool({"@", "#"} & set(row["text"])) == wanted] for wanted in (True, False)
    )
    chosen = sample(social, count * 2 // 3) + sample(plain, count // 3)
    kept = [name for name in model.config.entity_types if name not in marked]
    return [row | {"marked_types": kept} for row in with_kept_types(chosen, set(), model, processor)]
