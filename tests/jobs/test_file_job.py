"""The job around the model, which is left out: each post's one entity is its whole text."""

import json
import os
from pathlib import Path

import pytest
from filelock import FileLock

from mner.data.post_files import PostFile
from mner.jobs import file_job
from mner.jobs.file_job import FileJob
from support.corpora import write_json_lines


def echo(chunks):
    return ([{"entities": [{"word": task.post.text}], "error": task.error} for task in chunk] for chunk in chunks)


def run(job, runner=echo):
    return job.run(runner, "model", job.table())


@pytest.fixture
def job_of(tmp_path):
    def make(records, output="out.jsonl"):
        return FileJob(PostFile(write_json_lines(tmp_path / "in.jsonl", records)), tmp_path / output)

    return make


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("after_chunk", [0, 1, 2])
def test_a_replaced_input_stops_the_job_and_spoils_no_later_one(job_of, tmp_path, monkeypatch, in_place, after_chunk):
    def replacing(chunks):
        for number, results in enumerate([*echo(chunks), None]):
            if number == after_chunk:
                write_json_lines(tmp_path / ("in.jsonl" if in_place else "new"), posts[::-1])
                in_place or (tmp_path / "new").replace(tmp_path / "in.jsonl")
                os.utime(tmp_path / "in.jsonl", (0, 0))
            yield from [results] if results else []

    monkeypatch.setattr(file_job, "ROWS_PER_CHUNK", 2)
    posts = [{"text": letter} for letter in "abcd"]
    with pytest.raises(ValueError, match="in.jsonl changed while the job ran"):
        run(job_of(posts), replacing)
    assert not (tmp_path / "out.jsonl").exists()
    run(job_of(posts))
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [row["text"] + row["entities"][0]["word"] for row in rows] == ["aa", "bb", "cc", "dd"]


def test_what_a_kill_left_while_writing_is_removed(job_of, tmp_path):
    class Killed:
        def write(self, path, rows):
            left.append(path)
            raise KeyboardInterrupt

    left = []
    with pytest.raises(KeyboardInterrupt):
        job_of([{"text": "a"}]).run(echo, "model", layout=Killed())
    left[0].write_text("half")
    run(job_of([{"text": "a"}]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_the_lock_is_released_before_its_file_is_deleted(job_of, tmp_path, monkeypatch):
    def unlink_as_windows_does(path, **options):
        if path.suffix == ".lock" and locks[0].is_locked:
            raise PermissionError("the file is open")
        unlink(path, **options)

    def refused_meanwhile(chunks):
        with pytest.raises(FileExistsError, match="another job is writing"):
            run(job)
        return echo(chunks)

    locks, unlink, job = [], Path.unlink, job_of([{"text": "a"}])
    monkeypatch.setattr(file_job, "FileLock", lambda *a, **k: locks.append(FileLock(*a, **k)) or locks[-1])
    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    assert run(job, refused_meanwhile).rows == 1
    assert not (tmp_path / "out.jsonl.lock").exists()


def test_a_text_column_that_is_always_empty_gets_a_warning(job_of, caplog):
    job_of([{"text": None}, {"text": "a"}])
    assert not caplog.text
    job_of([{"text": None}, {"text": float("nan")}, {"text": " "}])
    assert "the column 'text' is empty in every row" in caplog.text


@pytest.mark.parametrize("values", [[{}], [[{}]], [1, "a"], [2**70]], ids=str)
def test_what_parquet_cannot_hold_is_refused_before_tagging(job_of, values):
    with pytest.raises(ValueError, match="in.jsonl: Parquet cannot hold the column 'geo'"):
        run(job_of([{"text": "a", "geo": value} for value in values], "out.parquet"), pytest.fail)
