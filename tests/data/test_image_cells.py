import pytest

from mner.jobs.row_tagging import ImageAccess, make_task

A, B = "photos/a.jpg", "b, c.jpeg"


@pytest.fixture
def task_of(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in (A, B):
        (tmp_path / name).touch()
    return lambda cell: make_task("a", [cell.replace("FOLDER", tmp_path.as_posix())], ImageAccess(tmp_path))


@pytest.mark.parametrize(
    ("cell", "files"),
    [
        (r"photos\a.jpg", [A]),
        ("photos/A.JPG", [A]),
        (f'"{A}"', [A]),
        (B, [B]),
        (f"{A}; {B}", [A, B]),
        (f"{B}, {A}", [B, A]),
        (f"{A}\n{A}|{A}", [A, A, A]),
        (f"['{A}' '{B}']", [A, B]),
        ("file://FOLDER/b,%20c.jpeg", [B]),
    ],
)
def test_paths_as_people_write_them(task_of, tmp_path, cell, files):
    task = task_of(cell)
    assert (task.post.images, task.error) == ([tmp_path / name for name in files], None)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (r"C:\Users\bo\a.jpg", "'C:/Users/bo/a.jpg' is on a Windows drive"),
        ("N/A", "'N/A' names no image file"),
        ("a\0" * 9000, "names no image file"),
        ("https://a.test/a.jpg", "add --fetch_urls"),
    ],
    ids=["drive", "placeholder", "no name at all", "URL"],
)
def test_what_is_no_file_is_named_and_leaves_a_gap(tmp_path, task_of, cell, cause):
    task = make_task("a", [cell, A], ImageAccess(tmp_path))
    assert cause in task.error and task.post.images == [None, tmp_path / A]


def test_several_urls_in_a_cell(tmp_path):
    task = make_task("a", ["https://a.test/w_1,h_2/a.jpg; https://a.test/b"], ImageAccess(tmp_path, fetch_urls=True))
    assert [image.url for image in task.post.images] == ["https://a.test/w_1,h_2/a.jpg", "https://a.test/b"]
