"""The kinds of file that common systems export. `exports/` has one example of each."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.events import event_order
from fedpm_client.logs.formats import delimited, table
from fedpm_client.logs.reading import read_log
from fedpm_shared.errors import InputError
from tests.logs.samples import (
    CLEAN,
    CLEAN_EVENTS,
    START,
    events_of,
    frame_of,
    frame_of_traces,
    read,
    traces_of,
)
from tests.logs.test_tables import FIRST, HEADER, SECOND, workbook
from tests.logs.test_timestamps import MOMENT, log_of, parsed


def notes_of(source, **options):
    return " ".join(read(source, **options).reading.notes)


@pytest.mark.parametrize(
    "placeholder",
    [
        *(
            "1753-01-01 00:00:00.000",
            "30.12.1899",
            "12/30/1899 12:00:00 AM",
            "01/01/1900",
            "1/0/1900",
        ),
        *("1970-01-01T01:00:00+01:00", "31/12/1969 19:00", "01-JAN-70", "01/01/70", "19000101"),
        *(
            "12/31/9999",
            "31.12.9999 23:59:59",
            "9999-12-31T23:59:59-08:00",
            "99991231",
            "4712-12-31",
        ),
        *("0001-01-01T00:00:00+01:00", "00.00.0000", "00/00/00 00:00", "00000000", "0", "-1"),
        *("253402300799", "-2208988800000", "/Date(-62135596800000)/"),
        *("(null)", "[NULL]", "Null", "<NA>", "n.a.", "#NV", "?", "--", "Invalid Date", "infinity"),
    ],
)
def test_a_placeholder_is_no_time_and_tells_nothing_of_the_order(placeholder):
    assert parsed("13/03/2024 14:05", placeholder, timezone="Etc/GMT") == [MOMENT, None]
    assert parsed(placeholder, "03/13/2024 14:05") == [None, MOMENT]
    with pytest.raises(InputError, match="day-first or month-first"):
        parsed("01/02/2024", placeholder)


@pytest.mark.parametrize(
    "year", [(1, 1, 1), (1753, 1, 1), (1899, 12, 30), (1970, 1, 1), (9999, 12, 31)]
)
def test_typed_placeholders(year):
    assert parsed(MOMENT, datetime(*year)) == [MOMENT, None]
    assert parsed(MOMENT.replace(tzinfo=UTC), datetime(*year, tzinfo=UTC)) == [MOMENT, None]
    assert parsed(date(2024, 3, 13), date(*year))[1] is None
    ends = frame_of([("k", "a", MOMENT), ("k", "b", datetime(*year))])
    assert events_of(ends.with_columns(start=START))[0] == ("k", "b", START)


def test_a_log_that_lies_in_1970_keeps_its_first_day_and_so_does_its_plan():
    days = [datetime(1970, 1, day) for day in (1, 5, 9)]
    log = log_of(*days)
    assert log.log.times.tolist() == days
    assert parsed("1970-01-01 00:12:34") == [datetime(1970, 1, 1, 0, 12, 34)]
    assert log_of("1970-01-01 01:00").log.times is None
    assert events_of(read_log(frame_of([("k", "a", days[0])]), log.plan)) == [("k", "a", days[0])]


@pytest.mark.parametrize(
    "words", [("START", "COMPLETE"), ("Started", "Finished"), ("begin", "end")]
)
def test_a_lifecycle_is_found_by_its_values(words, monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 16)
    frame = frame_of_traces(["ab"] * 40).with_columns(state=pl.lit("completed"))
    later = frame.with_columns(pl.col("timestamp") + timedelta(minutes=5))
    log = pl.concat([frame, later]).with_columns(Phase=pl.Series(words).gather([0] * 80 + [1] * 80))
    assert events_of(log.drop("state")) == events_of(later)
    assert events_of(log.sort("timestamp")) == events_of(later)
    assert len(events_of(log, transition="none")) == 160
    assert read(log.sort("timestamp")).plan.transition == "Phase"


def test_the_status_of_a_case_is_no_lifecycle_nor_becomes_one_under_a_plan():
    frame = frame_of_traces(["aa", "ab"])
    log = read(frame.with_columns(status=pl.Series(["started"] * 2 + ["completed"] * 2)))
    assert traces_of(log, lifecycle="label") == [["a", "a"], ["a", "b"]]
    few = frame[:2].with_columns(status=pl.Series(["started", "completed"]))
    assert traces_of(read_log(few, log.plan)) == [["a", "a"]]


def test_states_and_aborts(save):
    states = [
        "Open",
        "Open.Running.InProgress",
        "Open.Running.Suspended",
        "Open.Running",
        "Completed",
    ]
    steps = [*(("a", s) for s in states), ("b", "Open.Running"), ("b", "Closed.Cancelled.Aborted")]
    steps += [("c", "Open.Running"), ("c", "Closed"), ("d", "Open.Running")]
    events = "".join(
        f'<event><string key="concept:name" value="{name}"/>'
        f'<string key="lifecycle:state" value="{state}"/></event>'
        for name, state in steps
    )
    frame = pl.DataFrame(steps, ["activity", "lifecycle:state"], orient="row").with_columns(case=1)
    assert (
        traces_of(save(f"<log><trace>{events}</trace></log>"))
        == traces_of(frame)
        == [["a", "c", "d"]]
    )


@pytest.mark.parametrize("name", ["Timestamp", "Start Time", "Date"])
def test_an_end_that_is_the_cases_gives_way(name):
    frame = frame_of_traces(["abc", "ab", "ac"]).sort("activity")
    end = pl.when(pl.col("case") != "k1").then(pl.col("timestamp").max().over("case"))
    log = frame.with_columns(end.alias("Completion Time")).rename({"timestamp": name})
    assert events_of(log) == events_of(frame)
    assert read(log).plan.timestamp == name
    with pytest.raises(InputError, match="and 'Wann' is not"):
        read(log.rename({name: "Wann"}))


def test_a_clock_that_lost_its_zeros_is_told_from_the_whole_log(monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 1)

    def frame(*clocks):
        return pl.DataFrame({"case": clocks, "activity": "a", "date": 20240313, "time": clocks})

    def clocks(log):
        return [f"{time:%T}" for time in log.log.times.tolist()]

    log = read(frame(1530, 7, 80507))
    assert clocks(log) == ["00:15:30", "00:00:07", "08:05:07"]
    assert clocks(read_log(frame(1530), log.plan)) == ["00:15:30"]
    assert clocks(read(frame(1530.0, 930.0))) == ["15:30:00", "09:30:00"]


@pytest.mark.parametrize(
    "content",
    [
        f"{CLEAN}(2 rows)",
        f"{CLEAN}\nConfidential",
        f"{CLEAN},,\nTotal: 2,,\nPage 1 of 1,,\n",
        f"{HEADER}\n----+--------+----\n{FIRST}\n{SECOND}\n(2 rows)\n\n".replace(",", " | "),
        f"+--+--+\n|{HEADER}|\n+--+--+\n|{FIRST}|\n|{SECOND}|\n+--+--+\n2 rows in set".replace(
            ",", "|"
        ),
        f"|{HEADER}|\n|:--|:--:|--|\n|{FIRST}|\n|{SECOND}|\n".replace(",", "|"),
        f"{HEADER}\n====,====,====\n{FIRST}\n\n{HEADER}\n====,====,====\n{SECOND}\n",
        "time,case,activity\n2024-03-13 09:00,k1,Prüfung\n2024-03-14 17:30,k1,Close\nEnd of list\n",
        f'{HEADER},note\n{FIRST},"5\\""\n{SECOND},"7\\""\n',
        f'{HEADER},note\n{FIRST},"a \\"b\\",\nc"\n{SECOND},"C:\\\\"\n',
        f'{HEADER},note\n{FIRST},"C:\\"\n{SECOND},"a ""b"""\n',
        workbook(log=[HEADER.split(","), *CLEAN_EVENTS, [], ["Generated by someone"]]),
    ],
    ids=lambda content: "",
)
def test_footers_rules_and_escapes(save, content):
    assert events_of(save(content)) == CLEAN_EVENTS


