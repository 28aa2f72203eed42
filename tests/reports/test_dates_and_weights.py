import csv
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mner.reports.columns import Column
from mner.reports.dates import Dates
from mner.reports.tagged_files import TaggedFile
from mner.reports.weights import Weights
from support.corpora import write_json_lines
from support.tagged import counted, named, report, row, sighting


def column(values):
    return Column(TaggedFile(write_json_lines(Path("t.jsonl"), [{"c": one, "entities": []} for one in values])), "c")


def days(*values, zone=UTC, order=None):
    dates = Dates(column(values), zone, order, None)
    return [str(dates.of(post)) for post in dates.column.file.posts()]


def weights(*values, mark=None):
    read = Weights(column(values), mark)
    return list(map(read.of, read.column.file.posts()))


FOURTH_OF_MARCH = [
    *(
        "2025-03-04",
        " 2025-03-04 10:20:30 ",
        "2025-03-04T23:59:59.123Z",
        "2025-03-05T00:30:00+0100",
        "20250304T101010Z",
    ),
    *(45720, 45720.99, "45720", "45720,5", 20250304, "20250304102030"),
    *(1741083630, "1741083630.5", 1741083630000, 1.74108363e12, "1741083630000000"),
    *("Tue Mar 04 10:20:30 +0000 2025", "Mon, 3 Mar 2025 22:00:00 -0500", "Mon, 03 Mar 2025 20:00:00 EST"),
    *("Wed Mar 05 2025 00:30:00 GMT+0100 (Central European Standard Time)", "2025-03-04 10:20:30 UTC"),
    *("4 March 2025", "March 4th, 2025 at 3:15\u202fPM", "04-Mar-25", "10:32 AM · Mar 4, 2025", "Tuesday, 4 MAR 2025"),
    *("2025/3/4 9:05", "2025.03.04", "2025年3月4日 10:20", "2025. 3. 4."),
]


def test_dates_are_read_as_spreadsheets_and_platforms_write_them():
    read = dict(zip(FOURTH_OF_MARCH, days(*FOURTH_OF_MARCH), strict=True))
    assert read == dict.fromkeys(FOURTH_OF_MARCH, "2025-03-04")


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["03/04/2025", "13/04/2025"], "2025-04-03"),
        (["03/04/2025 11:30 PM", "4/13/2025 1:00 AM"], "2025-03-04"),
        (["Thu 3.4.25, 10:00", "13.4.25"], "2025-04-03"),
        (["04-04-2025", "2025-04-20"], "2025-04-04"),
        (["2025-03-04", "03/04/2025", "13/04/2025"], "2025-03-04"),
    ],
)
def test_the_whole_column_tells_the_day_from_the_month(values, first):
    assert days(*values)[0] == first


@settings(max_examples=40)
@given(st.lists(st.dates(date(2020, 1, 1), date(2026, 1, 1)), min_size=1, max_size=4), st.booleans(), st.booleans())
def test_day_and_month_are_never_swapped(dates, day_first, short_year):
    layout = ("%d/%m/" if day_first else "%m/%d/") + ("%y" if short_year else "%Y")
    written, right = [one.strftime(layout) for one in dates], list(map(str, dates))
    assert days(*written, order="dmy" if day_first else "mdy") == right
    try:
        assert days(*written) == right
    except ValueError as error:
        assert "--date_order" in str(error)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2025", "03/04/2025"], "line 2, .*--date_order dmy for 3 Apr 2025 or --date_order mdy for 4 Mar 2025"),
        (["25/03/04", "25/03/05"], "--date_order ymd for 4 Mar 2025"),
        (["13/04/2025", "04/14/2025"], "line 1, .* has its day first, but '04/14/2025' in line 2 has its month first"),
        (["2025-03-04 00:00:00", "13/04/2025"], "a spreadsheet may have swapped"),
        (["2025-03-04 10:00:00 CET"], "give its place, as in --timezone"),
        *(
            (["2025-01-01", bad], "t.jsonl, line 2, column 'c': .* is not a date")
            for bad in ("31/02/2025", "March 2025", "March 4", "2 days ago", "03 04 2025", "10:30", "2025-13-01")
            + (2025, 0, 1896543210987654321, "1.74E+12", True, ["2025-01-01"], "4 Mar 2025 10:00 +9900")
        ),
    ],
)
def test_a_date_in_doubt_is_refused_with_its_row(values, message):
    with pytest.raises(ValueError, match=message):
        days(*values)


