"""No case can be read from the difference between two jobs, or from asking again."""

from dataclasses import replace

import numpy as np
import pytest

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm_client.privacy.approval import Approvals
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_client.runtime.source import LogInMemory
from fedpm_shared.errors import JobError
from fedpm_shared.kinds import KINDS
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.prediction.totals import Update
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.federation_pb2 import Vector
from fedpm_shared.wire.measuring_pb2 import SparseTotals
from fedpm_shared.wire.packing import unpack
from tests.federation.rig import Rig, frame_of
from tests.privacy import subtractions
from tests.privacy.subtractions import cases_of, trace_of

DEFAULT = {"leave_out_share": Policy().leave_out_share}
EXACT = {"leave_out_share": 0}
QUICK = {"population": 4, "generations": 1, "max_size": 40}
ALONE = {"min_sites": dict.fromkeys(KINDS, 1), "require_secure_aggregation": False}
PLAIN = {"secure_aggregation": False}
TRAINING = {"rounds": 2, "embedding": 8, "hidden": 8, "holdout": "random", **PLAIN}


@pytest.fixture(scope="module")
def log():
    return fedpm.read_log(generate_sites(600)["factory"], complete_when="always")


@pytest.mark.parametrize("policy", [DEFAULT, EXACT], ids=["default", "exact"])
def test_a_log_that_has_grown_by_one_case(log, policy):
    found = [
        subtractions.grown_by_one(log, range(200), case, policy, **QUICK) == trace_of(log, case)
        for case in range(200, 208)
    ]
    assert sum(found) >= 4 if policy is EXACT else not any(found)


@pytest.mark.parametrize("policy", [DEFAULT, EXACT], ids=["default", "exact"])
def test_a_range_that_is_one_day_longer(log, policy):
    found = [
        subtractions.until_one_more_day(log, day, policy, **QUICK) == trace_of(log, case)
        for case, day in list(subtractions.lone_days(log).items())[:8]
    ]
    assert sum(found) >= 4 if policy is EXACT else not any(found)


def test_the_cases_that_were_not_released_do_not_count_a_rare_activity():
    with_rare, without = (
        fedpm.read_log(frame_of(["ab"] * 80 + [last] * 3)) for last in ("ax", "ay")
    )
    for policy in (DEFAULT, EXACT):
        sent = [
            subtractions.cases_less_released(one, "b", "x", 0, policy)
            for one in (with_rare, without)
        ]
        assert sent[0] == sent[1]
    lowered = {**EXACT, "min_cases": 3}
    assert subtractions.sent_by(with_rare, 0, lowered, keep_activity=["b", "x"]).cases == 83


def alone(log, **policy):
    rig = Rig()
    rig.add("a", log, **{**DEFAULT, **ALONE, **policy})
    return rig


def answers(rig, settings, name):
    """What the site sends in one job, by step."""
    rig.exchanges.clear()
    rig.run(settings, name=name)
    return {one.request.step: one.reply.answer.value for one in rig.exchanges}


def samples(rig):
    return len(drawn_samples(rig.sites["a"].store))


def test_discovering_again_under_any_seed_gives_nothing_new(log):
    rig = alone(log)
    first, drawn = answers(rig, DiscoverSettings(**QUICK), "first"), samples(rig)
    rig.sources["a"] = LogInMemory(replace(log, log=log.log.take(np.arange(log.cases)[::-1])))
    again = answers(rig, DiscoverSettings(seed=7, **QUICK), "again")
    assert [again[step] for step in ("join", "1/train")] == [first["join"], first["1/train"]]
    assert samples(rig) == drawn > 0
    assert (
        answers(rig, DiscoverSettings(**QUICK | {"max_size": 41}), "other")["1/train"]
        != first["1/train"]
    )


def test_training_again_under_any_seed_uses_the_same_cases(log):
    rig = alone(log)
    first, drawn = answers(rig, TrainSettings(**TRAINING), "first"), samples(rig)
    assert answers(rig, TrainSettings(**TRAINING), "same") == first
    again = answers(rig, TrainSettings(seed=7, **TRAINING), "again")
    assert (again["join"], again["count"], samples(rig)) == (first["join"], first["count"], drawn)


