import pytest
import torch

from mner.linking import features
from mner.linking.cues import cue_layout
from mner.perception.ocr import WrittenWord
from mner.perception.scene import Scene
from mner.processing.entities import Box
from support import tiny
from support.corpora import picture

GIVEN = [{"start": 0, "end": 4, "type": "ORG"}, {"start": 5, "end": 8, "type": "PER"}]


def test_a_linker_that_reads_an_unknown_feature_is_refused():
    with pytest.raises(ValueError, match="reads the feature 'renamed', which no cue"):
        tiny.pipeline(grounder_kind="owlvit", linker={"renamed": 1})


def test_a_cue_that_gives_an_undeclared_feature_is_refused(monkeypatch):
    monkeypatch.setattr(cue_layout, "_measure", lambda *_: {"renamed": 1})
    with pytest.raises(ValueError, match="gives the feature 'renamed' without declaring it"):
        tiny.pipeline(grounder_kind="owlvit", linker=True).link("Acme Ada", GIVEN, picture())


def test_every_declared_feature_is_given_by_some_cue(monkeypatch):
    given, table = set(), features.evidence_table
    monkeypatch.setattr(
        "mner.linking.cue_linker.evidence_table", lambda rows, names: given.update(*rows) or table(rows, names)
    )
    monkeypatch.setattr("mner.linking.cues.cue_text._logo_around", lambda *_: Box(0, 0, 0.5, 0.5))
    monkeypatch.setattr(Scene, "people", [Box(0.5, 0, 1, 1)])
    words = [WrittenWord("Acme", 0.9, 0, Box(0.1, 0.1, 0.3, 0.2))]
    ner = tiny.pipeline(
        grounder_kind="owlvit", linker={"cue_logo": 2, "cue_whole": 3}, encoders={"ocr": lambda _: words}
    )
    ner.link("Acme Ada", GIVEN, picture())
    ner.link("Oslo Pen", [GIVEN[0] | {"type": "LOC"}, GIVEN[1] | {"type": "MISC"}], picture())
    ner.spot(picture(), ["Acme"])
    ner.model.linker.config.known_names, ner.model.linker.namer = ["Bolt"], ner.model.linker.scorer
    ner.model.linker.config.name_features = ner.model.linker.config.features
    ner.engine.reader.score = lambda batch, _: torch.full((len(batch["word_mask"]), 3, 1, 1), 0.9)
    ner(image=picture())
    assert given == features.DECLARED
