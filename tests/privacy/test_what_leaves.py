"""Whole jobs on marked logs, with every byte that leaves a site on record."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fedpm
from fedpm_client.runtime.source import LiveLog
from fedpm_client.runtime.task import start_task
from fedpm_shared.errors import JobError, TooLittleDataError
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.prediction.totals import FinalTotals
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.discovery_pb2 import Release
from fedpm_shared.wire.federation_pb2 import Introduction, Vector
from fedpm_shared.wire.packing import unpack
from tests.federation.rig import Rig, frame_of

MARK = "zq7marked"
START = datetime(2031, 7, 19, 3, 17, 41, tzinfo=UTC)
TRACES = [
    *[["Open", "Check", "Pay", "Close"]] * 30,
    *[["Open", "Check", "Fix", "Check", "Pay", "Close"]] * 20,
    *[["Open", f"{MARK} activity", "Close"]] * 4,
    *[["Close", "Pay", "Fix", "Open"]] * 2,
    ["Open", *["Pay"] * 100, "Close"],
    ["Open", *[f"{MARK} loop"] * 100, "Close"],
]
QUICK = {"population": 8, "generations": 3}
DISCOVERY = [DiscoverSettings(method=m, **QUICK) for m in ("best", "fedgaspd", "fedcgaspd")]
TRAINING = [
    TrainSettings(rounds=2, compare=True, patience=1),
    TrainSettings(rounds=2, quantize="8", send_share=0.5),
    TrainSettings(rounds=2, epsilon=3, activities=("Open", "Check", "Pay", "Close")),
]


def marked_frame():
    rows = [
        {
            "case": f"{MARK}-case-{case}",
            "activity": activity,
            "timestamp": START + timedelta(days=case, hours=position),
            "resource": f"{MARK}-person",
            "diagnosis": f"{MARK}-attribute",
        }
        for case, trace in enumerate(TRACES)
        for position, activity in enumerate(trace)
    ]
    return pl.DataFrame(rows)


def marked_rig(**options):
    rig = Rig()
    for name in "abc":
        rig.add(name, fedpm.read_log(marked_frame(), attributes=["resource"]), **options)
    return rig


def assert_no_marker(rig):
    seconds = int(START.timestamp())
    stamps = [np.int64(seconds * scale).tobytes()[:5] for scale in (1000, 10**6)]
    markers = [MARK.encode(), MARK.encode("utf-16-le"), b"2031-07", *stamps]
    assert rig.exchanges
    for exchange in rig.exchanges:
        assert not [marker for marker in markers if marker in exchange.data]


def answers(rig, site, kind):
    replies = (exchange.reply for exchange in rig.sent(site))
    return [unpack(kind, reply.answer) for reply in replies if reply.answer.Is(kind.DESCRIPTOR)]


def assert_rests_on_enough_cases(release, traces, min_cases):
    """An oracle that shares no code with the product: the counts must be exactly those of the
    cases that the automaton accepts, and each must have enough distinct cases behind it."""
    automaton = release.automaton
    names = automaton.activities
    moves = {
        (source, names[label]): target
        for source, label, target in zip(
            automaton.sources, automaton.labels, automaton.targets, strict=True
        )
    }
    released = dict(zip(moves, automaton.counts, strict=True))
    released |= {(state, None): stops for state, stops in enumerate(automaton.stops) if stops}
    uses = defaultdict(list)
    for case, trace in enumerate(traces):
        state, steps = 0, []
        for activity in [*trace, None]:
            steps.append((state, activity))
            state = moves.get((state, activity))
        if all(step in released for step in steps):
            for step in steps:
                uses[step].append(case)
    assert released == {step: len(cases) for step, cases in uses.items()}
    assert all(len(set(cases)) >= min_cases for cases in uses.values())
    assert all(sum(name in trace for trace in traces) >= min_cases for name in names)


@pytest.mark.parametrize("job", DISCOVERY, ids=lambda job: job.method)
def test_discovery_lets_out_no_marker_and_no_rare_count(job):
    rig = marked_rig()
    outcome = rig.run(job)
    assert_no_marker(rig)
    assert not rig.faults
    (release,) = answers(rig, "a", Release)
    assert release.automaton.starts >= 30
    assert_rests_on_enough_cases(release, TRACES, 5)
    assert all(MARK.encode() not in data for data in outcome.files().values())


@pytest.mark.parametrize("job", TRAINING, ids=["compared", "compressed", "private"])
def test_training_lets_out_no_marker(job):
    rig = marked_rig()
    outcome = rig.run(job)
    assert_no_marker(rig)
    assert not rig.faults
    assert len(outcome.result.rounds) == 2


@pytest.mark.parametrize("min_cases", [5, 1])
def test_no_score_rests_on_the_few_long_or_finished_cases_of_the_log(min_cases):
    traces = ["aaaaaaaaaaz"] * 4 + ["aab"] * 40
    rig = Rig()
    for name in "abc":
        log = fedpm.read_log(frame_of(traces), complete_when="z")
        rig.add(name, log, min_cases=min_cases, require_secure_aggregation=False)
    rig.run(TrainSettings(rounds=1, holdout="random", test_share=0.8, secure_aggregation=False))
    (sent,) = (one for one in rig.sent("a") if one.request.step == "assess")
    vector = RingVector(sent.request.sum.layout, unpack(Vector, sent.reply.answer).data)
    totals = FinalTotals.zero(0).filled(vector.parts)
    for start, band in totals.bands.items():
        reaching = sum(len(trace) - (trace[-1] != "z") >= start for trace in traces)
        assert bool(band.model.count) == (reaching >= min_cases)
    finished = sum(trace[-1] == "z" for trace in traces)
    assert bool(totals.federated.of["remaining_time_mae_days"].count) == (finished >= min_cases)


def test_the_markers_do_leave_once_the_policy_allows_it():
    rig = marked_rig(min_cases=1)
    rig.run(DISCOVERY[0])
    with pytest.raises(AssertionError):
        assert_no_marker(rig)
    with pytest.raises(AssertionError):
        assert_rests_on_enough_cases(answers(rig, "a", Release)[0], TRACES, 5)


@pytest.mark.parametrize("job", [DISCOVERY[0], TRAINING[0]], ids=lambda job: job.kind)
def test_an_exception_stays_at_the_site(job):
    def failing(site_job):
        task = start_task(site_job)
        task.answer = lambda turn: {}[site_job.own_log.case_ids[0]]
        return task

    rig = marked_rig(task=failing)
    with pytest.raises(JobError, match="its own output says why") as raised:
        rig.run(job)
    assert MARK in str(rig.faults[0])
    assert MARK not in str(raised.value)
    assert_no_marker(rig)


@pytest.mark.parametrize("fault", ["bad date", "missing file", "missing column"])
def test_a_log_that_cannot_be_read_gives_away_neither_path_nor_value(fault, tmp_path):
    path = tmp_path / f"{MARK}.csv"
    if fault != "missing file":
        when = MARK if fault == "bad date" else "2024-01-02"
        path.write_text(f"case,activity,timestamp\nk,Open,2024-01-01\nk,Close,{when}\n")
    rig = marked_rig(shared_attributes=["resource"])
    rig.sources["a"] = LiveLog(str(path), ReadOptions())
    ties = "resource" if fault == "missing column" else "file"
    result = rig.run(DiscoverSettings(ties=ties, **QUICK)).result
    assert list(result.absent) == ["a"]
    assert MARK in str(rig.faults[0])
    assert_no_marker(rig)


def test_a_release_is_resent_byte_for_byte_after_a_restart():
    rig = marked_rig()
    rig.run(DISCOVERY[0])
    first = next(e for e in rig.sent("a") if e.reply.answer.Is(Release.DESCRIPTOR))
    rig.restart("a")

    def never_again(site_job):
        task = start_task(site_job)
        task._release = None
        return task

    rig.sites["a"].start_task = never_again
    first.request.step = "again"
    assert rig.ask("a", first.request).answer.value == first.reply.answer.value


def test_the_vocabulary_is_names_only():
    rig = marked_rig()
    rig.federation()
    (introduction,) = answers(rig, "a", Introduction)
    assert list(introduction.activities) == ["Close", "Open", "Pay", "Check", "Fix"]
    numbers = {field.name: value for field, value in introduction.profile.ListFields()}
    assert numbers == {"cases": len(TRACES), "unnamed_percent": 22, "timed": True}


variants = st.tuples(st.text("abcde", min_size=1, max_size=7), st.integers(1, 9))


@settings(max_examples=30)
@given(st.lists(variants, min_size=1, max_size=14), st.integers(2, 6), st.sampled_from(DISCOVERY))
def test_on_random_logs_every_name_and_count_rests_on_enough_cases(counted, min_cases, job):
    traces = [trace for trace, cases in counted for _ in range(cases)]
    rig = Rig()
    rig.add("a", frame_of(traces), min_cases=min_cases, min_sites_discover=1)
    try:
        rig.run(job)
    except TooLittleDataError as error:
        assert "min_cases" in str(error) or "--min-cases" in str(error)
    assert not rig.faults
    for introduction in answers(rig, "a", Introduction):
        common = {n for n in "abcde" if sum(n in trace for trace in traces) >= min_cases}
        assert set(introduction.activities) == common
    for release in answers(rig, "a", Release):
        assert_rests_on_enough_cases(release, traces, min_cases)


@pytest.mark.parametrize("kind", [DiscoverSettings, TrainSettings])
def test_a_filter_cannot_tell_a_rare_activity_from_an_absent_one(kind):
    replies = []
    for guess in (f"{MARK} activity", "absent"):
        rig = marked_rig()
        with pytest.raises(TooLittleDataError):
            rig.run(kind(keep_activity=[guess]))
        replies.append([exchange.data for exchange in rig.sent("a")])
    assert replies[0] == replies[1]


def test_a_compressed_update_carries_no_scale_or_coordinates_of_its_own():
    rig = marked_rig()
    rig.add("d", frame_of([["Open", "Close"]] * 30))
    rig.run(TRAINING[1])
    for step in ("1/train", "2/train"):
        updates = [e for e in rig.exchanges if (e.request.step, e.phase) == (step, "mask")]
        assert len(updates) == 4
        assert len({update.request.question.value for update in updates}) == 1
        (size,) = {len(unpack(Vector, update.reply.answer).data) for update in updates}
        assert size == RingVector(updates[0].request.sum.layout).nbytes
