import io
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy
import onnx
import pytest
from PIL import Image, ImageDraw, ImageFont

from mner.inference.backends.disk_cache import cached_ocr
from mner.linking.written_names import Writing
from mner.perception import ocr, ocr_lines, ocr_networks
from mner.perception.ocr import WrittenWord, read_words
from mner.perception.ocr_networks import Letter, Networks
from mner.processing.entities import Box
from mner.processing.media.pixels import ImageSettings, prepare_image
from support.boxed import sign

LINES = ("Ingrid Bjorklund joins", "Quayside Rowing in July")


def page(lines, size=(400, 130), letters=28, ink="black", paper="white", mode="RGB"):
    """`lines` maps a height on the page to the text there."""
    image = Image.new(mode, size, paper)
    for top, text in lines.items():
        ImageDraw.Draw(image).text((20, top), text, ink, ImageFont.load_default(letters))
    return image


def as_kept(image):
    image.save(saved := io.BytesIO(), "PNG", compress_level=1)
    return prepare_image(saved.getvalue(), ImageSettings(64, False, (0, 0, 0), (1, 1, 1), 8), reads_text=True).picture


def texts(image):
    return [word.text for word in read_words(image)]


@pytest.mark.parametrize(
    ("turn", "ink", "paper"),
    [(0, "black", "white"), (0, "silver", "navy"), *((turn, "black", "white") for turn in (1, 2, 3))],
)
def test_words_come_in_reading_order_and_their_boxes_fit_the_ink(turn, ink, paper):
    image = page({20: LINES[0], 60: LINES[1]}, ink=ink, paper=paper).rotate(-90 * turn, expand=True)
    words = read_words(image)
    assert [(word.text, word.line, word.turn) for word in words] == [
        (text, number, turn) for number, line in enumerate(LINES) for text in line.split()
    ]
    assert words[0].upright_box.xmax < words[1].upright_box.xmin
    is_ink = numpy.abs(numpy.asarray(image, int) - image.getpixel((0, 0))).max(axis=2) > 64
    for word in words:
        left, top, right, bottom = map(round, word.box.scaled(*image.size))
        rows, columns = is_ink[top:bottom, left:right].nonzero()
        assert (numpy.ptp(rows) + 1) * (numpy.ptp(columns) + 1) > 0.65 * (right - left) * (bottom - top)
        is_ink[top:bottom, left:right] = False
    assert not is_ink.any()


def test_a_screenshot_gives_each_place_of_a_name_and_none_of_a_lookalike():
    seen = Writing(
        read_words(page({10: "Ingrid Holm wrote", 55: "please thank Ingrid", 100: "Holm for it"}, (320, 150)))
    )
    assert sorted(len(match.boxes) for match in seen.find("Ingrid Holm")) == [1, 2]
    assert seen.find("Ingrid Holt") == seen.find("Ford") == []


def test_a_tall_screenshot_is_read_in_tiles_whose_edges_cut_no_line(monkeypatch):
    monkeypatch.setattr(ocr_lines, "TILE", 256)
    seen, text_map = [], Networks.text_map
    monkeypatch.setattr(Networks, "text_map", lambda self, tile: seen.append(tile.size) or text_map(self, tile))
    image = as_kept(page({246: LINES[0], 3550: LINES[1]}, (192, 3584), letters=14))
    assert texts(image) == " ".join(LINES).split()
    assert max(map(max, seen)) == 256 + 2 * ocr_lines.TILE_MARGIN


@pytest.mark.parametrize(
    ("size", "kept"), [((1080, 12000), (1080, 12000)), ((3000, 1500), (2560, 1280)), ((400, 62500), (320, 50000))]
)
def test_a_picture_keeps_the_pixels_that_its_print_needs(size, kept):
    assert as_kept(Image.new("L", size)).size == kept


def test_a_large_picture_is_looked_at_closely_only_if_it_has_small_print(monkeypatch):
    monkeypatch.setattr(ocr_lines, "FIRST_SHORT_SIDE", 160)
    scales, look = [], ocr_lines._look
    monkeypatch.setattr(ocr_lines, "_look", lambda *given: scales.append(given[-1]) or look(*given))
    for letters in (28, 12):
        assert texts(page({20: LINES[0], 80: LINES[1]}, (384, 320), letters)) == " ".join(LINES).split()
    assert scales == [0.5, 0.5, 1]


