"""What a site adds to a measurement shows no rare step, value or wait, and no single case."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.privacy.policy import Policy
from fedpm_shared.errors import JobError
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.measuring.cells import all_lists
from fedpm_shared.measuring.histograms import middles
from fedpm_shared.measuring.totals import GroupTotals, tables_of
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.wire.federation_pb2 import Vector
from fedpm_shared.wire.measuring_pb2 import SumCells
from fedpm_shared.wire.packing import unpack
from tests.federation.rig import Rig, frame_of
from tests.privacy.test_what_leaves import MARK, assert_no_marker, marked_rig

SAMPLED = {"leave_out_share": Policy().leave_out_share}
ALONE = {"min_sites_measure": 1, "require_secure_aggregation": False, "shared_attributes": ["ward"]}


def part_of(frame, policy=(), secret=0, **options):
    """One site's part of the sum, as a coordinator reads it where masking is off."""
    rig, settings = Rig(), MeasureSettings(secure_aggregation=False, **options)
    rig.add("a", frame, **ALONE | dict(policy)).secret = bytes([secret])
    rig.run(settings)
    (sent,) = (one for one in rig.exchanges if one.request.step == "measure")
    groups, vocabulary = (
        unpack(SumCells, sent.request.question).groups,
        sent.request.agreement.vocabulary,
    )
    lists = [all_lists(group, vocabulary, settings) for group in groups]
    vector = RingVector(sent.request.sum.layout, unpack(Vector, sent.reply.answer).data)
    totals = GroupTotals.zero(lists).filled(vector.parts)
    return tables_of(lists[0], totals.groups[0]), [
        one.reply.answer.value for one in rig.exchanges[1:]
    ]


def counts(table):
    return dict(zip(table.keys, table.totals.counts, strict=False))


def delayed(frame, days):
    """Each case's last event comes so many days late."""
    late = pl.Series(days).gather(frame["case"].rle_id()) * (frame["activity"] == "z")
    return frame.with_columns(pl.col("timestamp") + pl.duration(seconds=(86400 * late).cast(int)))


def test_no_marker_leaves():
    rig = marked_rig(shared_attributes=["diagnosis"])
    rules = [{"name": "four eyes", "different_people": ["Open", "Close"]}]
    outcome = rig.run(MeasureSettings(rules=rules))
    for exchange in rig.exchanges:
        exchange.data = exchange.data.replace(b"2031-07", b"")  # A month with 13 cases is named.
    assert_no_marker(rig)
    assert MARK.encode() not in outcome.files()["result.json"]
    assert outcome.result.all.rules[0].applies == 3 * 58
    assert [site.own for site in outcome.result.sites] == [None] * 3


@given(st.lists(st.tuples(st.text("abcd", min_size=1, max_size=5), st.integers(1, 7)), max_size=9))
def test_every_cell_and_bin_rests_on_enough_cases(counted):
    traces = ["az"] * 5 + [f"{trace}z" for trace, cases in counted for _ in range(cases)]
    tables, _ = part_of(delayed(frame_of(traces), [1.3**n % 50 for n in range(len(traces))]))
    for step, count in counts(tables["steps"]).items():
        assert sum("".join(step) in trace for trace in traces) >= 5 <= count
    for variant in tables["variants"].keys:
        assert traces.count("".join(variant)) >= 5
    for table in tables.values():
        for numbers in (table.totals.cases, table.totals.repeating, table.totals.histograms):
            assert not ((numbers > 0) & (numbers < 5)).any()
    steps = tables["steps"].totals
    assert steps.histograms.sum(axis=1).tolist() == steps.counts.tolist()


def test_one_case_that_repeats_a_step_does_not_make_it_common():
    tables, _ = part_of(frame_of(["abz"] * 20 + ["a" + "b" * 50 + "z"]))
    assert ("b", "b") not in tables["steps"].keys
    assert tables["steps"].totals.counts[-1] == 0


def test_a_rare_step_stays_home_though_other_sites_name_it():
    rig = Rig()
    for name, rare in (("a", 2), ("b", 30), ("c", 30)):
        rig.add(name, frame_of(["abz"] * 30 + ["baz"] * rare))
    steps = {
        (one.source, one.target): one.count for one in rig.run(MeasureSettings()).result.all.steps
    }
    assert steps["b", "a"] == 60