@pytest.mark.parametrize("policy", [DEFAULT, EXACT], ids=["default", "exact"])
def test_the_totals_of_training_do_not_give_the_length_of_an_added_case(log, policy):
    def targets(cases):
        rig = alone(cases_of(log, cases), **policy)
        rig.run(TrainSettings(**TRAINING | {"test_share": 0, "rounds": 1}))
        (sent,) = (one for one in rig.exchanges if one.request.step == "1/train")
        vector = RingVector(sent.request.sum.layout, unpack(Vector, sent.reply.answer).data)
        return Update(vector.parts[0]).filled(vector.parts).targets

    before = targets(range(200))
    found = [
        targets([*range(200), case]) - before == log.log.lengths[case] for case in (201, 202, 203)
    ]
    assert all(found) if policy is EXACT else not any(found)


def test_every_figure_of_every_job_comes_from_a_sample(log):
    rig = alone(log)
    rig.run(DiscoverSettings(**QUICK, **PLAIN), name="discover")
    rig.run(MeasureSettings(**PLAIN), name="measure")
    rig.run(TrainSettings(compare=True, patience=1, **TRAINING), name="train")
    (shown,) = (one for one in rig.exchanges if one.reply.answer.Is(SparseTotals.DESCRIPTOR))
    assert not shown.reply.answer.value
    figures = [one for one in rig.audits["a"] if one.kind != "SparseTotals"]
    assert all(entry.sample for entry in figures)
    kinds = {(entry.job, entry.step.split("/")[-1].replace("count", "train")) for entry in figures}
    assert {job for job, _ in kinds} == {"discover", "measure", "train"}
    assert len({entry.sample for entry in figures}) == len(kinds)


def test_many_slightly_different_jobs_reach_the_limit_and_then_wait(log):
    rig = alone(log)
    with pytest.raises(JobError, match="not approved"):
        for size in range(100, 300):
            rig.federation(DiscoverSettings(max_size=size), name=f"j{size}", approval_wait=0)
    assert samples(rig) == Policy().max_samples
    Approvals(rig.sites["a"].store).decide(f"j{size}", approve=True)
    rig.journal.clear()
    assert rig.run(DiscoverSettings(max_size=size), name=f"j{size}").result.participants == ["a"]


@pytest.mark.parametrize(
    "filtered",
    [
        lambda name: {"keep_activity": ["a", "b", name]},
        lambda name: {"drop_activity": [name]},
        lambda name: {"having": [name]},
        lambda name: {"where": ["ward=common", f"ward={name}"]},
    ],
    ids=["keep", "drop", "having", "where"],
)
def test_a_rare_and_an_absent_name_give_the_same_replies(filtered):
    frame = frame_of(["abc"] * 60 + ["axb"] * 4)
    frame = frame.with_columns(
        ward=frame["activity"].replace_strict({"x": "x", "c": "common"}, default=None)
    )
    rig, replies = alone(frame, shared_attributes=["ward"]), []
    for job, name in enumerate(("x", "absent")):
        try:
            replies.append(
                answers(rig, DiscoverSettings(**filtered(name), **QUICK, **PLAIN), f"j{job}")
            )
        except JobError as error:
            replies.append(str(error))
    assert replies[0] == replies[1]


def test_a_simulation_leaves_cases_out_only_when_told_and_still_repeats(log):
    exact = fedpm.discover(log, progress=False, **QUICK)
    first, again = (fedpm.discover(log, progress=False, leave_out_share=0.2, **QUICK) for _ in "12")
    assert exact.result.sites[0].cases == log.cases
    assert first.outcome.models == again.outcome.models != exact.outcome.models
    assert first.result.sites[0].cases % 10 == 0
    assert first.selected.dffa.starts == pytest.approx(exact.selected.dffa.starts, rel=0.12)
