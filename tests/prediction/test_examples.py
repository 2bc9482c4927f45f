from collections import Counter
from dataclasses import replace
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.log import runs_of
from fedpm_client.prediction.inputs.examples import NO_TARGET
from fedpm_client.prediction.inputs.holdout import Holdout, divide
from fedpm_client.prediction.scores.baselines import ORDER, baseline_scores
from fedpm_client.prediction.scores.totals import Tally
from tests.federation.rig import frame_of
from tests.prediction.samples import examples_of, lessons_of, log_of, random_log, settings, tickets

LENGTHS = st.lists(st.integers(1, 20), min_size=1, max_size=12)


def baselines(training, test, activities="abc"):
    return baseline_scores(training, test, lessons_of(test, activities).model)


def test_an_open_case_has_no_next_step_and_lasts_at_least_until_the_log_ends():
    examples = examples_of(log_of(frame_of(["ax", "abz"]), complete_when="z"), "abz")
    other, end = 3, 4
    assert examples.classes.tolist() == [other, NO_TARGET, 1, 2, end]
    assert examples.is_open.tolist() == [True, True, False, False, False]
    assert (examples.seconds.T / 3600).tolist() == [[1, 25, 1, 1, 0], [26, 25, 2, 1, 0]]


def test_a_target_outside_the_vocabulary_counts_as_wrong():
    log = log_of(frame_of(["ax"] * 5))
    assert Tally(log.offsets).totals(baselines(log, log, "a")).scores().accuracy == 0.5


def test_missing_and_ancient_timestamps_give_finite_features():
    log = log_of(frame_of(["abc", "abc"]))
    times = log.times.copy()
    times[[0, 4]] = np.datetime64("NaT", "us"), np.datetime64("0001-01-01")
    assert np.isfinite(examples_of(replace(log, times=times), "abc").features).all()


@given(LENGTHS, st.integers(1, 50), st.integers(1, 60))
def test_batches_hold_every_case_once_and_whole_however_many_are_made_at_a_time(
    lengths, size, part
):
    log = random_log(lengths)
    with patch("fedpm_client.prediction.inputs.examples.PART_EVENTS", part):
        batches = list(lessons_of(log).batches(runs_of(np.arange(log.cases), log.offsets, size)))
    assert [n for batch in batches for n in np.diff(batch.offsets)] == lengths
    for field in ("features", "seconds", "classes"):
        parts = [getattr(batch, field) for batch in batches]
        np.testing.assert_allclose(
            np.concatenate(parts), getattr(examples_of(log), field), atol=1e-6
        )


def test_the_time_holdout_passes_over_cases_that_had_no_time_to_finish():
    # Each lasts ten days, and one starts each day until the log is cut off.
    frame = frame_of(["a" * 241] * 100)
    frame = frame.filter(pl.col("timestamp") <= frame["timestamp"][-241])
    _, test = Holdout("time", 0.2, 0, 5).split(log_of(frame))
    assert test.case_ids.to_list() == [f"case-{number}" for number in range(70, 90)]
    assert set(test.lengths) == {241}


def test_the_time_holdout_trains_on_the_log_as_it_stood_when_the_first_held_out_case_began():
    cases = divide(log_of(frame_of(["a" * 241] * 100)), settings(holdout="time"), 5, 0)
    first = cases.test.times.min()
    assert cases.training.times.max() == first
    assert cases.training.cases == 80
    assert cases.training.finished.tolist() == [True] * 71 + [False] * 9
    assert not cases.overlaps


def test_cases_that_mostly_outlast_that_moment_are_used_whole_and_that_is_told():
    cases = divide(log_of(frame_of(["a" * 2000] * 30)), settings(holdout="time"), 5, 0)
    assert cases.overlaps
    assert set(cases.training.lengths) == {2000}
    assert cases.training.time_spans()[0].max() < cases.test.times.min()


def test_a_case_keeps_its_side_of_a_random_holdout_as_the_log_grows():
    small, large = (Holdout("random", 0.2, 7, 5).split(log_of(tickets(n))) for n in (100, 300))
    assert set(small[0].case_ids) < set(large[0].case_ids)
    assert set(small[1].case_ids) < set(large[1].case_ids)
    assert 40 < large[1].cases < 80


@given(st.integers(1, 30), st.sampled_from(["time", "random"]), st.floats(0.01, 0.99))
def test_both_sides_have_min_cases_or_nothing_is_held_out(cases, kind, share):
    training, test = Holdout(kind, share, 0, 5).split(log_of(frame_of(["ab"] * cases)))
    assert len({*training.case_ids, *test.case_ids}) == training.cases + test.cases
    assert training.cases + test.cases == cases or kind == "time"
    assert min(training.cases, test.cases) >= 5 if cases >= 10 else test.cases == 0


def contexts(examples):
    for first, last in pairwise(examples.offsets):
        trace = [*["start"] * ORDER, *examples.tokens[first:last, 0]]
        for end in range(ORDER + 1, len(trace) + 1):
            yield [tuple(trace[end - length : end]) for length in range(ORDER)]


@given(LENGTHS, LENGTHS)
def test_the_baselines_agree_with_a_plain_count(taught, asked):
    logs = random_log(taught, 1), random_log(asked, 2)
    training, test = map(examples_of, logs)
    successors = {}
    for suffixes, target in zip(contexts(training), training.classes, strict=True):
        for suffix in suffixes:
            successors.setdefault(suffix, Counter())[target] += 1
    found = baselines(*logs)
    for event, suffixes in enumerate(contexts(test)):
        seen, probability = [successors[s] for s in suffixes if s in successors], 1 / 5
        target = test.classes[event]
        for counts in seen:
            mixed = counts[target] + len(counts) * probability
            probability = mixed / (counts.total() + len(counts))
        assert np.isclose(found["cross_entropy"][event], -np.log(probability), atol=1e-5)
        commonest = [step for step, n in seen[-1].items() if n == max(seen[-1].values())]
        assert found["accuracy"][event] == (target == min(commonest))
        for column, head in enumerate(("next_time", "remaining_time")):
            alike = training.seconds[training.tokens[:, 0] == test.tokens[event, 0], column]
            typical = np.median(alike if len(alike) else training.seconds[:, column])
            error = abs(typical - test.seconds[event, column]) / 86400
            assert np.isclose(found[f"{head}_mae_days"][event], error)


@given(LENGTHS, st.integers(1, 6))
def test_every_band_rests_on_min_cases_and_the_total_leaves_no_remainder(lengths, min_cases):
    log = random_log(lengths)
    found, tally = baselines(log, log), Tally(log.offsets, min_cases)
    total, bands = tally.totals(found), tally.bands(found, found, {})
    hits = [band.model for band in bands.values()]
    assert sum(band.count for band in hits) == total.of["accuracy"].count
    assert sum(band.total for band in hits) == total.of["accuracy"].total
    reaching = [sum(length >= start for length in lengths) for start in (1, 2, 3, 5, 9, 17, 33)]
    assert [band.count > 0 for band in hits] == [cases >= min_cases for cases in reaching]
    enough = [cases for cases in reaching if cases >= min_cases]
    assert tally.fewest_cases(found) == min(enough, default=None)


def test_remaining_times_of_too_few_finished_cases_stay_at_the_site():
    log = log_of(frame_of(["abz"] * 4 + ["ab"] * 4), complete_when="z")
    total = Tally(log.offsets, min_cases=5).totals(baselines(log, log, "abz"))
    assert [total.of[f"{head}_time_mae_days"].count for head in ("next", "remaining")] == [16, 0]
