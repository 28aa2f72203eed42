import json

import datasets
import openpyxl
import pytest

from mner.data.corpora.catalog import export_corpus, from_dataset, load_corpus
from support.corpora import picture, voc, write_json_lines

WORDS = ["Bank", "of", "Oslo", "fell"]
EXPECTED = [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]
MRC = {"context": " ".join(WORDS), "query": "?"}
LAYOUTS = {
    "W2NER": [{"sentence": WORDS, "ner": [{"index": [0, 1, 2], "type": "ORG"}, {"index": [2], "type": "LOC"}]}],
    "SpERT": [
        {"tokens": WORDS, "entities": [{"start": 0, "end": 3, "type": "ORG"}, {"start": 2, "end": 3, "type": "LOC"}]}
    ],
    "OneIE": [
        {
            "tokens": WORDS,
            "entity_mentions": [
                {"start": 0, "end": 3, "entity_type": "ORG"},
                {"start": 2, "end": 3, "entity_type": "LOC"},
            ],
        }
    ],
    "MRC": [
        MRC | {"entity_label": "ORG", "span_position": ["0;2"], "qas_id": "0.1"},
        MRC | {"entity_label": "LOC", "span_position": ["2;2"], "qas_id": "0.2"},
        MRC | {"entity_label": "PER", "span_position": [], "qas_id": "0.3"},
    ],
    "characters": [
        {"text": " ".join(WORDS), "entities": [[0.0, 12.0, "ORG"], {"start": 8, "end": 12, "label": "LOC"}]}
    ],
}


def entities(corpus):
    return [[(row["text"][e["start"] : e["end"]], e["type"]) for e in row["entities"]] for row in corpus.rows("train")]


def corpus_of(folder, content, name="own", file="train.txt"):
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_bytes(content.encode())
    return load_corpus(name, folder)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("as_lines", [False, True])
def test_nested_layouts(tmp_path, layout, as_lines):
    records = LAYOUTS[layout]
    content = "\r\n".join(map(json.dumps, records)) if as_lines else json.dumps(records, indent=2)
    assert entities(corpus_of(tmp_path, "\ufeff" + content, "ace2004", "mrc-ner.train")) == [EXPECTED]


def test_conll_columns(tmp_path):
    content = "-DOCSTART- -X- O O\n\nAda NNP I-NP I-PER\nBo NNP I-NP B-PER\nran VBD I-VP O\r\n \r\n\nOslo X X S-LOC"
    assert entities(corpus_of(tmp_path, content, "conll2003")) == [[("Ada", "PER"), ("Bo", "PER")], [("Oslo", "LOC")]]


def test_twitter_names_other_misc_and_finds_images(tmp_path):
    (tmp_path / "twitter2015_images").mkdir()
    picture().save(tmp_path / "twitter2015_images" / "7.jpg", "PNG")
    content = "IMGID:7\n\u00a0\tO\n#Cup\tB-OTHER\n\nIMGID:8\nBo\tI-PER"
    corpus = corpus_of(tmp_path, content, "twitter2015", "twitter2015/train.txt")
    assert entities(corpus) == [[("#Cup", "MISC")], [("Bo", "PER")]]
    assert corpus.counts() == {"train": {"rows": 2, "entities": 2, "images": 1}}


def test_cp_mner_has_a_character_a_word(tmp_path):
    assert entities(corpus_of(tmp_path, "IMGID:山水\n王 B-人\n维 I-人\n画 O\n", "cp_mner")) == [[("王 维", "人")]]


def test_gmner_boxes_belong_to_names(tmp_path):
    (tmp_path / "xml").mkdir()
    (tmp_path / "xml" / "1.xml").write_text(voc([(["Bo"], [1, 2, 3, 4]), (["Bo"], [5, 6, 7, 8])]))
    content = "IMGID:1\nBo\tB-PER\nOslo\tB-LOC\n\nIMGID:2\nBo\tB-PER\n"
    rows = corpus_of(tmp_path, content, "twitter_gmner", "txt/train.txt").rows("train")
    assert [[e["boxes"] for e in row["entities"]] for row in rows] == [[[[1, 2, 3, 4], [5, 6, 7, 8]], []], [[]]]


def test_flickr_scales_boxes_to_the_image(flickr):
    captions = load_corpus("flickr30k_entities", flickr)
    assert entities(captions)[0] == [("a red one", "people"), ("town", "scene")]
    phrases = load_corpus("flickr30k_phrases", flickr).rows("train")[0]["phrases"]
    assert phrases == [{"phrase": "a red one", "type": "people", "boxes": [[4, 8, 32, 40]]}]


