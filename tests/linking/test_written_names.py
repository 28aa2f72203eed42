import random

import pytest

from mner.linking import written_letters
from mner.linking.written_index import NameIndex
from mner.linking.written_names import Writing, spelled_alike
from mner.perception.ocr import WrittenWord
from mner.processing.entities import Box


def words_of(text, confidence=0.99):
    """Each character is a hundredth of the picture wide, and each line a tenth high."""
    words = []
    for line, row in enumerate(text.split("\n")):
        at = 0
        for word in row.split(" "):
            words.append(
                WrittenWord(word, confidence, line, Box(at / 100, line / 10, (at + len(word)) / 100, (line + 1) / 10))
            )
            at += len(word) + 1
    return [word for word in words if word.text]


def writing(text, confidence=0.99):
    return Writing(words_of(text, confidence))


@pytest.mark.parametrize(
    ("name", "written", "characters", "lines"),
    [
        ("Phillies", "GO PHILLIES !", (3, 11), 1),
        ("BarackObama", "with Barack Obama", (5, 17), 1),
        ("Red Sox", "@redsox", (0, 7), 1),
        ("São Paulo", "SAO PAULO", (0, 9), 1),
        ("Microsoft", "the Micr0sofl store", (4, 13), 1),
        ("World Health Organization", "a WHO report", (2, 5), 1),
        ("IRS", "Internal Revenue Service", (0, 24), 1),
        ("Grace Hopper", "HOPPER 9", (0, 6), 1),
        ("NASA", "seeNASAnow", (2.5, 7.5), 1),
        ("Burger King", "BURGER\nKING", (0, 6), 2),
        ("北京", "欢 迎 北 京", (4, 7), 1),
    ],
)
def test_a_name_is_found_as_it_is_written(name, written, characters, lines):
    assert writing(written).find(name)[0].box == pytest.approx(
        (characters[0] / 100, 0, characters[1] / 100, lines / 10)
    )


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Nike", "Pepsi"),
        ("US", "BUS STOP"),
        ("The Who", "the end"),
        ("?", "?"),
        ("Nora Black", "please ask Nora Blackwood about it"),
        ("Nora Black", "NORA BLACKWOOD"),
        ("Nora Black", "Nora Blackwood @nblackwood7"),
        ("Tomas Lindqvist", "they hired Tomas Lindgren today"),
        ("Tomas Lindqvist", "say hello to Tomas\nLindgren at the desk"),
        ("Tomas Lindqvist", "we met Agnes Lindqvist there"),
        ("Ford", "waiting for you"),
        ("Ford", "STANFORD"),
        ("Apple", "Appleby"),
        ("Apple", "APPLEBY"),
        ("Apple", "pineapple"),
        ("Messi", "Messiah"),
        ("Messi", "#Messiah"),
        ("Messi", "a messy room"),
        ("Australia", "Austria"),
        ("Iran", "I ran home"),
        ("World Health Organization", "guess who came"),
    ],
)
def test_other_words_are_not_the_name(name, written):
    assert writing(written).find(name) == []
    assert NameIndex([name]).written_in(writing(written)) == []


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Nora Black", "a visit by Senator Black today"),
        ("Nora Black", "thanks to Nora, Agnes and all"),
        ("Nora Black", "signed by Nora B. today"),
        ("Nora Black", "Black Wins Third Term In Office"),
        ("Nora Black", "it was Black's idea"),
        ("Nora Blackwood", "@nblackwood7"),
        ("Ford", "#fordfocus"),
        ("Ford", "www.ford.com"),
        ("NBA", "#NBAFinals"),
        ("Costco", "COSTCOGASOLINE"),
        ("Hornets", "HORNET"),
        ("삼성", "삼성이"),
    ],
)
def test_a_part_or_a_name_inside_a_tag_is_found(name, written):
    assert len(writing(written).find(name)) == 1


def test_a_short_name_has_slips_only_on_a_doubtful_line():
    assert [len(writing("Lisbcn", confidence).find("Lisbon")) for confidence in (0.99, 0.8)] == [0, 1]
    assert spelled_alike("Rotterdam", "ROTTERDAN") and not spelled_alike("Ingrid Holm", "Ingrid Holt")


def test_the_whole_name_comes_before_a_part():
    first, second = writing("Hopper\n\n\nGrace Hopper").find("Grace Hopper")
    assert (first.evidence["written_share"], second.box[1]) == (1, 0)


def turned(box):
    return Box(1 - box.ymax, box.xmin, 1 - box.ymin, box.xmax)


@pytest.mark.parametrize("turn", range(4))
def test_a_name_that_wraps_has_a_box_on_each_line(turn):
    words = words_of("Nora Black is here\nso say hi to Nora\nBlack and #NoraBlackDay")
    expected = [[(0, 0, 0.1, 0.1)], [(0.13, 0.1, 0.17, 0.2), (0, 0.2, 0.05, 0.3)], [(0.1, 0.2, 0.205, 0.3)]]
    expected = [[Box(*box) for box in boxes] for boxes in expected]
    for _ in range(turn):
        words = [word._replace(box=turned(word.box), turn=turn) for word in words]
        expected = [list(map(turned, boxes)) for boxes in expected]
    found = sorted(match.boxes for match in Writing(words).find("Nora Black"))
    assert found == [tuple(map(pytest.approx, boxes)) for boxes in sorted(expected)]


def test_no_place_is_dropped_and_the_work_grows_with_the_words(monkeypatch):
    compared, is_below = [], written_letters._is_below
    monkeypatch.setattr(written_letters, "_is_below", lambda *boxes: compared.append(1) or is_below(*boxes))
    assert len(writing("Nora Black joined\n\n\n\n" * 300).find("Nora Black")) == 300
    assert len(compared) < 300 * (written_letters.OPEN_FLOWS + 2)


def test_an_index_gives_the_names_that_are_written_and_looks_at_few_others(monkeypatch):
    chance = random.Random(0)
    names = ["University of " + "".join(chance.choices("bcdfghjkmnpq", k=7)) for _ in range(2000)]
    names += [
        "Nora Black",
        "Ford",
        "FORD",
        "Rotterdam",
        "Tomas Lindqvist",
        "Quayside Rowing Association",
        "?",
        "Nora Vik",
    ]
    seen = writing(f"ask Nora\nBlack of #fordfocus in Rotterdan\nQuayside Rowinq Assoclatlon\n{names[7]}")
    asked, likeness = [], seen.likeness
    monkeypatch.setattr(seen, "likeness", lambda *given: asked.append(1) or likeness(*given))
    assert NameIndex(names).written_in(seen) == [7, 2000, 2001, 2002, 2003, 2005]
    assert len(asked) < 50