def test_a_long_line_is_read_in_pieces_that_lose_no_letter(monkeypatch):
    monkeypatch.setattr(ocr_networks, "PIECE", 200)
    assert texts(page({40: LINES[1]})) == LINES[1].split()


def test_a_line_that_reads_upward_is_whole_though_the_detector_breaks_it(monkeypatch):
    text_map = Networks.text_map

    def broken(*given):
        chances = text_map(*given)
        top = chances.max(axis=1).round().argmax()
        chances[top + 30 : top + 36] = 0
        return chances

    monkeypatch.setattr(Networks, "text_map", broken)
    assert texts(page({40: "QUAYSIDE"}).rotate(90, expand=True)) == ["QUAYSIDE"]


def test_a_faint_mark_counts_only_if_it_reads_as_text(monkeypatch):
    text_map = Networks.text_map
    monkeypatch.setattr(Networks, "text_map", lambda *given: text_map(*given) / 20)
    assert texts(page({20: "Quayside", 80: "17"})) == ["Quayside"]


def test_white_letters_on_nothing_are_read():
    assert texts(as_kept(page({40: "Quayside"}, ink="white", paper=(255, 255, 255, 0), mode="RGBA"))) == ["Quayside"]


@pytest.mark.parametrize("size", [(1, 1), (900, 3), (9, 9), (8, 700)])
def test_a_sliver_holds_no_words(size):
    assert texts(Image.new("RGB", size)) == []


def test_threads_read_what_one_does():
    images = [page({40: word}, (160, 96)) for word in LINES[1].split()]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read_words, images)) == list(map(read_words, images))


def test_words_follow_the_lines_spaces_and_have_its_confidence(monkeypatch):
    letters = [Letter(text, 0.99 if at % 2 else 0.95, (at + 1) / 18) for at, text in enumerate("Famous Sunday 市场")]
    monkeypatch.setattr(Networks, "letters", lambda *_: letters)
    words = read_words(sign("Famous Sunday")[0])
    assert [word.text for word in words] == ["Famous", "Sunday", "市", "场"]
    assert [word.confidence for word in words] == pytest.approx([0.97] * 4, abs=0.001)
    assert Writing(words).find("US") == Writing(words).find("Sun") == [] and Writing(words).find("市场")


def test_stored_words_are_dropped_when_the_models_change(tmp_path, monkeypatch):
    first, second = ([WrittenWord(text, 0.9, 0, Box(0, 0, 1, 1), 3)] for text in ("Acme", "Bank"))
    monkeypatch.setenv(ocr.MODELS_VARIABLE, str(tmp_path))
    for model, words, expected in ((b"one", first, first), (b"one", second, first), (b"two", second, second)):
        (tmp_path / "rec.onnx").write_bytes(model)
        assert cached_ocr(lambda _, words=words: words, tmp_path / "cache")(page({})) == expected


@pytest.mark.parametrize("library", ["rapidocr", "onnxruntime"])
def test_without_a_library_it_warns_once_and_names_both(monkeypatch, caplog, library):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setenv(ocr.MODELS_VARIABLE, f"a folder that only the test of {library} names")
    assert read_words(sign("Acme")[0]) == read_words(sign("Bank")[0]) == []
    assert caplog.text.count("pip install rapidocr onnxruntime") == 1


@pytest.mark.slow
def test_own_models_may_keep_their_dictionary_in_a_file(tmp_path, monkeypatch):
    models = {
        part: next(path for path in (files("rapidocr") / "models").iterdir() if f"_{part}_" in path.name)
        for part in ("det", "rec")
    }
    shutil.copy(models["det"], tmp_path / "det.onnx")
    graph = onnx.load(models["rec"])
    characters = next(entry.value for entry in graph.metadata_props if entry.key == "character")
    del graph.metadata_props[:]
    onnx.save(graph, tmp_path / "rec.onnx")
    monkeypatch.setenv(ocr.MODELS_VARIABLE, str(tmp_path))
    with pytest.raises(FileNotFoundError, match="holds no dictionary"):
        read_words(sign("Acme")[0])
    (tmp_path / "letters.txt").write_text(characters, encoding="utf-8")
    assert [word.text for word in read_words(sign("Acme")[0])] == ["Acme"]
