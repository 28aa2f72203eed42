import pytest

from mner.data import overwriting
from mner.data.overwriting import OutputGuard

GUARD = OutputGuard("report")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "counts.csv"


def write(guard, path, text):
    guard.check(path, None)
    with guard.writing(path) as draft:
        draft.write_text(text)
    return path.read_text()


def test_a_command_replaces_its_own_file_and_an_empty_one(path):
    path.touch()
    assert [write(GUARD, path, text) for text in "abc"] == ["a", "b", "c"]


@pytest.mark.parametrize("origin", ["the user", "an edit", "a copy", "another command"])
def test_any_other_file_needs_the_flag(path, origin):
    if origin == "another command":
        write(OutputGuard("predict"), path, "kept")
    elif origin == "a copy":
        path.write_text(write(GUARD, path.with_name("first.csv"), "kept"))
    else:
        origin == "an edit" and write(GUARD, path, "ours")
        path.write_text("kept")
    with pytest.raises(FileExistsError, match="counts.csv exists.*--overwrite"):
        write(GUARD, path, "new")
    assert path.read_text() == "kept"
    assert write(OutputGuard("report", overwrite=True), path, "new") == "new"
    assert write(GUARD, path, "newer") == "newer"


def test_a_file_saved_during_the_work_is_kept(path):
    with pytest.raises(FileExistsError), GUARD.writing(path) as draft:
        draft.write_text("ours")
        path.write_text("kept")
    assert [one.read_text() for one in path.parent.iterdir()] == ["kept"]


def test_an_input_is_never_replaced(path):
    write(GUARD, path, "a")
    with pytest.raises(ValueError, match="is the input"):
        OutputGuard("report", True, [None, path]).check(path)


def test_a_cache_that_cannot_be_written_costs_no_result(path, monkeypatch):
    monkeypatch.setattr(overwriting, "cache_folder", lambda name: path.parent / "absent" / name)
    assert write(GUARD, path, "a") == "a"
