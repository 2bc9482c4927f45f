from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.prediction.inputs.examples import NO_TARGET, examples_of
from fedpm_client.prediction.inputs.features import event_features
from fedpm_client.prediction.inputs.holdout import Holdout
from fedpm_client.prediction.scores.baselines import ORDER, baseline_scores
from fedpm_client.prediction.scores.totals import band_totals, fewest_cases, score_totals
from fedpm_shared.prediction.architecture import Architecture
from tests.federation.rig import frame_of
from tests.prediction.samples import log_of, random_examples, settings, tickets

LENGTHS = st.lists(st.integers(1, 20), min_size=1, max_size=12)


def baselines(training, test, activities=3):
    return baseline_scores(training, test, Architecture.of(settings(), activities))


def test_an_open_case_teaches_its_next_steps_and_no_ending():
    examples = examples_of(log_of(frame_of(["abz", "ax"]), complete_when="z"), "abz")
    other, end = 3, 4
    assert examples.targets["next_activity"].tolist() == [1, 2, end, other, NO_TARGET]
    np.testing.assert_array_equal(examples.targets["next_time"] / 3600, [1, 1, 0, 1, np.nan])
    remaining = examples.targets["remaining_time"] / 3600
    np.testing.assert_array_equal(remaining, [2, 1, 0, np.nan, np.nan])


def test_a_target_outside_the_vocabulary_counts_as_wrong():
    examples = examples_of(log_of(frame_of(["ax"] * 5)), "a")
    assert score_totals(baselines(examples, examples, 1), examples).scores().accuracy == 0.5


def test_missing_and_ancient_timestamps_give_finite_features():
    log = log_of(frame_of(["abc", "abc"]))
    times = log.times.copy()
    times[[0, 4]] = np.datetime64("NaT", "us"), np.datetime64("0001-01-01")
    assert np.isfinite(examples_of(replace(log, times=times), "abc").features).all()


def test_features_do_not_depend_on_how_the_log_is_cut_into_parts(monkeypatch):
    log = log_of(tickets(40))
    whole = event_features(log)
    monkeypatch.setattr("fedpm_client.logs.log.PART_EVENTS", 25)
    assert len(list(log.parts())) > 10
    np.testing.assert_array_equal(event_features(log), whole)


@given(LENGTHS, st.integers(1, 50))
def test_batches_hold_every_case_once_and_whole(lengths, size):
    examples = random_examples(lengths)
    batches = list(examples.batches(size))
    assert [n for batch in batches for n in np.diff(batch.offsets)] == lengths
    assert np.array_equal(np.concatenate([batch.features for batch in batches]), examples.features)


def test_the_time_holdout_passes_over_cases_that_had_no_time_to_finish():
    # Each lasts ten days, and one starts each day until the log is cut off.
    frame = frame_of(["a" * 241] * 100)
    frame = frame.filter(pl.col("timestamp") <= frame["timestamp"][-241])
    _, test = Holdout("time", 0.2, 0, 5).split(log_of(frame))
    assert test.case_ids.to_list() == [f"case-{number}" for number in range(70, 90)]
    assert set(test.lengths) == {241}


def test_a_case_keeps_its_side_of_a_random_holdout_as_the_log_grows():
    small, large = (Holdout("random", 0.2, 7, 5).split(log_of(tickets(n))) for n in (100, 300))
    assert set(small[0].case_ids) < set(large[0].case_ids)
    assert set(small[1].case_ids) < set(large[1].case_ids)
    assert 40 < large[1].cases < 80


@given(st.integers(1, 30), st.sampled_from(["time", "random"]), st.floats(0.01, 0.99))
def test_both_sides_have_min_cases_or_nothing_is_held_out(cases, kind, share):
    training, test = Holdout(kind, share, 0, 5).split(log_of(frame_of(["ab"] * cases)))
    assert len({*training.case_ids, *test.case_ids}) == training.cases + test.cases == cases
    assert min(training.cases, test.cases) >= 5 if cases >= 10 else test.cases == 0


def contexts(examples):
    for first, last in pairwise(examples.offsets):
        trace = [*["start"] * ORDER, *examples.tokens[first:last, 0]]
        for end in range(ORDER + 1, len(trace) + 1):
            yield [tuple(trace[end - length : end]) for length in range(ORDER)]


@given(LENGTHS, LENGTHS)
def test_the_baselines_agree_with_a_plain_count(taught, asked):
    training, test = random_examples(taught, 1), random_examples(asked, 2)
    successors = {}
    for suffixes, target in zip(contexts(training), training.targets["next_activity"], strict=True):
        for suffix in suffixes:
            successors.setdefault(suffix, Counter())[target] += 1
    found = baselines(training, test, 3)
    for event, suffixes in enumerate(contexts(test)):
        seen, probability = [successors[s] for s in suffixes if s in successors], 1 / 5
        target = test.targets["next_activity"][event]
        for counts in seen:
            mixed = counts[target] + len(counts) * probability
            probability = mixed / (counts.total() + len(counts))
        assert np.isclose(found["cross_entropy"][event], -np.log(probability), atol=1e-5)
        commonest = [step for step, n in seen[-1].items() if n == max(seen[-1].values())]
        assert found["accuracy"][event] == (target == min(commonest))
        for head in ("next_time", "remaining_time"):
            alike = training.targets[head][training.tokens[:, 0] == test.tokens[event, 0]]
            typical = np.median(alike if len(alike) else training.targets[head])
            error = abs(typical - test.targets[head][event]) / 86400
            assert np.isclose(found[f"{head}_mae_days"][event], error)


@given(LENGTHS, st.integers(1, 6))
def test_every_band_rests_on_min_cases_and_the_total_leaves_no_remainder(lengths, min_cases):
    examples = random_examples(lengths)
    found = baselines(examples, examples, 3)
    total, bands = (
        score_totals(found, examples, min_cases),
        band_totals(found, found, examples, min_cases),
    )
    hits = [band.model for band in bands.values()]
    assert sum(band.count for band in hits) == total.of["accuracy"].count
    assert sum(band.total for band in hits) == total.of["accuracy"].total
    reaching = [sum(length >= start for length in lengths) for start in (1, 2, 3, 5, 9, 17, 33)]
    assert [band.count > 0 for band in hits] == [cases >= min_cases for cases in reaching]
    enough = [cases for cases in reaching if cases >= min_cases]
    assert fewest_cases(found, examples, min_cases) == min(enough, default=None)


def test_remaining_times_of_too_few_finished_cases_stay_at_the_site():
    examples = examples_of(log_of(frame_of(["abz"] * 4 + ["ab"] * 4), complete_when="z"), "abz")
    total = score_totals(baselines(examples, examples, 3), examples, min_cases=5)
    assert [total.of[f"{head}_time_mae_days"].count for head in ("next", "remaining")] == [16, 0]
