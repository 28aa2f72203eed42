from datetime import UTC, datetime
from functools import partial

import pytest
from openpyxl import load_workbook

from mner.data.post_files import PostFile
from mner.data.result_sheets import write_sheet
from mner.data.table_files import read_table
from mner.jobs.file_job import FileJob
from support.corpora import write_json_lines


def test_text_stays_text_and_no_digit_is_lost(tmp_path):
    texts = ["=1+1", "#N/A", " a\r\nb\x1b ", "banner_x000A_v2", "007"]
    rows = [{"text": text} for text in texts] + [{"text": "a", "id": 10**18 + 1, "likes": 7}]
    rows += [{"text": "b", "id": datetime(2026, 3, 4, tzinfo=UTC), "likes": datetime(2026, 3, 4)}]
    write_sheet(path := tmp_path / "out.xlsx", rows, ["text", "id", "likes"])
    assert {cell.data_type for cell in load_workbook(path).active["A"]} == {"s"}
    read = [list(record.values()) for _, record in read_table(path, ["text"])]
    assert [text for text, *_ in read[:5]] == texts
    assert read[5:] == [["a", "1000000000000000001", 7], ["b", "2026-03-04 00:00:00+00:00", datetime(2026, 3, 4)]]


def test_a_cell_too_long_for_excel_is_never_cut(tmp_path):
    def run(text, output, runner):
        job = FileJob(PostFile(write_json_lines(tmp_path / "in.jsonl", [{"text": text}])), tmp_path / output)
        return job.run(partial(map, runner), {}, job.table())

    with pytest.raises(ValueError, match="in.jsonl, line 1: 'text' is longer than the 32,767 characters"):
        run("😀" * 20_000, "out.xlsx", pytest.fail)
    with pytest.raises(ValueError, match="row 2 of the output: 'entities' is longer .* rename .*out.jsonl.partial"):
        run("a", "out.xlsx", lambda _: [{"entities": [{"word": "a"}] * 3000, "error": None}])
    (tmp_path / "out.xlsx.partial").rename(tmp_path / "out.jsonl.partial")
    assert run("a", "out.jsonl", pytest.fail).entities == 3000
