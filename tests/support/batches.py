"""Labelled batches, and comparisons of results."""

import pytest
import torch

from mner.data.corpora.rows import word_row
from mner.modeling.grounders.grounder_base import Regions
from mner.training.readers.examples import Collator, make_examples
from support.corpora import NESTED

ROWS = [word_row(str(at), post["tokens"], post["entities"]) for at, post in enumerate(NESTED)]


def labelled_batch(ner, rows=ROWS):
    """With fusion, each row has random regions of its own, and the last fixture row has no image."""
    config = ner.model.config

    def regions_of(row):
        shape = (len(config.entity_types), config.num_regions)
        features = torch.randn(*shape, config.region_size, generator=torch.Generator().manual_seed(int(row["id"])))
        found = Regions(None, features[..., 0].sigmoid(), None, torch.ones(shape, dtype=torch.bool), features)
        return None if row is ROWS[-1] else found

    examples = make_examples(rows, ner.processor, config)
    return Collator(ner.processor, config, regions_of if config.fusion else None)(examples)


def names(entities):
    return [(entity["word"], entity["entity_group"]) for entity in entities]


def about(entities, tolerance=1e-4):
    """Equal to a list of the same entities whose scores are within the tolerance."""

    def close(found):
        scores = {key: pytest.approx(found[key], abs=tolerance) for key in ("score", "box_score") if key in found}
        return found | scores | ({"sightings": list(map(close, found["sightings"]))} if "sightings" in found else {})

    return list(map(close, entities))
