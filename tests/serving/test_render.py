import re

import pytest

import mner
from support.corpora import picture


def entity(start, end, name, box=None):
    return {"start": start, "end": end, "entity_group": name, "box": box}


def outline(page):
    return re.sub(r" style=\S+?\"", "", re.search("<p .*?>(.*)</p>", page.body)[1])


def test_nested_entities_nest_and_crossing_ones_reopen():
    page = mner.render("a b c", [entity(0, 3, "X"), entity(0, 1, "Y"), entity(2, 5, "Z")])
    assert outline(page) == "<mark><mark>a<b>Y</b></mark> <mark>b</mark><b>X</b></mark><mark> c<b>Z</b></mark>"


def test_a_box_has_its_entitys_colour_and_place():
    box = {"xmin": 16, "ymin": 12, "xmax": 48, "ymax": 48}
    page = mner.render("a b", [entity(0, 1, "X"), entity(2, 3, "X", box)], picture())
    first, second, drawn = re.findall(r"--colour:(#\w+)", page.body)
    assert first != second == drawn
    assert "left:25.00%;top:25.00%;width:50.00%;height:75.00%" in page.body
    assert re.findall(r'src="(\w+):', str(page)) == ["data"]


def test_markup_stays_text():
    box = {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    shown = mner.render("<i>a</i> <i>", [entity(0, 8, "<i>X", box)], picture())._repr_html_()
    assert "<i>" not in shown and shown.count("&lt;i&gt;") == 4


def test_entities_of_another_text_are_refused():
    with pytest.raises(ValueError, match="outside its text"):
        mner.render("a", [entity(0, 5, "X")])
