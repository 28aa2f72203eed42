from itertools import islice, product
from string import ascii_uppercase

import pytest

from mner.processing import names
from mner.processing.names import fullest_by_type, fullest_names, is_short_for, name_key, name_words, same_name


@pytest.mark.parametrize(
    "spellings",
    [
        "Inès Okafor|#InesOkafor|@ines_okafor|INES-OKAFOR|Ine\u0300s Okafor|Ｉｎｅｓ Ｏｋａｆｏｒ|𝗜𝗻𝗲𝘀 𝗢𝗸𝗮𝗳𝗼𝗿",
        "O'Dowd|O’Dowd|O´Dowd|O`Dowd|OʼDowd",
        "Korvela|Korvela™|Korvela®|Korvela 👍🏽|Kor\u00advela|\u200fKorvela",
        "P&O|P &amp; O|P&#38;O",
        "Πάτρα|ΠΑΤΡΑ",
        "İzmir|IZMIR|izmir",
        "MiG-29|MiG 29|#MiG29",
        "2.5 ml|2.5ml",
    ],
)
def test_spellings_of_one_name_have_one_key(spellings):
    assert len(set(map(name_key, spellings.split("|")))) == 1


def test_marks_that_carry_meaning_keep_names_apart():
    apart = "2.5 ml|25 ml|.25 ml|-25 ml|2 - 5 ml|25%|25|F|F#|F++|B&Q|BQ|Rock&regal|Rockal|😀|😡|!!!|..."
    apart += "|バス|パス|कल|काल"
    assert len(set(map(name_key, apart.split("|")))) == len(apart.split("|"))
    assert name_key("dose .25") != name_key("dose 25")


@pytest.mark.parametrize(
    ("spelling", "words"),
    [
        ("#InesOkafor", "ines okafor"),
        ("@ines_okafor", "ines okafor"),
        ("T.S. Eliot", "t s eliot"),
        ("Fiona MacLeod", "fiona macleod"),
        ("!!!", ""),
    ],
)
def test_words(spelling, words):
    assert name_words(spelling) == tuple(words.split())


@pytest.mark.parametrize(
    ("short", "full", "expected"),
    [
        ("Okafor", "Inès Okafor", True),
        ("I. Okafor", "InesOkafor", True),
        ("Ines Okafor", "Inès N. Okafor", True),
        ("#MacLeod", "Fiona MacLeod", True),
        ("Okafor", "Emeka Okafor Jr.", True),
        ("BoJ", "Bank of Japan", True),
        ("R.S.P.B.", "Royal Society for the Protection of Birds", True),
        ("it", "Ink Trade", False),
        ("I.", "Inès Okafor", False),
        ("Leod", "Fiona MacLeod", False),
        ("Okafor Inès", "Inès Okafor", False),
        ("E. Okafor", "Inès Okafor", False),
        ("Emeka Okafor", "Emeka Okafor Jr.", False),
        ("Toy Story", "Toy Story 3", False),
        ("2 ml", "20 ml", False),
        ("", "Inès Okafor", False),
    ],
)
def test_short_forms(short, full, expected):
    assert is_short_for(short, full) == same_name(full, short) == expected
    assert fullest_names([short, full]) == [full if expected else short, full]


def test_a_short_form_stands_for_the_only_name_that_fits():
    assert fullest_names(["Okafor", "InesOkafor", "I. Okafor", "Inès Okafor"]) == ["Inès Okafor"] * 4
    family = ["Inès Okafor", "Emeka Okafor", "Okafor"]
    assert fullest_names([*family, "E. Okafor"]) == [*family, "Emeka Okafor"]
    assert fullest_names(["#Korvela", "korvela", "Korvela"]) == ["Korvela"] * 3


def test_a_name_never_stands_for_one_of_another_type():
    found = fullest_by_type(["Ferrari", "Enzo Ferrari", "Ferrari"], ["ORG", "PER", "PER"])
    assert found == ["Ferrari", "Enzo Ferrari", "Enzo Ferrari"]


@pytest.mark.parametrize("pattern", ["{}{}{}a Okafor", "{}. {}. {}. Okafor"])
def test_a_post_with_a_large_family_takes_few_comparisons_a_name(pattern, monkeypatch):
    compared = []
    monkeypatch.setattr(names, "is_short_for", lambda *pair: compared.append(pair) or is_short_for(*pair))
    family = [pattern.format(*letters) for letters in islice(product(ascii_uppercase[:15], repeat=3), 3000)]
    given = [*family, "Zoë Okafor", "Okafor", "Z. Okafor"]
    assert fullest_names(given) == [*given[:-1], "Zoë Okafor"]
    assert len(compared) < 40 * len(given)
