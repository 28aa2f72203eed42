import pytest

from mner.inference.languages import is_english


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "lol",
            "omg dis so lit fr fr",
            "Messi",
            "RT @juan_perez: hello Las Vegas! https://t.co/abc",
            "GO LAKERS GO",
        ),
        *(
            "Lionel Messi joins Inter Miami",
            "#buenosdias #amor #playa morning all",
            "ツ so happy ¯\\_(ツ)_/¯",
            "half \ud83d an emoji",
        ),
        *(
            "Real Madrid 2 Barcelona 1",
            "Sushi at 寿司大 was the best meal of the trip",
            "𝗧𝗮𝘆𝗹𝗼𝗿 𝗦𝘄𝗶𝗳𝘁 plays in Ｌｏｎｄｏｎ",
        ),
    ],
    ids=ascii,
)
def test_english_and_doubtful_posts_stay(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Mañana vamos a Sevilla con Lucía", "EL PRESIDENTE VIAJA HOY A LIMA", "Morgen gaan we naar Utrecht"),
        *("Wir fahren morgen nach Köln", "Demain nous allons à Lyon", "Yarın sabah Ankara'ya gidiyoruz"),
        *("Привет из Казани", "我在南京", "東京へ", "부산 여행", "@user مرحبا من عمان https://t.co/abc"),
    ],
    ids=ascii,
)
def test_other_languages_go(text):
    assert not is_english(text)
