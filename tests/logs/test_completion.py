"""Which cases count as finished."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from fedpm_shared.errors import InputError
from tests.logs.samples import START, frame_of, frame_of_traces, prepared


def finished(source, **options):
    return prepared(source, **options).finished.tolist()


def export_of_a_running_process(days):
    """The events so far, and for each case whether it has ended. One in five ends early."""
    rng = np.random.default_rng(0)
    rows, ended = [], []
    for case in range(1000):
        trace = "abc" if rng.random() < 0.2 else "abcde"
        offsets = rng.uniform(0, days) + np.append(0, rng.exponential(5, len(trace) - 1)).cumsum()
        seen = offsets[offsets < days]
        rows += [(case, trace[n], START + timedelta(day)) for n, day in enumerate(seen)]
        ended.append(len(seen) == len(trace))
    return frame_of(rows), np.array(ended)


@pytest.mark.parametrize("days", [60, 400])
def test_the_default_finds_the_cases_that_the_export_cut_off(days):
    frame, ended = export_of_a_running_process(days)
    log = prepared(frame)
    assert log.finished_is_guess
    assert log.finished[~ended].mean() < 0.1
    assert log.finished[ended].mean() > 0.9


def test_one_mistyped_year_does_not_move_the_end_of_the_log():
    frame, ended = export_of_a_running_process(400)
    frame[0, "timestamp"] = datetime(2204, 1, 1)
    assert prepared(frame).finished[~ended].mean() < 0.1


@pytest.mark.parametrize("every", [0, 1, 24])
def test_a_short_log_of_whole_cases_has_none_open(every):
    assert all(finished(frame_of_traces(["abc", "abd", "ae"] * 2, every=every)))


def test_a_recent_stop_where_no_earlier_case_ended_is_open():
    frame = frame_of_traces(["abc"] * 50 + ["ab", "a", "abc"])
    assert finished(frame) == [True] * 50 + [False, False, True]


def test_an_old_stop_is_an_ending():
    assert all(finished(frame_of_traces(["ab"] + ["abc"] * 50)))


def test_most_cases_of_a_young_log_are_open():
    frame, ended = export_of_a_running_process(20)
    assert ended.mean() < 0.35
    assert (prepared(frame).finished & ~ended).mean() < 0.1


@pytest.mark.parametrize("every", [0.1, 1, 24])
def test_a_log_of_whole_cases_with_rework_has_few_open(every):
    rng = np.random.default_rng(0)
    traces = ["a" + "bc" * rng.geometric(0.5) + rng.choice(list("de")) for _ in range(300)]
    assert all(finished(frame_of_traces(traces, every=every)))


def test_rules():
    status = pl.Series(["open", "Closed", None, None, "closed", "reopened"])
    frame = frame_of_traces(["ab", "ac", "ba"]).with_columns(status=status)
    assert finished(frame, complete_when="always") == [True] * 3
    assert finished(frame, complete_when="status=closed") == [True, False, False]
    assert finished(frame, complete_when="Status = closed, reopened") == [True, False, True]
    assert finished(frame, complete_when="b, C") == [True, True, False]
    assert not prepared(frame, complete_when="b").finished_is_guess


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("status=done", "Its values are 'x'"),
        ("state=x", "no column 'state'"),
        ("b,z", "no activity 'z'.*last activities: 'b'"),
    ],
)
def test_a_rule_that_fits_nothing_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        prepared(frame_of_traces(["ab"]).with_columns(status=pl.lit("x")), complete_when=rule)


def test_a_case_attribute_of_bpi_2015(data):
    log = prepared(data / "logs/bpi2015_1.xes.gz", complete_when="caseStatus=G")
    assert round(1 - log.finished.mean(), 2) == 0.42
