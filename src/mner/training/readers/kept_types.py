"""For `keep_types`: the starting model marks its own types on posts whose corpus does not."""

from collections.abc import Sequence

from ...data.corpora.rows import Row
from ...modeling.modeling_mner import MnerModel
from ...processing.posts import as_post
from ...processing.processing_mner import MnerProcessor
from ...processing.span_finder import SpanFinder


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
