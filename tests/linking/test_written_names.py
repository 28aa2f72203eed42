import pytest

from mner.linking.written_names import Writing
from mner.perception.ocr import WrittenWord
from mner.processing.entities import Box


def writing(text):
    """Each character is a hundredth of the picture wide, and each line a tenth high."""
    words = []
    for line, row in enumerate(text.split("\n")):
        at = 0
        for word in row.split(" "):
            words.append(
                WrittenWord(word, 0.99, line, Box(at / 100, line / 10, (at + len(word)) / 100, (line + 1) / 10))
            )
            at += len(word) + 1
    return Writing(words)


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
        ("NASA", "seeNASAnow", (3, 7), 1),
        ("Burger King", "BURGER\nKING", (0, 6), 2),
        ("北京", "欢 迎 北 京", (4, 7), 1),
    ],
)
def test_a_name_is_found_as_it_is_written(name, written, characters, lines):
    assert writing(written).find(name)[0].box == pytest.approx(
        (characters[0] / 100, 0, characters[1] / 100, lines / 10)
    )


@pytest.mark.parametrize(
    ("name", "written"), [("Nike", "Pepsi"), ("US", "BUS STOP"), ("The Who", "the end"), ("?", "?")]
)
def test_other_words_are_not_the_name(name, written):
    assert writing(written).find(name) == []


def test_the_whole_name_comes_before_a_part():
    first, second = writing("Hopper\n\n\nGrace Hopper").find("Grace Hopper")
    assert (first.evidence["written_share"], second.box[1]) == (1, 0)