def test_a_day_is_in_the_chosen_zone_and_a_plain_date_is_as_written():
    values = ["2025-03-04T20:00:00Z", 1741118400, "2025-03-04 20:00", "2025-03-04 20:00 CST"]
    assert days(*values, zone=ZoneInfo("Asia/Shanghai")) == ["2025-03-05", "2025-03-05", "2025-03-04", "2025-03-04"]


@pytest.mark.parametrize(("span", "period"), [(30, "day"), (31, "week"), (182, "week"), (183, "month")])
def test_the_default_period_follows_the_span(span, period):
    values = [str(datetime(2025, 1, 1) + timedelta(n)) for n in (0, span)]
    assert Dates(column(values), UTC, None, None).period == period


@pytest.mark.parametrize(
    "cells",
    [
        {"1,234": 1234, "1.2K": 1200, "3 m": 3e6, "12": 12, "-4": -4, "1,23,456": 123456, "1,234.5": 1234.5},
        {"1.234": 1234, "1,2k": 1200, "1\u00a0234": 1234, "1'234": 1234, "1.234.567": 1234567},
        {"1.234": 1.234, "0.5": 0.5, "1.2E+06": 1.2e6, ".25": 0.25},
        {"1,234": 1.234, "12,5": 12.5},
        {"1,234": 1234, 1.234: 1.234, "": None, "N/A": None, None: None, 0: 0},
    ],
)
def test_weights_are_read_as_people_write_them(cells):
    assert weights(*cells) == list(cells.values())


@pytest.mark.parametrize("values", [["1.234", "12"], ["1.234", "1.2K"], ["1,234", "1,2K"], ["1,234", "1,5", "1.5"]])
def test_a_mark_in_doubt_asks_for_a_flag(values):
    with pytest.raises(ValueError, match="line 1, column 'c': '1.234' may be .* --decimal_mark"):
        weights(*values)
    assert [weights(*values, mark=mark)[0] for mark in (values[0][1], {".": ",", ",": "."}[values[0][1]])] == [
        1.234,
        1234,
    ]


@pytest.mark.parametrize("bad", ["many", "12%", "1,2,3", "10K+", "1 2", ".", "inf", True, [1], 10**400])
def test_what_is_no_number_is_refused_with_its_row(bad):
    with pytest.raises(ValueError, match="line 2, column 'c': .* is not a number"):
        weights(1, bad)


def test_posts_are_summed_by_period_and_those_with_no_date_or_weight_are_counted_and_said(capsys):
    posts = [
        row(named("Acme", sighting()), when={"at": "2025-03-02T23:00:00Z"}, Likes="1.2K"),
        row(named("Acme"), when={"at": "2025-03-03"}, Likes=30),
        row(shown=[named("Acme", sighting())], when={"at": "2025-03-09"}, Likes=4),
        row(named("Acme"), Likes=""),
    ]
    flags = ["--date_column", "when.at", "--weight_column", "likes", "--period", "week"]
    figures = ("total", "total_weight", "posts_weight", "shown_weight", "only_seen_weight")
    assert counted(posts, *figures, flags=flags) == {"Acme": "4 1234 1230 1204 4"}
    weeks = csv.DictReader(Path("counts-by-week.csv").read_text("utf-8-sig").splitlines())
    assert [(one["week"], one["total"], one["shown"], one["total_weight"]) for one in weeks] == [
        ("2025-02-24", "1", "1", "1200"),
        ("2025-03-03", "2", "1", "34"),
        ("", "1", "0", "0"),
    ]
    said = capsys.readouterr().err
    assert "1 post has no date" in said and "1 post has no value for Likes" in said and "Days are in UTC." in said


def test_the_second_table_replaces_no_file_of_the_users(capsys):
    Path("counts-by-day.csv").write_text("mine")
    assert report([row(date="2025-03-04")], "--output", "counts.csv", "--date_column", "date") == 2
    assert Path("counts-by-day.csv").read_text() == "mine" and not Path("counts.csv").exists()