@pytest.mark.parametrize("days", [400, 4000])
def test_an_extreme_wait_is_in_no_bin_and_no_total(days):
    waits = [1 + case / 100 for case in range(99)]
    tables, _ = part_of(delayed(frame_of(["abz"] * 100), [*waits, days]), SAMPLED)
    for totals in (tables["steps"].totals, tables["throughput"].totals):
        filled = totals.histograms.any(axis=0)
        assert middles(len(filled))[filled].max() < 3 * 86400
        assert totals.time.sum() < 1.2 * 86400 * sum(waits)


def test_the_steps_in_and_out_of_an_activity_do_not_give_a_withheld_one():
    frame = frame_of(["abz"] * 200 + ["acbz"] * 200 + ["axbz"] * 2)

    def missing(policy, secret):
        steps = counts(part_of(frame, policy, secret)[0]["steps"])
        return round(steps["b", "z"] - steps["a", "b"] - steps["c", "b"])

    assert missing({}, 0) == 2
    assert sum(missing(SAMPLED, secret) == 2 for secret in range(10)) <= 2


@pytest.mark.parametrize("policy", [SAMPLED, {}], ids=["default", "exact"])
def test_an_added_case_cannot_be_read_from_two_jobs(policy):
    base = ["abz", "acz", "abcz", "acbz"] * 40

    def gained(secret):
        before, after = (
            part_of(frame_of(one), policy, secret)[0] for one in (base, [*base, "acbz"])
        )
        old, new = counts(before["steps"]), counts(after["steps"])
        return {step for step in new if round(new[step] - old[step])}

    found = [gained(secret) == {("a", "c"), ("c", "b"), ("b", "z")} for secret in range(8)]
    assert not any(found) if policy else all(found)


@pytest.mark.parametrize("policy", [SAMPLED, {}], ids=["default", "exact"])
def test_two_deadlines_do_not_find_one_cases_time(policy):
    frame = delayed(frame_of(["az"] * 200), np.arange(200.0))
    hours = [timedelta(days=day, hours=2).total_seconds() for day in range(100, 110)]
    rules = [{"name": str(n), "expect": "z", "within": f"{s:.0f}s"} for n, s in enumerate(hours)]
    steps = np.diff(part_of(frame, policy, rules=rules)[0]["met"].totals.cases[:-1])
    assert np.std(steps) > 2 if policy else (steps == 1).all()


@pytest.mark.parametrize(
    "asked",
    [
        lambda name: {"rules": [{"name": "r", "after": name, "expect": "z"}]},
        lambda name: {"rules": [{"name": "r", "never": name}]},
        lambda name: {"rules": [{"name": "r", "activity": name, "at_most": 0}]},
        lambda name: {"where": ["ward=common", f"ward={name}"]},
    ],
    ids=["after", "never", "at most", "where"],
)
def test_a_rule_or_filter_cannot_tell_a_rare_name_from_an_absent_one(asked):
    frame = frame_of(["abz"] * 60 + ["axz"])
    frame = frame.with_columns(
        ward=frame["activity"].replace_strict({"x": "x", "b": "common"}, default=None)
    )
    assert part_of(frame, **asked("x"))[1] == part_of(frame, **asked("absent"))[1]


def test_only_common_values_of_a_shared_attribute_leave():
    frame = frame_of(["abz"] * 30)
    frame = frame.with_columns(ward=pl.Series(["common"] * 78 + [MARK] * 12), secret=pl.lit(MARK))
    sent = b"".join(part_of(frame, by="ward")[1])
    assert b"common" in sent
    assert MARK.encode() not in sent
    with pytest.raises(JobError, match="attribute"):
        part_of(frame, by="secret")


def test_two_sites_are_too_few_by_default():
    rig = Rig()
    for name in "ab":
        rig.add(name)
    with pytest.raises(JobError, match="sites"):
        rig.run(MeasureSettings())


@pytest.mark.parametrize(("showing", "seen"), [("a", "a"), ("ab", ""), ("abc", "abc")])
def test_own_figures_reach_the_coordinator_by_policy_and_never_give_away_anothers(showing, seen):
    rig = Rig()
    for name in "abc":
        rig.add(name, show_own_figures=name in showing)
    sites = rig.run(MeasureSettings()).result.sites
    assert "".join(site.name for site in sites if site.own) == seen
    assert "".join(site.name for site in sites if site.others) == seen
