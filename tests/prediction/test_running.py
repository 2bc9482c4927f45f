"""Times, outcomes and explanations of running cases."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm import InputError
from fedpm_client.prediction.inputs.outcomes import CaseOutcomes
from fedpm_client.prediction.scores.events import EventScores
from fedpm_client.prediction.scores.outcomes import outcome_totals
from tests.federation.rig import frame_of
from tests.prediction.samples import USUAL, log_of, settings, train

START, DAY = datetime(2024, 1, 1, tzinfo=UTC), 86_400
POSITION = pl.int_range(1, pl.len() + 1).over("case")
RULES = [{"name": "Seen in time", "after": "arrive", "expect": "treat", "within": "1h"}]


def patients(cases, seed=0):
    """Half are grave, and those are mostly treated in time and go to intensive care. After their
    release, a third of the mild ones return in about 50 days, and the grave ones get a call in
    about an hour, or else a letter in about 10 days."""
    random, rows = np.random.default_rng(seed), []
    for case in range(cases):
        grave, luck = random.random() < 0.5, random.random(3)
        steps = [("arrive", 1), ("grave" if grave else "mild", 60)]
        steps.append(("treat", 600 if luck[0] < (0.9 if grave else 0.2) else 30_000))
        steps += [("intensive", 3600)] * bool(luck[1] < (0.8 if grave else 0.1))
        steps.append(("release", 2 * DAY))
        if grave:
            steps.append(("call", 3600) if luck[2] < 0.7 else ("letter", 10 * DAY))
        elif luck[2] < 1 / 3:
            steps.append(("return", 50 * DAY))
        time = START + timedelta(hours=8 * case)
        for activity, seconds in steps:
            time += timedelta(seconds=round(seconds * random.lognormal(0, 0.3)))
            rows.append((f"{seed}-{case}", activity, time))
    return pl.DataFrame(rows, ["case", "activity", "timestamp"], orient="row")


def released(kind):
    steps = ["arrive", kind, "treat", "release"]
    times = [START + timedelta(days=400, seconds=after) for after in (0, 60, 660, 2 * DAY)]
    return pl.DataFrame({"case": kind, "activity": steps, "timestamp": times})


@pytest.fixture(scope="module")
def trained():
    return train(patients(1500), split=3, **USUAL | {"rounds": 8}, outcome="Intensive", rules=RULES)


def after(trained, kind, days, **options):
    case = released(kind)
    as_of = case["timestamp"][-1] + timedelta(days=days)
    return trained.predict(case, site="site-1", as_of=as_of, **options).row(0, named=True)


def test_the_next_time_is_that_of_the_next_activity_and_a_silence_changes_both(trained):
    soon, late = after(trained, "grave", 0), after(trained, "grave", 1)
    assert (soon["next_activity"], late["next_activity"]) == ("call", "letter")
    assert soon["next_time_seconds"] == pytest.approx(3600, rel=0.3)
    assert late["next_time_seconds"] == pytest.approx(10 * DAY, rel=0.3)
    assert late["expected_next"] - late["last_time"] == timedelta(seconds=late["next_time_seconds"])


def test_a_long_silence_looks_finished_unless_the_case_is_known_to_run(trained):
    assert 0.55 < after(trained, "mild", 0)["probability"] < 0.8
    silent, running = after(trained, "mild", 200), after(trained, "mild", 200, running=True)
    assert silent["finished"] and silent["probability"] > 0.95
    assert (silent["next_time_seconds"], silent["expected_end"]) == (None, silent["last_time"])
    assert silent["outcome:Intensive"] < 0.01
    assert not running["finished"]
    assert 200 * DAY <= running["remaining_time_low_seconds"] < 400 * DAY
    assert after(trained, "mild", 0, running=True)["next_time_seconds"] / DAY == pytest.approx(
        50, abs=12
    )


@pytest.mark.parametrize("site", [None, "site-2"])
def test_the_ranges_hold_four_fifths_of_new_times(trained, site):
    log, time = patients(500, 9), pl.col("timestamp")
    left = log.select((time.last() - time).over("case").dt.total_seconds().alias("left"))
    table = (
        trained.predict(log, site=site, every_prefix=True).hstack(left).filter(pl.col("left") > 0)
    )
    within = pl.col("left").is_between("remaining_time_low_seconds", "remaining_time_high_seconds")
    assert table.select(within.mean()).item() == pytest.approx(0.8, abs=0.06)


def test_as_of_leaves_out_later_events_and_reads_a_time_in_the_log_s_zone(trained):
    with pytest.warns(UserWarning, match="after --as-of, which are left out: 2"):
        row = trained.predict(released("mild"), as_of="2025-02-04 01:05", timezone="Europe/Berlin")
    assert row["last_activity"].item() == "mild"
    with pytest.warns(UserWarning, match="left out: 4"):
        assert trained.predict(released("mild"), as_of="2020-01-01", explain=True).is_empty()
    assert trained.predict(released("grave"), as_of="now", running=True)[
        "expected_next"
    ].item() > datetime.now(UTC)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"as_of": "03/04/2025"}, "such as 2026"), ({"as_of": "now", "every_prefix": True}, "Drop")],
)
def test_a_bad_as_of_is_refused(trained, options, message):
    with pytest.raises(InputError, match=message):
        trained.predict(released("mild"), **options)


def test_outcomes_are_chances_until_the_case_shows_them(trained):
    log = patients(300, 9)
    table = trained.predict(log, site="site-1", every_prefix=True)
    means = table.group_by("last_activity").agg(pl.col("^outcome:.*$").mean())
    chances = {activity: rest for activity, *rest in means.rows()}
    assert chances["grave"] == pytest.approx([0.8, 0.1], abs=0.08)
    assert chances["mild"] == pytest.approx([0.1, 0.8], abs=0.08)
    assert chances["intensive"][0] == 1
    waits = log.select(pl.col("timestamp").diff(2).dt.total_seconds()).filter(
        log["activity"] == "treat"
    )
    broken = table.filter(last_activity="treat")["outcome:Seen in time"]
    assert broken.to_list() == (waits["timestamp"] > 3600).cast(float).to_list()


def test_a_deadline_that_has_passed_in_silence_is_broken(trained):
    case = released("grave").head(2)
    chances = [
        trained.predict(case, as_of=case["timestamp"][0] + timedelta(minutes=minutes), running=True)
        for minutes in (2, 61)
    ]
    assert chances[0]["outcome:Seen in time"].item() < 0.3
    assert chances[1]["outcome:Seen in time"].item() == 1


def test_the_result_and_the_report_score_each_outcome(trained):
    intensive, rule = trained.result.outcomes
    assert (intensive.name, rule.name) == ("Intensive", "Seen in time")
    assert intensive.share == pytest.approx(0.45, abs=0.07)
    assert intensive.auc_by_prefix[1] < 0.62 < 0.8 < intensive.auc_by_prefix[2]
    common = [one for one in intensive.calibration if one.prefixes > 100]
    assert common and all(abs(one.predicted - one.observed) < 0.12 for one in common)
    assert f"{rule.auc['personal']:.3f}" in trained.report_files()["report.html"].decode()


def test_an_outcome_that_no_site_names_is_an_error():
    with pytest.raises(InputError, match="no site has 'Intensiv'"):
        train(patients(60), outcome="Intensiv")


def test_the_explanation_names_what_decides(trained):
    row = trained.predict(released("grave").head(3), site="site-1", explain=True).row(0, named=True)
    cause, _, effect = row["explanation:Intensive"].split("; ")[0].partition(": ")
    without = trained.predict(released("grave")[[0, 2]], site="site-1")["outcome:Intensive"].item()
    assert cause == "grave (event 2)"
    assert float(effect.split()[0]) == pytest.approx(
        100 * (row["outcome:Intensive"] - without), abs=0.1
    )
    assert row["explanation:Seen in time"] is None or "treat" in row["explanation:Seen in time"]


def test_open_cases_keep_long_times_from_looking_short():
    """Waits are 30 days at the median, and the log shows 45 days."""
    random = np.random.default_rng(0)
    starts = random.uniform(0, 45, 600)
    days = np.stack([starts, starts + random.lognormal(np.log(30), 0.8, 600)], axis=1).ravel()
    frame = pl.DataFrame({"case": np.arange(600).repeat(2), "activity": ["ask", "answer"] * 600})
    frame = frame.with_columns(
        timestamp=START + pl.duration(seconds=pl.Series(days * DAY).cast(int))
    )
    known = frame.filter(days < 45)
    trained = train(known, split=2, complete_when="answer", **USUAL)
    seen = known.group_by("case").agg(wait=pl.col("timestamp").diff().last())["wait"].median()
    assert seen < timedelta(days=18)
    assert trained.predict(frame.head(1))["remaining_time_seconds"].item() / DAY == pytest.approx(
        30, abs=7
    )


FORMS = [
    {"never": "c"},
    {"after": "a", "never": "b", "within": "2h"},
    {"after": "a", "expect": "b"},
    {"after": "a", "expect": "b", "within": "2h"},
    {"within": "3h"},
    {"activity": "b", "only_after": "a"},
    {"activity": "a", "at_most": 1},
    {"different_people": ["a", "b"], "person": "who"},
    {"different_people": ["a", "a"], "person": "who"},
]


@given(st.text("abc", min_size=1, max_size=7))
def test_an_outcome_is_settled_at_the_first_prefix_that_shows_it(trace):
    job = settings(rules=[{"name": str(n), **form} for n, form in enumerate(FORMS)])

    def outcomes(events, complete_when):
        frame = frame_of([events, "z"]).with_columns(who=POSITION % 2)
        log = log_of(frame, complete_when, attributes=["who"]).take(np.arange(1))
        return CaseOutcomes.of(log, job, now=-np.inf)

    whole = outcomes(trace, "always")
    for seen in range(1, len(trace) + 1):
        shown = outcomes(trace[:seen], "z").values
        np.testing.assert_equal(shown, np.where(whole.settled_at <= seen, whole.values, np.nan))


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10)), min_size=1, max_size=40),
    st.integers(1, 5),
)
def test_the_auc_counts_pairs_and_no_bin_rests_on_few_cases(cases, min_cases):
    truths, tenths = (np.float32(of)[:, None] for of in zip(*cases, strict=True))
    scores = {"personal": EventScores({}, tenths / 10, truths)}
    totals = outcome_totals(scores, 0, np.arange(len(cases) + 1), min_cases)
    having, without = tenths[truths == 1], tenths[truths == 0]
    if min(len(having), len(without)) < min_cases:
        assert not any(part.any() for part in totals.parts().values())
        return
    wins = np.mean((np.sign(having[:, None] - without) + 1) / 2)
    assert totals.auc["personal"].value == pytest.approx(wins)
    bins = totals.bins.values()
    assert sum(one.prefixes for one in bins) == len(cases)
    counts = [n for one in bins for n in (one.observed, one.prefixes - one.observed)]
    assert all(count == 0 or count >= min_cases for count in counts)
