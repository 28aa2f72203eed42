"""The seven test sets on which zero-shot taggers are compared, each asked for its own list of labels."""

from pathlib import Path
from statistics import mean
from typing import Any

from ..data.corpora.catalog import load_corpus
from ..data.corpora.token_corpora import SCHEMES, ZERO_SHOT
from ..data.text_files import read_json
from ..inference.pipeline_mner import PortablePipeline
from .metrics import span_scores
from .scoring import predict_rows


def score_zero_shot(ner: PortablePipeline, data_dir: Path) -> dict[str, Any]:
    """Flat spans, exact match, one threshold. The figure is the mean of the seven F1s."""
    sets: dict[str, dict[str, Any]] = {}
    for name in ZERO_SHOT:
        corpus, labels = load_corpus(name, data_dir), read_json(data_dir / SCHEMES[name].folder / "labels.json")
        rows = corpus.rows("test")
        found = predict_rows(ner, rows, labels=labels, nested=False)
        sets[name] = span_scores(found, [row["entities"] for row in rows]) | {"data_hash": corpus.data_hash}
    means = {key: mean(scores[key] for scores in sets.values()) for key in ("precision", "recall", "f1")}
    overall = {name: {key: scores[key] for key in means} for name, scores in sets.items()}
    return means | {"by_type": overall, "sets": sets, "data_hash": [scores["data_hash"] for scores in sets.values()]}
