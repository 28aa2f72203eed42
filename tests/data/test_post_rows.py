"""Platforms' exports, in the shapes that they come in."""

import json

import pytest

from mner.data.post_files import PostFile
from mner.data.post_rows import PostRows
from mner.data.tables.cells import cell
from support.corpora import write_json_lines

PAGE = {"data": [{"id": "1", "text": "Ada", "entities": {}}, {"id": "2", "text": "Bo"}], "meta": {"result_count": 2}}


def as_meta_writes(text):
    return text.encode().decode("latin-1")


@pytest.fixture
def posts_of(tmp_path):
    def make(export, *columns, images=()):
        (tmp_path / "export.json").write_text(json.dumps(export, indent=1))
        return PostRows(PostFile(tmp_path / "export.json", columns, image_columns=images))

    return make


def texts(posts):
    return [cell(row, posts.text_column) for _, row in posts.records()]


def test_a_page_of_x_gives_a_row_a_post(posts_of):
    assert list(posts_of(PAGE, "Data.Text").records()) == [
        ("record 1, post 1", {"data.id": "1", "data.text": "Ada", "data.entities": {}}),
        ("record 1, post 2", {"data.id": "2", "data.text": "Bo"}),
    ]
    with pytest.raises(ValueError, match="no column 'text'; it has .*'data.text'"):
        posts_of(PAGE, "text")


def test_pages_on_lines_of_their_own(tmp_path):
    posts = PostRows(PostFile(write_json_lines(tmp_path / "p.jsonl", [PAGE, {"data": []}, PAGE]), ["data.text"]))
    assert (posts.total, texts(posts), list(posts.records())[2][0]) == (4, ["Ada", "Bo"] * 2, "line 3, post 1")


def test_images_beside_the_list_belong_to_no_one_post(posts_of):
    with pytest.raises(ValueError, match="'includes.media.url' are not inside the posts"):
        posts_of(PAGE | {"includes": {"media": [{"url": "a.png"}]}}, "data.text", images=["includes.media.url"])


def test_telegrams_chats_and_pieces(posts_of):
    messages = [{"text": ["Bo is in ", {"type": "bold", "text": "Lima"}], "photo": "a.jpg"}, {"text": ""}]
    chats = [{"name": "One", "messages": messages}, {"name": "Two", "messages": [{"text": "Ada"}]}]
    export = {"contacts": {"list": [1]}, "chats": {"list": chats}}
    posts = posts_of(export, "chats.list.messages.text", images=["chats.list.messages.photo"])
    assert [list(row.values()) for _, row in posts.records()] == [
        ["One", "Bo is in Lima", "a.jpg"],
        ["One", ""],
        ["Two", "Ada"],
    ]


def test_a_list_of_words_is_not_run_together(posts_of):
    assert texts(posts_of([{"text": ["Ada", "Quill"]}], "text")) == [["Ada", "Quill"]]


def test_instagram_keeps_a_caption_in_one_of_two_places_and_writes_bytes(posts_of):
    single = {"media": [{"uri": "a.jpg", "title": as_meta_writes("Škoda")}]}
    album = {"media": [{"uri": "b.jpg", "title": ""}, {"uri": "c.jpg", "title": ""}]}
    export = [single, album | {"title": as_meta_writes("Zoë’s night 🎉")}, album | {"title": ""}]
    posts = posts_of(export, "title", "media.title", images=["media.uri"])
    assert texts(posts) == ["Škoda", "Zoë’s night 🎉", ""]
    assert [cell(row, "media.uri") for _, row in posts.records()] == ["a.jpg", ["b.jpg", "c.jpg"], ["b.jpg", "c.jpg"]]
    assert texts(posts_of(export[:2], "media.title", "title")) == ["Škoda", "Zoë’s night 🎉"]
    assert texts(posts_of([{"media": [{"title": "Bo"}]}], "title", "media.title")) == ["Bo"]


def test_right_text_that_could_be_bytes_is_left_alone(posts_of):
    right = ["NESTLÉ® in Lima", "“AMANHÃ” em São Paulo"]
    assert texts(posts_of([{"text": text} for text in right], "text")) == right