def test_an_edited_file_is_read_again(tmp_path):
    assert entities(corpus_of(tmp_path, "Bo B-PER")) == [[("Bo", "PER")]]
    assert entities(corpus_of(tmp_path, "Bo B-ORG")) == [[("Bo", "ORG")]]


def test_an_export_holds_its_images(twitter, tmp_path):
    corpus = load_corpus("twitter2017", twitter)
    export_corpus(corpus.splits, tmp_path)
    opened = datasets.load_dataset(str(tmp_path))
    assert (set(opened), opened["test"][0]["image"].size) == ({"train", "validation", "test"}, (64, 48))
    again = load_corpus("own", tmp_path)
    assert entities(again) == entities(corpus)
    assert again.rows("dev")[0]["image"]["bytes"] == (twitter / "images" / "0.jpg").read_bytes()


def test_a_dataset_with_class_labels():
    tags = datasets.List(datasets.ClassLabel(names=["O", "B-PER"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    rows = datasets.Dataset.from_dict({"tokens": [["hi", "Bo"]], "ner_tags": [[0, 1]]}, features=features)
    assert entities(from_dataset(rows)) == [[("Bo", "PER")]]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Bo", "entities": [[0, 3, "PER"]]}, "outside its text of 2 characters"),
        ({"text": "Bo", "entities": [{"start": 0, "type": "PER"}]}, "the key 'end' is missing"),
        ({"tokens": ["Bo"], "ner_tags": ["PER"]}, "unknown label 'PER'"),
        ({"tokens": ["Bo"], "ner_tags": []}, "1 tokens but 0"),
        ({"sentence": WORDS, "ner": [{"index": [0, 2], "type": "ORG"}]}, "gaps"),
        ({"sentence": WORDS, "ner": [{"index": ["0"], "type": "ORG"}]}, "list of whole numbers"),
        (
            {"text": "😀 Bo ran", "entities": [{"start": 3, "end": 5, "type": "PER", "text": "Bo"}]},
            "count UTF-16 units",
        ),
        (
            {"text": "Bo ran", "entities": [{"start": 3, "end": 6, "type": "PER", "word": "Bo"}]},
            "is 'ran', but says 'Bo'",
        ),
        ({"tweet": "Bo"}, "no known layout"),
    ],
)
def test_bad_records_name_file_and_row(tmp_path, record, cause):
    write_json_lines(tmp_path / "train.jsonl", [{"text": "fine", "entities": []}, record])
    with pytest.raises(ValueError, match=f"train.jsonl, line 2: .*{cause}"):
        load_corpus("own", tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        "1 Ada B-PER\n2 Quill I-PER\n3 7 O\n",
        "Ada B-PER\u00a0\nQuill I-PER \u00a0\n7 O\u200b\n\u00a0\n",
        '{"tokens": ["Ada", "Quill", "7"], "ner_tags": ["B-PER\u00a0", "I-PER", "O"]}',
        '{"text": "Ada Quill 7", "entities": [[0, 10, "PER"], [0, 9, "PER"]]}',
    ],
    ids=["an index column", "no-break spaces", "the same in JSON", "a space in the span"],
)
def test_untidy_labels_are_the_tidy_ones(tmp_path, content):
    corpus = corpus_of(tmp_path, content)
    assert (corpus.rows("train")[0]["text"], entities(corpus)) == ("Ada Quill 7", [[("Ada Quill", "PER")]])


