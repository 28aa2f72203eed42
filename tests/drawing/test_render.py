import io
import re

import numpy
import pytest
from PIL import Image, ImageColor

import mner
from mner.drawing.typesetting import lines, words
from support.corpora import picture

BOX = {"xmin": 16, "ymin": 12, "xmax": 48, "ymax": 48}


def entity(start, end, name, box=None, **more):
    return {"start": start, "end": end, "entity_group": name, "box": box} | more


def sighting(box, time=None, cue="text", score=0.9):
    return {"box": box, "box_score": score, "box_cue": cue, "image_index": 0, "time": time, "duration": time and 1}


def pictured(name, sightings, **more):
    return entity(None, None, "LOC", sightings[0]["box"], word=name, source="picture", sightings=sightings) | more


def boxes_of(page):
    return [re.findall(r'class="box".*?left:(\d+).*?title="(\w+)', part) for part in str(page).split("<figure")[1:]]


def colours_of(*names, types=None):
    text = ";".join(names)
    places = [found.span() for found in re.finditer("[^;]+", text)]
    page = mner.render(text, [entity(*place, kind) for place, kind in zip(places, types or "X" * 99, strict=False)])
    return re.findall(r"--colour:(#\w+)", str(page))


def notes(page):
    return [
        re.sub("(<.*?>| )+", " ", note).strip()
        for note in re.findall('class="note">(.*?)</(?:div|figcaption)>', str(page))
    ]


def outline(page):
    return re.sub(r" style=\S+?\"", "", re.search("<p .*?>(.*)</p>", str(page))[1])


def test_nested_entities_nest_and_crossing_ones_reopen():
    page = mner.render("a b c", [entity(0, 3, "X"), entity(0, 1, "Y"), entity(2, 5, "Z")])
    assert outline(page) == "<mark><mark>a<b>Y</b></mark> <mark>b</mark><b>X</b></mark><mark> c<b>Z</b></mark>"


def test_a_box_has_its_entitys_colour_and_place():
    page = mner.render("a b", [entity(0, 1, "X"), entity(2, 3, "X", BOX)], picture())
    first, second, *_, drawn = re.findall(r"--colour:(#\w+)", str(page))
    assert first != second == drawn
    assert "left:25.000%;top:25.000%;width:50.000%;height:75.000%" in str(page)
    assert re.findall(r'src="(\w+):', str(page)) == ["data"]


