"""The built-in models, on text that breaks taggers. The first run downloads their base models."""

import json
import re
from pathlib import Path
from unicodedata import normalize

import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw
from transformers import pipeline

import mner
from mner.drawing.screenshot import SAMPLE_POST, Screenshot
from mner.evaluation.grounded_metrics import hits
from mner.hub.builtin import download
from mner.hub.builtin.assemble import HERE, NAMES, WEIGHTS
from mner.perception.ocr import read_words
from mner_command import main
from support.batches import about, names
from support.boxed import sign

pytestmark = pytest.mark.slow
POST = "Grace Hopper joined the US Navy"
FOUND = [("Grace Hopper", "PER"), ("US Navy", "ORG")]


@pytest.fixture(scope="module")
def base():
    return pipeline("multimodal-ner", device="cpu")


@pytest.fixture(scope="module")
def small():
    return pipeline("multimodal-ner", model=mner.builtin("small", images=False), device="cpu")


def test_the_default_model_is_auto_and_the_weights_are_small(base):
    assert base.model.name_or_path == mner.builtin("auto")
    assert "snapshots" not in Path(base.model.name_or_path, "config.json").read_text()
    sizes = {name: (HERE / name / WEIGHTS).stat().st_size for name in (*NAMES, "grounder", "linker")}
    assert max(sizes.pop("multilingual"), sizes.pop("large")) <= 20_000_000 and max(sizes.values()) <= 10_000_000


def test_the_example_boxes_grace_hopper(capsys):
    assert main(["example"]) == 0
    entities = [json.loads(line) for line in capsys.readouterr().out.splitlines()[1:]]
    assert names(entities) == FOUND
    assert hits(entities[0]["box"], [[40, 12, 500, 598]])


def test_small_finds_them_too_and_without_its_image_parts_takes_no_image(small):
    assert names(small("Barack Obama visits Paris")) == [("Barack Obama", "PER"), ("Paris", "LOC")]
    with pytest.raises(ValueError, match="images=False"):
        small("Paris", image=sign("Paris")[0])
    with pytest.raises(ValueError, match="cannot take labels"):
        small("Paris", labels=["city"])


def test_a_written_name_is_boxed_and_another_is_not(base):
    image, box = sign("PHILLIES")
    phillies, yankees = base("Phillies sign a pitcher from the Yankees", image=image)
    assert hits(phillies["box"], [box]) and phillies["box_cue"] in ("text", "logo") and yankees["box"] is None
    assert [seen["name"] for seen in base.spot(image, ["Nike", "Phillies"])] == ["Phillies"]


