import shutil
import sys
from importlib.resources import files

import onnx
import pytest

from mner.linking.written_names import Writing
from mner.perception import ocr
from mner.perception.ocr import read_words
from mner.processing.entities import Box
from support.boxed import sign


@pytest.mark.slow
def test_ocr_reads_a_sign_and_its_place():
    image, box = sign("Acme Bank")
    [match] = Writing(read_words(image)).find("Acme Bank")
    assert match.box.scaled(*image.size).overlap(Box(*box)) > 0.6


def test_words_follow_the_lines_spaces_and_have_its_confidence(monkeypatch):
    class Found:
        txts, scores = ("Famous Sunday 市场",), (0.8,)
        word_results = (
            [(letter, 0.1, [(10 * at, 0), (10 * at + 10, 20)]) for at, letter in enumerate("FamousSunday市场")],
        )

    monkeypatch.setattr(ocr, "_library", lambda *_: lambda _: Found)
    words = read_words(sign("", size=(400, 400))[0])
    assert [(word.text, word.confidence) for word in words] == [
        (text, 0.8) for text in ("Famous", "Sunday", "市", "场")
    ]
    assert words[1].box == pytest.approx((0.15, 0, 0.3, 0.05))
    assert Writing(words).find("US") == Writing(words).find("Sun") == [] and Writing(words).find("市场")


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
