import random

import pytest
from seqeval.metrics import classification_report

import mner
from mner.data.corpora.rows import text_row, word_row
from mner.data.corpora.tags import tags_to_spans
from mner.data.retyping import retype
from mner.evaluation.analysis import analyse, by_novelty
from mner.evaluation.grounded_metrics import best_box_threshold, grounded_scores, grounding_scores

BOX, HALF, GOLD = {"xmin": 0, "ymin": 0, "xmax": 10, "ymax": 10}, [0, 0, 10, 20], [0, 0, 10, 12]


def span(start, end, name, **more):
    return {"start": start, "end": end, "type": name, **more}


def test_span_f1_agrees_with_seqeval():
    draw = random.Random(0)
    gold = [draw.choices(["O", "O", "B-A", "I-A", "B-C", "I-C"], k=draw.randint(1, 9)) for _ in range(200)]
    guesses = [[tag if draw.random() < 0.8 else draw.choice(["O", "B-A"]) for tag in tags] for tags in gold]
    references, predictions = ([[span(*s) for s in tags_to_spans(tags)] for tags in side] for side in (gold, guesses))
    ours = mner.SpanF1().compute(predictions=predictions, references=references)
    theirs = classification_report(gold, guesses, output_dict=True)
    for name, scores in (ours["by_type"] | {"micro avg": ours}).items():
        for key, their_key in {"precision": "precision", "recall": "recall", "f1": "f1-score"}.items():
            assert scores[key] == pytest.approx(100 * theirs[name][their_key])


def test_span_f1_takes_the_pipelines_entities(ner):
    references = [[span(0, 2, "PER")], []]
    assert (
        mner.SpanF1().compute(predictions=ner(["Bo visits Lima today", ""]), references=references)["precision"] == 50
    )


@pytest.mark.parametrize(
    ("name", "box", "gold_boxes", "expected"),
    [
        ("PER", BOX, [HALF, GOLD], (100, 100, 100)),
        ("PER", BOX, [HALF], (0, 100, 0)),
        ("LOC", BOX, [GOLD], (0, 0, 100)),
        ("PER", None, [], (100, 100, 100)),
        ("PER", BOX, [], (0, 100, 0)),
        ("PER", None, [GOLD], (0, 100, 0)),
    ],
)
def test_gmner_mner_and_eeg(name, box, gold_boxes, expected):
    scores = grounded_scores([[span(0, 2, name, box=box)]], [[span(0, 2, "PER", boxes=gold_boxes)]])
    assert tuple(scores[key]["f1"] for key in ("gmner", "mner", "eeg")) == expected


def test_the_best_box_threshold_parts_seen_from_unseen():
    found = [[span(0, 1, "A", box=BOX, box_score=0.3), span(2, 3, "A", box=BOX, box_score=0.2)]]
    threshold, f1 = best_box_threshold(found, [[span(0, 1, "A", boxes=[GOLD]), span(2, 3, "A", boxes=[])]])
    assert 0.2 < threshold <= 0.3 and f1 == 100


def test_accuracy_and_recall():
    ranked = [{"box": BOX | {"xmin": 9}}, {"box": BOX}]
    scores = grounding_scores([ranked, ranked[::-1], [], ranked], [[GOLD]] * 3 + [[HALF]], 2)
    assert scores == {"accuracy": 25, "recall_at_2": 50, "phrases": 4}


def test_errors_by_kind_length_and_nesting():
    row = text_row("1", "a b c d e f g h i j k", [(0, 3, "A"), (0, 1, "B"), (4, 5, "A"), (8, 11, "A"), (14, 15, "A")])
    result = analyse([row], [[span(0, 3, "A"), span(0, 1, "B"), span(4, 5, "B"), span(8, 9, "A"), span(20, 21, "A")]])
    assert result["error_counts"] == {"boundary": 1, "type": 1, "missed": 1, "spurious": 1}
    assert [scores["gold"] for scores in result["by_length"].values()] == [0, 5, 0]
    assert {name: scores["f1"] for name, scores in result["by_nesting"].items()} == {"nested": 100, "flat": 0}


def test_retyping_moves_entities_along():
    row = retype(word_row("1", ["#", "NBA", "'", "s", "best", ",", "@", "bo", "!"], [(1, 2, "ORG"), (7, 8, "PER")]))
    assert row["text"] == "#NBA's best, @bo!"
    assert [row["text"][entity["start"] : entity["end"]] for entity in row["entities"]] == ["NBA", "bo"]


def test_names_that_train_holds_are_scored_apart():
    train, row = text_row("1", "OSLO", [(0, 4, "ORG")]), text_row("2", "Oslo Lima Bo", [(0, 4, "LOC"), (5, 9, "LOC")])
    found = [row["entities"][0], {"start": 10, "end": 12, "type": "PER"}]
    scores = by_novelty([row], [found], [train])
    assert {name: (part["f1"], part["gold"]) for name, part in scores.items()} == {"seen": (100, 1), "new": (0, 1)}