@pytest.mark.parametrize(
    "content",
    [
        "s1\tBo\tB-PER\ns1\truns\tO\n\ns2\tAda\tB-PER\ns2\twalks\tO\n",
        "s1\tBo\tB-PER\ns1\truns\tO\ns2\tAda\tB-PER\ns2\twalks\tO\n",
        "news 1 Bo NNP B-PER\nnews 2 runs VBZ O\n\nblog 1 Ada NNP B-PER\nblog 2 walks VBZ O\n",
        "1-1\tBo\tB-PER\n1-2\truns\tO\n\n2-1\tAda\tB-PER\n2-2\twalks\tO\n",
    ],
    ids=["sentence ids", "no blank lines", "a document and an index", "word ids"],
)
def test_ids_before_the_words_are_not_the_words(tmp_path, content):
    corpus = corpus_of(tmp_path, content, file="train.tsv")
    assert [row["text"] for row in corpus.rows("train")] == ["Bo runs", "Ada walks"]
    assert entities(corpus) == [[("Bo", "PER")], [("Ada", "PER")]]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("train.csv", """text,entities\nBo runs,"[{'start': 0, 'end': 2, 'type': 'PER'}]"\nhi,\n"""),
        ("posts.csv", '\ufeffText;Entities\r\nBo runs;"[[0, 2, ""PER""]]"\r\nhi;[]\r\n'),
        ("train.tsv", "tokens\tner_tags\n['Bo', 'runs']\t['B-PER', 'O']\n['hi']\t['O']\n"),
        ("train.csv", "text\tentities\nBo runs\t[(0, 2, 'PER')]\nhi\t[]\n"),
    ],
)
def test_a_table_has_a_row_a_post(tmp_path, file, content):
    assert entities(corpus_of(tmp_path, content, file=file)) == [[("Bo", "PER")], []]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "entities"], ["Bo", '[{"start": 0, "end": 2, "type": "PER", "visible": null}]'], [2024]):
        book.active.append(row)
    book.save(tmp_path / "train.xlsx")
    rows = load_corpus("own", tmp_path).rows("train")
    assert [(row["text"], [e["visible"] for e in row["entities"]]) for row in rows] == [("Bo", [None]), ("2024", [])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Sentence #,Word,Tag\n1,Bo,B-PER\n", "it has 'Sentence #', 'Word', 'Tag'.*A word a row"),
        ("text,mood\nBo runs,glad\n", "has the columns 'text', 'mood'; a table of a corpus"),
        ("text,entities\nBo runs,Bo\n", "line 2: entities is no list"),
        ("tokens,ner_tags\n['Bo' 'runs'],['B-PER' 'O']\n", "line 2: .* put commas between its items"),
    ],
)
def test_a_tables_layout_that_is_not_taken_is_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        corpus_of(tmp_path, content, file="train.csv")


def test_utf16_offsets_are_converted_where_the_record_says_so():
    span = {"start": 3, "end": 6, "type": "PER", "text": "Bo", "boxes": [[1, 2, 3, 4]]}
    rows = datasets.Dataset.from_list([{"text": "😀 Bo ran", "offsets": "utf-16", "entities": [span]}])
    assert from_dataset(rows).rows("train")[0]["entities"] == [
        {"start": 2, "end": 4, "type": "PER", "boxes": [[1, 2, 3, 4]]}
    ]


def test_half_an_emoji_keeps_its_place(tmp_path):
    assert entities(corpus_of(tmp_path, r'{"text": "\ud83d Bo", "entities": [[2, 4, "PER"]]}')) == [[("Bo", "PER")]]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_strict_tags_take_effect_in_records(tmp_path, suffix):
    rows = datasets.Dataset.from_dict({"tokens": [["Bo", "Dov"]], "ner_tags": [["I-PER", "B-PER"]]})
    (rows.to_json if suffix == "jsonl" else rows.to_parquet)(tmp_path / f"train.{suffix}")
    assert entities(load_corpus("own", tmp_path, strict_tags=True)) == [[("Dov", "PER")]]
    assert entities(load_corpus("own", tmp_path)) == [[("Bo", "PER"), ("Dov", "PER")]]


def test_a_dataset_with_its_own_source_and_image_keeps_what_is_visible(tmp_path):
    picture().save(image := tmp_path / "a.png")
    span = {"start": 0, "end": 2, "type": "PER", "visible": None, "cue": "person"}
    given = [{"text": "Bo", "entities": [span], "source": "news", "image": str(image)}]
    export_corpus(from_dataset(datasets.Dataset.from_list(given)).splits, tmp_path / "export")
    [row] = load_corpus("own", tmp_path / "export").rows("train")
    assert (row["id"], row["group"], row["entities"]) == ("train, row 1", "news", [span | {"boxes": []}])
    assert row["image"]["bytes"] == image.read_bytes()
    with pytest.raises(ValueError, match="holds spans and no tags"):
        load_corpus("own", tmp_path / "export", strict_tags=True)


def test_a_parquet_corpus_is_named_in_its_errors(tmp_path):
    datasets.Dataset.from_dict({"tokens": [["Bo"]], "ner_tags": [["PER"]]}).to_parquet(tmp_path / "train.parquet")
    with pytest.raises(ValueError, match="train.parquet, row 1: unknown label"):
        load_corpus("own", tmp_path)
    with pytest.raises(ValueError, match="train.parquet is not a Parquet file"):
        corpus_of(tmp_path, "version https://git-lfs", file="train.parquet")


def test_an_export_keeps_the_marked_types(tmp_path):
    write_json_lines(tmp_path / "btc" / "train.jsonl", [{"tokens": ["Bo"], "entities": []}])
    export_corpus(load_corpus("btc", tmp_path / "btc").splits, tmp_path / "export")
    assert load_corpus("own", tmp_path / "export").rows("train")[0]["marked_types"] == ["PER", "LOC", "ORG"]