def test_after_the_documented_blur_the_ocr_reads_no_persons_name(base, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/picture-names.md").read_text()
    [example] = [code for code in re.findall("```python(.*?)```", page, re.DOTALL) if "GaussianBlur" in code]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("transformers.pipeline", lambda _: base)
    Screenshot(SAMPLE_POST).image.save("screenshot.png")
    exec(example, {})
    before, after = (
        " ".join(word.text for word in read_words(Image.open(name))) for name in ("screenshot.png", "blurred.png")
    )
    people = "Marie|Curie|Albert|Einstein|Max|Planck"
    assert len(re.findall(people, before)) == 8 and re.findall(people, after) == []
    assert all(word in after for word in ("Warsaw", "Brussels", "only person"))


def test_a_face_gets_the_same_box_under_any_name_and_none_beside_another(base):
    portrait = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    assert base("Ada Lovelace at work", image=portrait)[0]["box"] is None  # the name tag says Hopper
    portrait = portrait.crop((0, 0, 512, 440))
    [hers], [his] = (base(f"{name} at work", image=portrait) for name in ("Ada Lovelace", "Alan Turing"))
    assert hers["box_cue"] == "person" and (hers["box"], hers["box_score"]) == (his["box"], his["box_score"])
    pair = Image.new("RGB", (1024, 440))
    for left in (0, 512):
        pair.paste(portrait, (left, 0))
    assert [entity["box"] for entity in base("Ada Lovelace meets Alan Turing", image=pair)] == [None, None]


def test_the_default_pipeline_takes_labels(base):
    found = base("Take 200 mg of ibuprofen", labels=["Drug", "dose"])
    assert names(found) == [("200 mg", "dose"), ("ibuprofen", "Drug")]


def test_the_default_pipeline_reads_other_languages_and_leaves_particles_outside(base):
    texts = [
        "김연아는 서울에서 태어났다",
        "马云在杭州创办了阿里巴巴",
        "Ангела Меркель живёт в Берлине",
        "我在北京工作",
        "他住在上海",
    ]
    found = [[entity["word"] for entity in entities] for entities in base([*texts, "日本の首都は東京です"])]
    assert found[:3] == [["김연아", "서울"], ["马云", "杭州", "阿里巴巴"], ["Ангела Меркель", "Берлине"]]
    assert found[3:] == [["北京"], ["上海"], ["日本", "東京"]]


def test_a_model_that_was_chosen_is_never_swapped(small):
    assert small.model.config.other_readers == {} and small.is_ready(["我在北京工作"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Starting:\nSalah\nMane\nFirmino", ["Salah", "Mane", "Firmino"]),
        ("Night out in Georgia\n\nTech stocks fell", ["Georgia"]),
        ("Shaquille O&#x27;Neal met Pel&eacute;", ["Shaquille O&#x27;Neal", "Pel&eacute;"]),
        ("Lunch at McDonald's", ["McDonald's"]),
        ("the U.S. economy", ["U.S."]),
        ("𝗧𝗮𝘆𝗹𝗼𝗿 𝗦𝘄𝗶𝗳𝘁 plays in Ｌｏｎｄｏｎ", ["𝗧𝗮𝘆𝗹𝗼𝗿 𝗦𝘄𝗶𝗳𝘁", "Ｌｏｎｄｏｎ"]),
        ("Obama's speech", ["Obama"]),
        ("BARACK OBAMA VISITS PARIS", ["BARACK OBAMA", "PARIS"]),
    ],
)
def test_text_as_people_write_it(base, text, words):
    assert [entity["word"] for entity in base(text)] == words


def test_a_first_run_says_what_it_downloads_in_one_line(monkeypatch, caplog):
    fetched = []
    monkeypatch.setattr(download, "hf_hub_download", lambda *file, **_: fetched.append(file))
    download.download("base", [{"repo": "team/absent", "revision": "a" * 40, "files": {"a": 10**9, "b": 10**8}}])
    assert caplog.messages == ["Downloading 1.1 GB for the model base, once: team/absent"] and len(fetched) == 2


@pytest.mark.parametrize(
    "before",
    ["👩\u200d🚀 ", "Zoe\u0308's\tnews:\r\n", "\x00\x07  ", "\u200b \ufe0f ", "x" * 5000 + " ", "北京 "],
    ids=range(6),
)
def test_odd_characters_shift_no_offset(base, before):
    text = before + POST
    found = base(text, threshold=0.3)  # Chinese just before a name makes an English reader less sure of it
    assert names(found)[-2:] == FOUND
    assert all(entity["word"] == text[entity["start"] : entity["end"]] for entity in found)


def test_typed_and_spaced_out_text_agree(base):
    typed, spaced = base(["Obama's at the #NBA finals, with @NASA!", "Obama ' s at the # NBA finals , with @ NASA !"])
    assert names(typed) == names(spaced) and {"Obama", "NASA"} <= dict(names(typed)).keys()
    assert "NASA" not in dict(names(base("Obama visits @NASA", handles=False)))


def test_composed_and_decomposed_accents_agree(base):
    composed, decomposed = (base(normalize(form, "Zoë Kravitz loves São Paulo")) for form in ("NFC", "NFD"))
    assert [entity["score"] for entity in composed] == [entity["score"] for entity in decomposed] != []


def test_a_link_changes_nothing(base):
    assert base(POST + " https://t.co/Paris") == about(base(POST))


def test_an_article_is_read_to_its_end(small):
    sentence = "Barack Obama visits Paris and then he goes back home. "
    found = small(sentence * 2000)
    starts = [entity["start"] for entity in found if entity["word"] == "Paris"]
    assert starts == list(range(sentence.index("Paris"), len(sentence) * 2000, len(sentence)))


def test_a_picture_without_the_entity_gives_no_box(base):
    stripes = Image.new("RGB", (400, 300), "skyblue")
    ImageDraw.Draw(stripes).rectangle((0, 200, 400, 300), fill="green")
    assert [entity["box"] for entity in base(POST, image=stripes)] == [None, None]


def test_ground_tells_a_face_from_a_flag(base):
    face, flag = base.ground(get_sample_data("grace_hopper.jpg", asfileobj=False), ["a face", "a flag"])
    assert hits(face[0]["box"], [[165, 120, 360, 335]]) and flag[0]["box"]["xmin"] < 20