def test_a_lone_cell_is_no_footer_if_an_event_follows_or_it_is_a_case(save, monkeypatch):
    with pytest.raises(InputError, match="row 4 has the case 'k1'"):
        read(save(f"{CLEAN}k1,,\n"))
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(delimited, "MAX_TITLE_ROWS", 0)
    with pytest.raises(InputError, match="row 4 has the case 'Subtotal'"):
        read(save(f"{CLEAN}Subtotal\n\n\n{FIRST}\n"))


def test_ties_run_backwards_in_each_file_that_does():
    frame = frame_of_traces(["abcd"] * 4).with_columns(pl.col("timestamp").dt.truncate("2h"))
    frame[2, "timestamp"] = None
    expected = [list("abcd")] * 4
    assert traces_of(frame.reverse()) == traces_of([frame[:8], frame[8:].reverse()]) == expected
    assert traces_of(frame[4:].reverse(), newest_first=False) == [list("acbd")] * 3
    by_day = frame_of_traces(["abcd"] * 4).with_columns(pl.col("timestamp").dt.date())
    assert traces_of(by_day.reverse()) == expected

    one_case = frame[4:8].reverse()
    assert "may be backwards" in notes_of(one_case)
    assert traces_of(read_log(one_case, read(frame.reverse()).plan)) == expected[:1]
    assert traces_of(read_log(frame[4:8], read(frame.reverse()).plan)) == expected[:1]


