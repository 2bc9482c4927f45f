"""Lifecycles, ties, filters, renaming, and dealing out and pooling logs."""

import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions
from tests.logs.samples import START, events_of, frame_of_traces, prepared, read, traces_of


def with_lifecycle(*traces):
    """Each event is written as activity:transition."""
    parts = pl.col("activity").str.split(":").list
    frame = frame_of_traces([trace.split() for trace in traces])
    return frame.with_columns(activity=parts.first(), lifecycle=parts.last())


def letters(source, **options):
    return ["".join(trace) for trace in traces_of(source, **options)]


def plain_instances(trace):
    waiting, kept, history = {}, set(), {}
    for position, (name, transition) in enumerate(event.split(":") for event in trace):
        resumes = re.search("start (suspend )+$", history.get(name, ""))
        history[name] = f"{history.get(name, '')}{transition} "
        if transition == "start" and not resumes:
            waiting.setdefault(name, []).append(position)
        elif transition in ("complete", "ate_abort"):
            kept |= {position} if transition == "complete" else set()
            waiting[name] = waiting.get(name, [])[:-1]
    return "".join(trace[position][0] for position in sorted(kept.union(*waiting.values())))


EVENTS = [
    f"{name}:{step}" for name in "ab" for step in ("start", "complete", "suspend", "ate_abort")
]


@given(st.lists(st.lists(st.sampled_from(EVENTS), min_size=1, max_size=12), min_size=1, max_size=4))
def test_instances_agree_with_a_plain_matching(traces):
    expected = [kept for trace in traces if (kept := plain_instances(trace))]
    assert letters(with_lifecycle(*map(" ".join, traces))) == expected


def test_the_three_lifecycles():
    log = with_lifecycle("a:SCHEDULE a:START a:COMPLETE b:start")
    assert letters(log) == ["ab"]
    assert letters(log, lifecycle="all") == ["aaab"]
    assert traces_of(log, lifecycle="label") == [["a+schedule", "a+start", "a+complete", "b+start"]]


def test_a_log_with_its_own_statuses_keeps_every_event():
    assert letters(with_lifecycle("a:Queued a:start a:suspend a:complete")) == ["aaaa"]


def test_an_instant_instance_may_list_its_completion_first():
    log = with_lifecycle("a:complete a:start")
    assert letters(log) == ["aa"]
    assert letters(log.with_columns(timestamp=START)) == ["a"]


def test_ties_are_ordered_by_file_name_or_column():
    frame = frame_of_traces(["cbda", "z"]).with_columns(step=pl.Series(["9", "10", "2", "1", "0"]))
    frame[1, "timestamp"] = frame[2, "timestamp"] = START
    assert letters(frame) == ["cbda", "z"]
    assert letters(frame, ties="name") == ["bcda", "z"]
    assert letters(frame, ties="step") == ["dcba", "z"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep_activity": ["A", "c"]}, ["ac", "ac", "a"]),
        ({"drop_activity": "x"}, ["abc", "abc", "ab"]),
        ({"min_activity_cases": 3}, ["ab", "ab", "ab"]),
        ({"min_variant_cases": 2}, ["abc", "abc"]),
        ({"since": "2024-03-14", "until": "2024-03-15"}, ["abc", "axb"]),
        ({"keep_activity": ["absent"], "min_variant_cases": 2, "min_activity_cases": 2}, []),
        ({"since": "2030-01-01", "ties": "name", "collapse_repeats": True}, []),
    ],
)
def test_filters(options, expected):
    assert letters(frame_of_traces(["abc", "abc", "axb", "x"]), **options) == expected


def test_renaming_is_many_to_one_and_may_collapse_repeats(save):
    table = save("Local;Shared\nA;x\nb;x\n\nc;a\n", "names.csv")
    log = frame_of_traces(["abcd", "b"])
    assert letters(log, rename=table) == ["xxad", "x"]
    assert letters(log, rename=table, collapse_repeats=True) == ["xad", "x"]
    assert read(log, rename=table).reading.notes == (
        "1 name not in the --rename table, and kept: 'd'.",
    )


@pytest.mark.parametrize("table", ["a,x", "Names\nWhy,To,From\n,x,a\n", "Schritt\tStep\na\tx\n"])
def test_a_renaming_may_have_a_header_or_none(save, table):
    assert letters(frame_of_traces(["ab"]), rename=save(table, "names.csv")) == ["xb"]


@pytest.mark.parametrize(
    ("table", "message"),
    [("a,x\na,y\n", "row 2 renames 'a' to 'y'"), ("a,x\nb,\n", "row 2 holds"), ("a\n", "no rows")],
)
def test_a_faulty_renaming_is_refused(save, table, message):
    with pytest.raises(InputError, match=message):
        read(frame_of_traces(["a"]), rename=save(table, "names.csv"))


@pytest.mark.parametrize("hidden", ["hivtest", "Lab  WORK", "Lab work+complete"])
def test_a_hidden_activity_goes_under_any_of_its_names(save, hidden):
    log = with_lifecycle("a:complete HIV_Test:complete", "HIV_Test:complete")
    log = log.with_columns(pl.col("activity").str.replace("_", " "))
    table = save("HIV Test,Lab work\n", "names.csv")
    found = prepared(log, [hidden], rename=table, lifecycle="label")
    assert (found.activities, found.cases) == (("a+complete",), 1)


def test_a_job_cannot_filter_by_a_local_name(save):
    table = save("a,x\nb,x\n", "names.csv")
    assert letters(frame_of_traces(["a", "b"]), rename=table, drop_activity=["a"]) == ["x", "x"]


def test_dealing_out_is_even_seeded_and_loses_nothing():
    log = read(frame_of_traces(["ab", "c", "de"] * 4))
    parts = log.split(5, seed=1)
    assert [part.cases for part in parts] == [3, 3, 2, 2, 2]
    assert sorted(events_of(RawLog.concat(parts))) == sorted(events_of(log))
    assert events_of(log.split(5, seed=1)[0]) == events_of(parts[0])
    assert events_of(log.split(5, seed=2)[0]) != events_of(parts[0])
    with pytest.raises(InputError, match="12 cases, too few for 13 sites"):
        log.split(13, seed=0)


def test_pooled_cases_stay_distinct():
    logs = [frame_of_traces(["ab"]), frame_of_traces(["cb"]).drop("timestamp")]
    assert letters(RawLog.concat([read(log) for log in logs])) == ["ab", "cb"]


def test_a_log_is_read_again_for_what_it_lacks():
    log = read(frame_of_traces(["ab", "cd"]).with_columns(team=pl.lit("x")))
    assert read(log) is log
    assert read(log, ["team"]).log.attributes["team"].to_list() == ["x"] * 4
    assert letters(log, activity="team") == ["xx", "xx"]
    assert "2 cases, 4 events, 4 activities" in repr(log)
    with pytest.raises(InputError, match="without the attribute 'team'"):
        read(log.split(2, seed=0)[0], ["team"])


def test_reading_options_survive_being_stored():
    options = ReadOptions.parse({"rename": "names.csv", "timezone": "Asia/Tokyo", "case": "id"})
    assert ReadOptions.model_validate_json(options.model_dump_json()) == options
    assert options.rename.is_absolute()
