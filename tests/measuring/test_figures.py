"""Measured figures against a plain oracle, and against pm4py."""

from datetime import datetime, timedelta

import pandas as pd
import pm4py
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedpm
from fedpm_shared.measuring.cells import MOST_VARIANTS
from tests.federation.rig import frame_of
from tests.measuring.oracle import cases_of, flattened, plain_figures, shares_within

pytestmark = pytest.mark.filterwarnings("ignore::Warning")

LOGS = ["sepsis", "bpi2012", "road_traffic_fines", "bpi2015"]
EVENT = st.tuples(st.sampled_from("abcz"), st.sampled_from([0, 1, 50, 3600, 10**5, 10**7]))
SITE = st.lists(st.lists(EVENT, min_size=1, max_size=6), min_size=1, max_size=8)


def measure(logs, **options):
    return fedpm.measure(logs, progress=False, **options)


def log_of(cases):
    rows = []
    for case, events in enumerate([*cases, [("z", 0)]]):
        time = datetime(2024, 1, 1) + timedelta(days=20 * case)
        for name, wait in events:
            rows.append((f"c{case}", name, time := time + timedelta(seconds=wait)))
    frame = pl.DataFrame(rows, schema=["case", "activity", "timestamp"], orient="row")
    return fedpm.read_log(frame, complete_when="z")


def assert_exact(figures, cases):
    (counts, spreads, _), (told, told_spreads) = plain_figures(cases), flattened(figures)
    variants = sorted((n for name, n in counts.items() if name[0] == "variant"), reverse=True)
    if len(variants) > MOST_VARIANTS:
        assert [one.cases for one in figures.variants[:10]] == variants[:10]
        counts = {name: n for name, n in counts.items() if name[0] != "variant" or name in told}
    assert told == counts
    assert told_spreads.keys() == spreads.keys()
    for name, spread in spreads.items():
        assert told_spreads[name] == pytest.approx(spread, rel=0.05, abs=1e-3), name
        assert told_spreads[name]["mean"] == pytest.approx(spread["mean"], rel=1e-4, abs=1e-3)


@given(st.lists(SITE, min_size=2, max_size=3))
def test_all_own_and_others_agree_with_the_oracle(sites):
    logs = [log_of(site) for site in sites]
    result, cases = measure(logs, min_cases=1).result, [cases_of(log) for log in logs]
    assert_exact(result.all, [case for site in cases for case in site])
    assert_exact(result.sites[0].own, cases[0])
    assert_exact(result.sites[0].others, [case for site in cases[1:] for case in site])
    assert sum(period.cases for period in result.all.periods) == result.all.cases


@pytest.fixture(scope="module", params=LOGS)
def sites(request, data):
    files = sorted((data / "logs").glob(f"{request.param}*"))
    logs = [fedpm.read_log(file, complete_when="always") for file in files]
    return logs if len(logs) > 1 else logs[0].split(3, seed=1)


def test_public_logs_agree_with_the_oracle_and_with_pm4py(sites):
    measured, cases = measure(sites, min_cases=1), [c for site in sites for c in cases_of(site)]
    assert_exact(measured.result.all, cases)
    events = [
        (str(case), name, round(second * 1e6))
        for case, (names, seconds, _) in enumerate(cases)
        for name, second in zip(names, seconds, strict=True)
    ]
    frame = pd.DataFrame(events, columns=["case:concept:name", "concept:name", "time:timestamp"])
    frame["time:timestamp"] = pd.to_datetime(frame["time:timestamp"], unit="us", utc=True)
    assert measured.observed.to_pm4py_dfg() == pm4py.discover_dfg(frame)


def test_the_default_policy_keeps_firm_figures_within_a_tenth(sites):
    figures = measure(sites, leave_out_share=0.1).result.all
    compared, share = shares_within(figures, [cases_of(site) for site in sites])
    assert compared > 50
    assert share >= 0.9


def test_a_log_with_no_times_has_counts_only():
    figures = measure(frame_of(["abc"] * 30).drop("timestamp"), split=3).result.all
    assert [(step.count, step.wait_seconds) for step in figures.steps] == [(30, None)] * 2
    assert (figures.throughput_seconds, figures.periods) == (None, [])


def test_an_event_with_no_time_has_no_wait():
    frame = frame_of(["abc"] * 30)
    times = frame["timestamp"].scatter(1, None)
    steps = measure(frame.with_columns(times), min_cases=1).result.all.steps
    assert [(step.count, step.wait_seconds.mean) for step in steps] == [(30, 3600)] * 2


@pytest.mark.parametrize(
    ("period", "first"), [(None, "2024-01"), ("month", "2024-01"), ("quarter", "2024-Q1")]
)
def test_cases_are_counted_where_they_started(period, first):
    periods = measure(frame_of(["ab"] * 100), period=period).result.all.periods
    assert (periods[0].name, periods[0].cases) == (first, 91 if period == "quarter" else 31)