def test_markup_stays_text():
    box = {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    found = [entity(0, 8, "<i>X", box, box_cue='"<i>', id="<i>"), pictured("<i>b", [sighting(BOX, cue="logo")])]
    shown = mner.render("<i>a</i> <i>", found, picture())._repr_html_()
    assert "<i>" not in shown and 'title="&lt;i&gt;a&lt;/i&gt; · &quot;&lt;i&gt;"' in shown


def test_entities_of_another_text_are_refused():
    with pytest.raises(ValueError, match="outside its text"):
        mner.render("a", [entity(0, 5, "X")])


def test_a_box_shows_its_cue_and_the_rest_are_said_to_be_missing():
    found = [entity(0, 4, "ORG", BOX, box_cue="logo", box_score=0.931, image_index=0), entity(8, 12, "LOC")]
    page = mner.render("Acme in Oslo", found, picture())
    assert re.findall('<mark class="(\\w+)"', outline(page)) == ["seen", "unseen"]
    assert notes(page) == ["In the picture: 1 Acme logo, 0.93", "Not found in the picture: Oslo"]
    assert ">1 Acme</span>" in str(page)
    assert notes(mner.render("Acme in Oslo", found)) == []


def test_a_page_with_nothing_to_show_says_so():
    assert notes(mner.render(["", "hello"], [[], []])) == ["The post has no text.", "No entities were found."]


def test_each_box_is_on_its_own_image_and_an_older_one_on_the_first():
    found = [entity(0, 1, "X", BOX, image_index=2), {"start": 2, "end": 3, "label": "X", "box": BOX, "box_score": 0.5}]
    page = mner.render("a b", found, [picture(), None, picture(size=(128, 96))])
    assert boxes_of(page) == [[("25", "b")], [("12", "a")]]
    assert notes(page) == ["In the pictures: 1 a image 3 2 b 0.50, image 1", "Image 1: 2 b", "Image 3: 1 a"]
    with pytest.raises(ValueError, match="in image 3, and the post has 1"):
        mner.render("a b", found, picture())


def test_one_thing_has_one_colour_and_one_box():
    full, short, again, firm = colours_of("Elon Musk", "Musk", "ELON MUSK", "Musk", types="PPPO")
    assert full == short == again != firm
    assert len(set(colours_of("Elon Musk", "Musk", "Kimbal Musk"))) == 3
    assert len(set(colours_of("Inès Okafor", "#InesOkafor", "@ines_okafor"))) == 1
    page = mner.render("Musk, Elon Musk", [entity(0, 4, "P", BOX), entity(6, 15, "P", BOX)], picture())
    assert re.findall('title="(.*?)"', str(page)) == ["Elon Musk"]


@pytest.mark.parametrize("type_of_tag", ["P", "MISC"])
def test_a_hashtag_is_seen_with_the_name_that_it_spells(type_of_tag):
    page = mner.render("Inès Okafor #InesOkafor", [entity(0, 11, "P", BOX), entity(13, 23, type_of_tag)], picture())
    assert notes(page) == ["In the picture: 1 Inès Okafor"]
    assert re.findall('<mark class="(\\w+)"', outline(page)) == ["seen", "seen"]
    assert len(set(re.findall(r"--colour:(#\w+)", str(page)))) == 1


def test_a_post_with_no_text_shows_every_sighting_of_its_pictures_names():
    found = [pictured("Oslo", [sighting(BOX), sighting({"xmin": 32, "ymin": 0, "xmax": 48, "ymax": 8})], id="no-03")]
    for page in (mner.render(entities=found, image=picture()), mner.render([{"image": picture()}], [found])):
        assert notes(page) == ["Only in the picture: 1 Oslo LOC, id: no-03, text, 0.90, 2 boxes"]
        assert boxes_of(page) == [[("50", "Oslo"), ("25", "Oslo")]] and "<p " not in str(page)
    assert notes(mner.render(image=picture())) == ["No entities were found."]
    with pytest.raises(ValueError, match="needs start and end, or a word or a name"):
        mner.render("a", [{"entity_group": "X"}])


def test_a_box_that_the_caller_removed_is_not_drawn():
    page = mner.render("Oslo", [entity(0, 4, "LOC", None, sightings=[sighting(BOX)])], picture())
    assert boxes_of(page) == [[]] and notes(page) == ["Not found in the picture: Oslo"]


def test_a_rows_spotted_names_join_its_entities():
    seen = {"box": BOX, "box_cue": "logo", "box_score": 0.8}
    spotted = [
        seen | {"name": "Korvela Oy", "entity_group": "ORG", "id": "k1", "source": "text"},
        {"name": "Zed", "box": BOX | {"xmin": 32}},  # as an older file has it
    ]
    page = mner.render("KV rocks", [entity(0, 2, "ORG", id="k1") | seen, *spotted], picture())
    assert notes(page) == ["In the picture: 1 KV logo, 0.80", "Only in the picture: 2 Zed"]
    assert boxes_of(page) == [[("25", "KV"), ("50", "Zed")]] and "<b>ORG, id: k1</b>" in outline(page)


def test_a_clip_shows_a_few_frames_and_every_name_among_them(tmp_path):
    frames = [Image.new("RGB", (64, 48), (20 * second, 0, 0)) for second in range(12)]
    frames[0].save(clip := tmp_path / "x.gif", save_all=True, append_images=frames[1:], duration=1000)
    often = pictured("Oslo", [sighting(BOX, second) for second in (1, 2, 3, 4, 5, 6, 7, 9, 10)])
    page = mner.render("", [often, pictured("Bergen", [sighting(BOX, 11, score=0.5)])], clip)
    assert notes(page)[:3] == [
        "Only in the picture: 1 Oslo LOC, text, 0.90, at 0:01.0, 0:09.0 2 Bergen LOC, text, 0.50, at 0:11.0",
        "Names were found in 10 frames, and 8 of those are shown.",
        "At 0:01.0: 1 Oslo",
    ]
    assert notes(page)[-1] == "At 0:11.0: 2 Bergen"
    reds = [Image.open(io.BytesIO(photo.jpeg)).getpixel((0, 0))[0] for photo in page.posts[0].photos]
    assert reds == pytest.approx([20, 40, 60, 80, 100, 120, 140, 220], abs=3)
    assert notes(mner.render("a", [], clip)) == ["No entities were found.", "At 0:00.0"]


def test_a_tall_screenshot_stays_wide_enough_to_read(tmp_path):
    stripes = Image.fromarray(numpy.tile(numpy.array([0, 0, 255, 255], numpy.uint8), (16_000, 160)))
    page = mner.render(image=stripes)
    shown = numpy.array(Image.open(io.BytesIO(page.posts[0].photos[0].jpeg)).convert("L"))
    assert shown.shape == (16_000, 640) and shown[0, 0] < 20 and shown[0, 2] > 235
    page.save(tmp_path / "x.png")
    assert Image.open(tmp_path / "x.png").height > 12_000


def test_many_things_have_colours_of_their_own_under_white_letters():
    colours = colours_of(*map(str, range(60)))
    parts = numpy.array([ImageColor.getrgb(colour) for colour in colours]) / 255
    luminance = numpy.where(parts < 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    assert len(set(colours)) == 60
    assert (1.05 / (luminance + 0.05)).min() >= 4.5


def test_utf16_offsets_mark_the_same_words():
    pages = [mner.render("😀😀 Bo", [entity(start, start + 2, "X", word="Bo")]) for start in (3, 5)]
    assert [outline(page) for page in pages] == ["😀😀 <mark>Bo<b>X</b></mark>"] * 2


def test_a_png_has_the_text_beside_the_boxed_photo(tmp_path):
    box = {"xmin": 12, "ymin": 32, "xmax": 36, "ymax": 48}
    page = mner.render("Bo in Oslo", [entity(0, 2, "X", box), entity(6, 10, "X")], Image.new("RGB", (48, 64)))
    page.save(tmp_path / "new" / "x.PNG")
    pixels = numpy.array(Image.open(tmp_path / "new" / "x.PNG", formats=["PNG"]))
    text, photo = pixels[:, :600], pixels[:, 600:]
    seen, unseen = (ImageColor.getrgb(mention.colour) for mention in page.posts[0].highlights)

    def where(part, colour):
        return numpy.argwhere((part == colour).all(-1))

    assert len(where(text, seen)) > 5 * len(where(text, unseen)) / 2 > 0
    assert len(where(photo, unseen)) == 0
    corner, drawn = where(photo, (0, 0, 0)).min(0), where(photo, seen)
    shares = (numpy.array([drawn.min(0), drawn.max(0)]) - corner) / (where(photo, (0, 0, 0)).max(0) - corner)
    assert [shares[0, 1], shares[1, 1], shares[1, 0]] == pytest.approx([0.25, 0.75, 0.75], abs=0.01)


@pytest.mark.parametrize("name", ["x.png", "x.html"])
def test_any_text_and_image_can_be_saved(name, tmp_path):
    text = "B\ud83do 東京 😀\ufe0f\x00\r\n" + "w" * 300
    found = [entity(0, 3, "X", {"xmin": 0, "ymin": 0, "xmax": 1, "ymax": 1}), entity(2, len(text), "Y")]
    posts = [{"text": text, "image": [picture(size=(1, 1)), picture(size=(2000, 1))]}, ""]
    mner.render(posts, [found, []]).save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"\x89PNG" if name == "x.png" else b"<!doctype")


def test_a_png_too_tall_is_refused(tmp_path):
    with pytest.raises(ValueError, match="20,000 pixels tall"):
        mner.render("a\n" * 100_000, []).save(tmp_path / "x.png")
    assert not (tmp_path / "x.png").exists()


def test_lines_fit_and_follow_the_scripts_direction():
    def set_in(text, width):
        return ["".join(word.text for word in line).split() for line in lines(words(text, 20), width)]

    assert set_in("one two three\nfour", 100) == [["one", "two"], ["three"], ["four"]]
    assert set_in("אב גד New York הו", 900) == [["הו", "New", "York", "גד", "אב"]]
