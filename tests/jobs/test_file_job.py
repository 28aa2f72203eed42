"""The job around the model, which is left out: each post's one entity is its whole text."""

import json
import math
import os
from itertools import islice
from pathlib import Path

import pyarrow.parquet
import pytest
from filelock import FileLock

from mner.data.post_files import PostFile
from mner.data.table_files import read_table
from mner.jobs import chunks as chunking
from mner.jobs import file_job
from mner.jobs.file_job import FileJob
from mner.processing.entities import Box, Entity, Sighting
from support.corpora import write_json_lines
from support.pictured import spotted


def echo(chunks):
    return ([{"entities": [{"word": task.post.text}], "error": task.error} for task in chunk] for chunk in chunks)


def run(job, runner=echo):
    return job.run(runner, {"model": "tiny"}, job.table())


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

    monkeypatch.setattr(chunking, "ROWS_PER_CHUNK", 2)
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
        job_of([{"text": "a"}]).run(echo, {"model": "tiny"}, layout=Killed())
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


def killed_after(count):
    def runner(chunks):
        yield from islice(echo(chunks), count)
        raise KeyboardInterrupt

    return runner


def test_resuming_tags_again_the_rows_whose_images_changed_or_appeared(job_of, tmp_path):
    def sizes(chunks):
        for chunk in chunks:
            tagged.extend(task.post.text for task in chunk)
            yield [{"entities": [task.post.image.stat().st_size], "error": None} for task in chunk]

    tagged, names = [], ["kept", "changed", "appeared", "kept too", "not reached"]
    for name in set(names) - {"appeared"}:
        (tmp_path / f"{name}.png").write_text("1")
    job = job_of([{"text": name, "image": f"{name}.png"} for name in names])
    with pytest.raises(KeyboardInterrupt):
        run(job, killed_after(1))
    (tmp_path / "changed.png").write_text("22")
    (tmp_path / "appeared.png").write_text("333")
    run(job, sizes)
    assert tagged == ["changed", "appeared", "not reached"]
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [row["entities"] for row in rows] == [[{"word": "kept"}], [2], [3], [{"word": "kept too"}], [1]]


def test_a_job_made_from_other_types_is_not_resumed(job_of, tmp_path):
    job = job_of([{"text": "a"}])
    with pytest.raises(KeyboardInterrupt):
        job.run(killed_after(1), {"model": "tiny", "types": ["car"]}, job.table())
    before = (tmp_path / "out.jsonl.partial").read_bytes()
    with pytest.raises(FileExistsError, match="differs in its types;"):
        job.run(echo, {"model": "tiny", "types": ["drug"]}, job.table())
    assert (tmp_path / "out.jsonl.partial").read_bytes() == before


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0.001, [4, 8, 16, 512, 90]), (0.5, [4, 8, 10, 512, 96]), (30, [4, *[1] * 26, 512, 88])],
)
def test_a_chunk_holds_many_texts_or_the_photos_of_a_few_seconds(job_of, monkeypatch, seconds, expected):
    def counting(chunks):
        for results in echo(chunks):
            lengths.append(len(results))
            yield results

    monkeypatch.setattr(chunking, "monotonic", lambda: seconds * sum(lengths))
    lengths = []
    run(job_of([{"text": "a", "image": "a.png"}] * 30 + [{"text": "a"}] * 600), counting)
    assert lengths == expected


def test_what_json_has_no_number_for_is_null(tmp_path):
    table = pyarrow.table({"text": ["a"], "likes": [math.nan], "geo": [{"at": [math.inf, 1.5]}]})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    for name in ("out.jsonl", "out.csv"):
        run(FileJob(PostFile(tmp_path / "in.parquet"), tmp_path / name))
    assert '"likes": null, "geo": {"at": [null, 1.5]}' in (tmp_path / "out.jsonl").read_text()
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith('a,,"{""at"": [null, 1.5]}"')


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet", "out.csv"])
@pytest.mark.parametrize("explode", [False, True])
def test_sightings_and_source_are_written(job_of, tmp_path, output, explode):
    sightings = (Sighting(Box(1, 2, 3, 4), 0.75, "text", 0), Sighting(Box(5, 6, 7, 8), 0.5, "logo", 1, 1.5))
    entity = Entity("ORG", "a", 0, 1, sightings=sightings).as_dict()
    [seen] = spotted(Entity("ORG", "b", sightings=sightings))
    job = job_of([{"text": "a"}], output)
    results = [{"entities": [entity], "spotted": [seen], "error": None}]
    job.run(lambda chunks: (results for _ in chunks), {}, job.table(explode, True))
    rows = [record for _, record in read_table(tmp_path / output, ["text"])]
    parse = json.loads if output == "out.csv" else list
    if explode:
        assert [row["source"] for row in rows] == ["text", "picture"]
        assert [parse(row["sightings"]) for row in rows] == [entity["sightings"]] * 2
    else:
        assert (parse(rows[0]["entities"]), parse(rows[0]["spotted"])) == ([entity], [seen])


@pytest.mark.parametrize("values", [[{}], [[{}]], [1, "a"], [2**70]], ids=str)
def test_what_parquet_cannot_hold_is_refused_before_tagging(job_of, values):
    with pytest.raises(ValueError, match="in.jsonl: Parquet cannot hold the column 'geo'"):
        run(job_of([{"text": "a", "geo": value} for value in values], "out.parquet"), pytest.fail)