@given(st.lists(st.tuples(st.sampled_from("jkl"), st.none() | st.integers(0, 3)), min_size=1))
def test_rows_are_ordered_as_a_plain_sort_orders_them(rows):
    events = [
        (c, str(n), None if d is None else START + timedelta(d)) for n, (c, d) in enumerate(rows)
    ]
    latest, keys = {}, {}
    for event in events:
        latest[event[0]] = event[2] or latest.get(event[0], datetime.min)
        keys[event] = list(latest).index(event[0]), latest[event[0]]
    dicts = [dict(zip(HEADER.split(","), event, strict=True)) for event in events]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(event_order, "RUN_EVENTS", 3)
        assert events_of(dicts, newest_first=False) == sorted(events, key=keys.get)


def test_doubtful_ids_and_a_guessed_encoding_are_pointed_out(save):
    notes = notes_of(save("case,activity\n1001,a\n1001.0,b\n7.0,a\nNULL,a\nNULL,b\nNA,a\n"))
    assert "1 id also written with a decimal point, such as '1001', '1001.0'" in notes
    assert "'NULL' may mean no value, and makes one case of 2 events" in notes
    assert "'NA'" not in notes
    assert not notes_of(save(CLEAN))
    assert "The encoding is a guess" in notes_of(old := save(CLEAN.encode("cp1252"), "old.csv"))
    assert not notes_of(old, encoding="cp1252")
    assert events_of(read_log(save(CLEAN), read(old).plan)) == CLEAN_EVENTS


def test_an_attribute_has_one_spelling_for_each_value(save):
    values = {
        "1": "1",
        "1.0": "1",
        "1,00": "1",
        "1.5": "1.5",
        "1.000": "1.000",
        "NULL": None,
        "NA": "NA",
    }
    path = save("case;activity;level\n" + "".join(f"{v};a;{v}\n" for v in values))
    assert read(path, ["level"]).log.attributes["level"].to_list() == list(values.values())
    assert read(path, complete_when="level=1.0").log.finished.sum() == 3


def test_a_rule_for_finished_cases_need_not_match_a_few_rows_under_its_plan():
    frame = frame_of_traces(["ab"]).with_columns(status=pl.Series([None, "closed"]))
    for rule in ("b", "status=closed"):
        assert not read_log(frame[:1], read(frame, complete_when=rule).plan).log.finished.any()
