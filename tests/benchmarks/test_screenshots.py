import numpy
import pytest

from mner.benchmarks.screenshots import screenshot_scores
from mner.drawing.screenshot import THEMES, WIDTH, Screenshot
from mner.processing.entities import Box

TEXT = "A long first line of words that ends with Ada Quillfeather, who met Bo in #Oslo. Quillfeather left"
NAMES = [("Ada Quillfeather", "PER"), ("Bo", "PER"), ("Oslo", "LOC"), ("Quillfeather", "PER")]
PLAIN = [
    {"word": word, "entity_group": kind, "type": kind, "start": TEXT.rindex(word), "end": TEXT.rindex(word) + len(word)}
    for word, kind in NAMES
]
ADA, BO, OSLO, SHORT = (Screenshot(TEXT).lines_of(one["start"], one["end"]) for one in PLAIN)


def ink(image, paper):
    rows, columns = numpy.nonzero(numpy.abs(numpy.array(image.convert("L"), int) - paper) > 40)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(("theme", "paper"), [("light", 255), ("dark", 0)])
def test_a_screenshot_knows_where_its_letters_are(theme, paper):
    [place] = Screenshot("we saw (Oslo", theme).ink_of(8, 12).values()
    whole, without = (Screenshot(text, theme).image for text in ("we saw (Oslo", "we saw ("))
    difference = numpy.argwhere(numpy.abs(numpy.array(whole, int) - numpy.array(without, int)).max(-1) > 40)
    assert [*difference.min(0)[::-1], *difference.max(0)[::-1] + 1] == pytest.approx(list(place), abs=2.5)
    assert whole.convert("L").getpixel((0, 0)) == paper
    assert ink(Screenshot("w" * 200, theme).image, paper)[2] < WIDTH - 20


def scores_of(*found):
    def ner(texts=None, image=None):
        return (
            [PLAIN]
            if image is None
            else [
                {
                    "word": word,
                    "entity_group": kind,
                    "sightings": [{"box": box._asdict(), "box_cue": cue} for box in boxes],
                }
                for word, kind, cue, boxes in found
            ]
        )

    scores = screenshot_scores(ner, [{"text": TEXT, "entities": PLAIN}])
    assert list(scores) == ["posts", *THEMES] and scores["light"] == scores["dark"]
    keys = ("percent_found", "percent_found_and_boxed", "not_covered_by_a_person", "not_covered_by_any_name")
    return [scores["dark"][key] for key in keys]


def test_a_name_counts_with_a_box_on_each_of_its_lines():
    assert len(ADA) == 2
    rest = [("Bo", "PER", "text", BO), ("OSLO", "LOC", "text", OSLO)]
    assert scores_of(("Ada Quillfeather", "PER", "text", ADA + SHORT), *rest) == [100, 100, 0, 0]
    assert scores_of(("Ada Quillfeather", "PER", "text", ADA[:1]), *rest) == [100, 50, 2, 2]
    assert scores_of(("Ada Quillfeather", "PER", "text", [Box.around(*ADA)]))[:2] == [50, 0]
    assert scores_of(("Ada", "PER", "text", ADA)) == [0, 0, 2, 2]


def test_only_written_sightings_of_people_count_for_a_blur():
    assert scores_of(("Bo", "ORG", "text", BO), ("Ada Quillfeather", "PER", "person", ADA)) == [75, 25, 3, 2]
