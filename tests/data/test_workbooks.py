import io
import zipfile

import openpyxl
import pytest
from openpyxl.drawing.image import Image

from mner.data.post_files import PostFile
from mner.data.tables.image_cells import images_in
from mner.processing.media.images import load_image
from support.corpora import picture

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def book():
    return openpyxl.Workbook()


@pytest.fixture
def read(book, tmp_path):
    """`edits` change the saved XML to what other programs write."""

    def records(*rows, edits=(), parts=None):
        for row in rows:
            book.active.append(row)
        book.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "p.xlsx", "w") as new:
            contents = {name: old.read(name) for name in old.namelist()}
            contents[SHEET] = contents[SHEET].replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>")
            for name, before, after in edits:
                assert before.encode() in contents[name]
                contents[name] = contents[name].replace(before.encode(), after.encode())
            for name, content in (contents | (parts or {})).items():
                new.writestr(name, content)
        return [list(record.values()) for _, record in PostFile(tmp_path / "p.xlsx").records()]

    return records


@pytest.mark.parametrize("saved", ["<v/>", "<v>0</v>"])
def test_a_post_that_starts_with_an_equals_sign(read, saved):
    posts = [["=) Bo is in Lima"], ["=> Ada at the G20"], ["=D"], ["=Ada Quill wins"]]
    assert read(["text"], *posts, edits=[(SHEET, "<v/>", saved)]) == posts


def test_a_real_formula_gives_its_saved_value(read):
    edits = [(SHEET, "<v/>", "<v>0</v>")]
    assert read(["text", "n"], ["a", "=SUM(C2:D2) * 'My sheet'!A1"], ["b", '=LEN("a b")-3'], edits=edits) == [
        ["a", 0],
        ["b", 0],
    ]


def test_a_text_that_was_never_computed_is_refused(read):
    with pytest.raises(ValueError, match="row 2: the formula '=B2&C2' has no saved value"):
        read(["text", "first", "last"], ["=B2&C2", "Ada", "Quill"])


def test_escapes_are_undone_once(read):
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    strings = f'<sst xmlns="{main}"><si><t>a_x005F_x1080_b_x005F_x000D_c_x000D__xD83C__xDF89_</t></si></sst>'
    edits = [
        ("[Content_Types].xml", "</Types>", f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'),
        (SHEET, 't="n"><v>7<', 't="s"><v>0<'),
    ]
    assert read(["text"], ["banner_x1080_v2.jpg"], [7], edits=edits, parts={"xl/strings.xml": strings}) == [
        ["banner_x1080_v2.jpg"],
        ["a_x1080_b_x000D_c\r🎉"],
    ]


def test_an_image_column_gives_its_links_and_pictures(book, read, tmp_path):
    rows = [["text", "Image"], ["a", "View"], ["b", '=HYPERLINK("b.jpg","photo")'], ["c", "https://a.test/c"], ["d"]]
    for row in rows:
        book.active.append(row)
    for place, target in {"A2": "https://a.test/post", "B2": "my%20a.jpg", "B4": "https://a.test/stale"}.items():
        book.active[place].hyperlink = target
    for place, colour in [("B1", "black"), ("B5", "red"), ("B5", "blue"), ("C7", "green")]:
        picture(colour=colour).save(tmp_path / f"{colour}.png")
        book.active.add_image(Image(tmp_path / f"{colour}.png"), place)
    found = read()
    assert found[:3] == [["a", "my a.jpg"], ["b", "b.jpg"], ["c", "https://a.test/c"]]
    assert [(text, [load_image(one).image for one in images_in(cell, tmp_path)]) for text, cell in found[3:]] == [
        (text, [load_image(tmp_path / f"{colour}.png").image for colour in colours])
        for text, colours in [("d", ["red", "blue"]), ("", ["green"])]
    ]


def test_a_picture_inside_a_cell_is_named(read):
    with pytest.raises(ValueError, match="row 2: a picture inside a cell"):
        read(["text", "image"], ["a", "#VALUE!"], edits=[(SHEET, 'r="B2"', 'r="B2" vm="1"')])


def test_a_sheet_of_the_greatest_width(read):
    numbers = list(range(1, 16_384))
    assert read(["text", *(f"n{number}" for number in numbers)], ["a", *numbers]) == [["a", *numbers]]
