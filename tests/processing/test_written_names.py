import pytest

from mner.processing.cues import scene_text
from mner.processing.cues.evidence import overlap
from mner.processing.cues.scene_text import WrittenWord, read_words
from mner.processing.cues.written_names import Writing
from support.boxed import sign


def writing(text):
    """Each character is a hundredth of the picture wide, and each line a tenth high."""
    words = []
    for line, row in enumerate(text.split("\n")):
        at = 0
        for word in row.split(" "):
            words.append(WrittenWord(word, 0.99, line, (at / 100, line / 10, (at + len(word)) / 100, (line + 1) / 10)))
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


@pytest.mark.slow
def test_ocr_reads_a_sign_and_its_place():
    image, box = sign("Acme Bank")
    [match] = Writing(read_words(image)).find("Acme Bank")
    assert overlap([edge * side for edge, side in zip(match.box, image.size * 2, strict=True)], box) > 0.6


def test_without_the_ocr_library_it_warns_once(monkeypatch, caplog):
    monkeypatch.setitem(__import__("sys").modules, "rapidocr", None)
    monkeypatch.setenv(scene_text.MODELS_VARIABLE, "a folder that no other test names")
    assert read_words(sign("Acme")[0]) == read_words(sign("Bank")[0]) == []
    assert caplog.text.count("pip install rapidocr") == 1
