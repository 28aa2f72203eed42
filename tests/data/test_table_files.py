import json

import openpyxl
import pyarrow.parquet
import pytest

from mner.data.table_files import read_table

KNOWN = ["name", "alias"]


def test_every_kind_of_table_gives_the_same_records(tmp_path):
    record, book = {" Alias": "Zo", "NAME": "Zoë", "Note": "a"}, openpyxl.Workbook()
    for row in (["My list"], list(record), list(record.values())):
        book.active.append(row)
    book.create_sheet("Notes").append(["made in May"])
    book.save(tmp_path / "t.xlsx")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([record]), tmp_path / "t.parquet")
    (tmp_path / "t.csv").write_text(" Alias;NAME;Note\nZo;Zoë;a\n", encoding="utf-8-sig")
    (tmp_path / "t.txt").write_text(" Alias\tNAME\tNote\nZo\tZoë\ta\n", encoding="utf-16")
    (tmp_path / "t.json").write_text(json.dumps([record], indent=1))
    (tmp_path / "t.jsonl").write_text(json.dumps(record))
    found = [record for path in tmp_path.iterdir() for _, record in read_table(path, KNOWN)]
    assert found == [{"alias": "Zo", "name": "Zoë", "Note": "a"}] * 6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"place,kind\nLisbon,city\n", "no column 'name' or 'alias'; it has 'place', 'kind'$"),
        ("t.jsonl", b'{"place": "Lisbon"}', "no column 'name' or 'alias'; it has 'place'$"),
        ("t.csv", b"name\nZo\xeb\n", "line 2: not utf-8 text; save it as UTF-8$"),
        ("t.txt", b"Zo\xeb\n", "line 1: not utf-8 text; save it as UTF-8$"),
        ("t.csv", b'name\n"Zo" e\n', "line 2: .* doubled$"),
        ("t.csv", b"name\nZo\nname\n", "line 1 or line 3 may be the header; remove the one that is not$"),
    ],
)
def test_errors_advise_no_flag(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        list(read_table(tmp_path / name, KNOWN))
