"""The spellings of times."""

from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.formats import table
from fedpm_shared.errors import InputError
from tests.logs.samples import read, times

MOMENT = datetime(2024, 3, 13, 14, 5)


def log_of(*values, **options):
    cases = range(len(values))
    return read(pl.DataFrame({"case": cases, "activity": "a", "timestamp": values}), **options)


def parsed(*values, **options):
    return log_of(*values, **options).log.times.tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-13T14:05:00.000000000Z", "2024-03-13 16:35+0230", "2024/3/13 9:05:00 -05"),
        *("2024-03-13 14:05:00 UTC", "2024-03-13T15:05+01:00[Europe/Berlin]", "20240313T140500Z"),
        *("13.03.2024, 14:05", "13-03-2024 14.05.00", "3/13/24 2:05 PM", "3/13/2024 02:05:00 p.m."),
        *("13-MAR-24 02.05.00.000000 PM", "March 13th, 2024 at 2:05pm", "13. März 2024 14:05"),
        *("Wed, 13 Mar 2024 14:05:00 GMT", "Wed Mar 13 15:05:00 CET 2024", "2024年3月13日 14:05"),
        *("20240313140500", "1710338700", "1710338700000", "1710338700.0", "45364.586805555555"),
        *("45364,586805555555 ", " 2024-03-13\u00a014:05:00,000 ", "13/Mar/2024:15:05:00 +0100"),
        *("13/03/2024 2:05:00\u202fp.\u00a0m.", "2024/3/13 下午 2:05", "2024. 3. 13. 오후 2:05:00"),
        *(
            "Wed Mar 13 2024 15:05:00 GMT+0100 (Mitteleuropäische Normalzeit)",
            "Mar 13 2024  2:05PM",
        ),
        *("Mittwoch, 13. März 2024 um 14:05 Uhr", "/Date(1710338700000)/", "2460383.08680555556"),
        *("2024-03-13-14.05.00.000000", "Wed Mar 13 15:05:00 2024 +0100", "13MAR2024:14:05:00"),
        *("Mar 13, 2024 @ 14:05:00.000", "20240313140500.0000000", "20240313150500+0100"),
    ],
)
def test_usual_spellings(text):
    assert parsed(text) == [MOMENT]


@given(
    st.lists(times, min_size=1, max_size=5),
    st.sampled_from(
        [
            *("%Y-%m-%dT%H:%M:%S.%f%z", "%d/%m/%Y %H:%M:%S.%f %z", "%m/%d/%Y %I:%M:%S.%f %p %z"),
            *("%a, %d %b %Y %H:%M:%S.%f %z", "%B %d, %Y %I:%M:%S.%f %p %z"),
        ]
    ),
    st.integers(-720, 840),
    st.booleans(),
)
def test_random_times_come_back(moments, pattern, offset, told):
    moments, zone = [*moments, MOMENT], timezone(timedelta(minutes=offset))
    moments.append(MOMENT + timedelta(days=5))
    texts = [moment.replace(tzinfo=UTC).astimezone(zone).strftime(pattern) for moment in moments]
    assert parsed(*texts, time_format=pattern if told else None) == moments


def test_twelve_on_the_clock():
    found = parsed("2024-03-13 12:05 AM", "2024-03-13 12:05 PM", "2024-03-13 24:00")
    assert [(time.day, time.hour) for time in found] == [(13, 0), (13, 12), (14, 0)]


def test_the_whole_column_decides_between_day_and_month(monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 1)
    assert parsed("01/02/2024", "2024-05-06", "13/02/2024")[0] == datetime(2024, 2, 1)
    assert parsed("01/02/2024", "2024-05-06", "02/13/2024")[0] == datetime(2024, 1, 2)
    assert parsed("01/01/2024", "02/02/2024")[1] == datetime(2024, 2, 2)
    assert parsed("01/02/2024", time_format="month-first") == [datetime(2024, 1, 2)]
    assert parsed("13.03.24", "20.03.24")[0] == datetime(2024, 3, 13)
    assert parsed("24-03-13", time_format="year-first") == [datetime(2024, 3, 13)]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 2: '01/02/2024' can be read day-first or month-first"),
        (["24-03-13", "24-03-20"], "day-first or year-first"),
        (["13/01/2024", "01/14/2024"], "row 2: '01/14/2024'.*not month-first, because of .*row 1"),
        (["2023-02-29"], "row 1: '2023-02-29' is not a valid time"),
        (["2024-03-13 10:61"], "not a valid time"),
        (["2024-03-13 10:00 CST"], "not a valid time"),
        (["2024-03-13 10:00" + " " * 100_000 + "x"], "not a valid time"),
        (["09:30"], "not a valid time"),
        (["1.71034E+12"], "not a valid time"),
        (["1", "2"], "--time-format"),
    ],
)
def test_what_cannot_be_told_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        parsed(*values)


def test_a_given_format():
    assert parsed("13|03|2024 14h05", time_format="%d|%m|%Y %Hh%M") == [MOMENT]
    assert parsed(0, 90, time_format="seconds")[1] == datetime(1970, 1, 1, 0, 1, 30)
    with pytest.raises(InputError, match="change --time-format"):
        parsed("13|03|24", time_format="%d|%m|%Y")
    with pytest.raises(InputError, match="row 2"):
        parsed("2024-01-02", "2024-01-13", time_format="%Y-%d-%m")
    with pytest.raises(InputError, match="--time-format"):
        parsed("13", time_format="dd/MM/yyyy")


def test_missing_times_are_kept():
    assert parsed("NULL", "", "2024-03-13 14:05", None) == [None, None, MOMENT, None]
    assert parsed("0000-00-00 00:00:00", "9999-12-31", "2024-03-13 14:05") == [None, None, MOMENT]


def test_the_zone_applies_only_to_times_that_name_none():
    texts = ["2024-03-13 15:05", "2024-03-13 14:05Z", "1710338700"]
    assert parsed(*texts, timezone="europe/berlin") == [MOMENT] * 3
    assert parsed(MOMENT + timedelta(hours=1), timezone="Europe/Berlin") == [MOMENT]
    with pytest.raises(InputError, match="--timezone"):
        parsed(*texts, timezone="Mars")


def test_changes_of_the_clock():
    log = log_of("2024-10-27 02:30", timezone="Europe/Berlin")
    assert log.log.times.tolist() == [datetime(2024, 10, 27, 0, 30)]
    assert "1 time in the hour that Europe/Berlin repeats" in log.reading.notes[0]
    with pytest.raises(InputError, match="row 2: clocks in Europe/Berlin skipped 2024-03-31 02:30"):
        parsed("2024-03-31 01:30", "2024-03-31 02:30", timezone="Europe/Berlin")
