from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from fedpm_client.prediction.heads.durations import EDGES, Durations, quantiles
from fedpm_client.prediction.heads.forecast import Forecaster, Standing
from fedpm_client.prediction.heads.loss import gradients
from fedpm_shared.prediction.architecture import BINS
from fedpm_shared.prediction.model import TrainedModel
from tests.prediction.oracles import plain_loss
from tests.prediction.samples import lessons_of, random_log

LENGTHS = st.lists(st.integers(1, 5), min_size=1, max_size=4)


def test_the_bins_rise():
    assert len(EDGES) == BINS + 1
    assert (np.diff(EDGES[1:]) > 0).all()


@hypothesis_settings(max_examples=20)
@given(LENGTHS, st.integers(0, 99))
def test_the_gradients_are_those_of_the_losses_with_open_cases_too(lengths, seed):
    random, log = np.random.default_rng(seed), random_log(lengths, seed)
    log = replace(log, finished=random.random(log.cases) < 0.5)
    lessons = lessons_of(log, outcome="c")
    batch, shape = lessons.take(np.arange(log.cases)), lessons.model.architecture
    sizes = (log.events, sum(shape.heads.values())), shape.shapes["given.shift"]
    outputs, shifts = (random.normal(0, 1, size).astype(np.float32) for size in sizes)
    found = gradients(shape, outputs, shifts, batch)

    inputs = [torch.tensor(one, requires_grad=True) for one in (outputs, shifts)]
    expected = torch.autograd.grad(
        plain_loss(shape, *inputs, batch), inputs, materialize_grads=True
    )
    np.testing.assert_allclose(found.by_outputs, expected[0], atol=2e-3)
    np.testing.assert_allclose(found.by_shifts, expected[1], atol=2e-3)


@pytest.mark.parametrize("waited", [0, 500, 86_400 * 3])
def test_quantiles_agree_with_times_that_are_drawn_from_the_distribution(waited):
    random = np.random.default_rng(0)
    of_prefix, of_class = (random.random((n, BINS), np.float32) ** 3 for n in (1, 3))
    durations, classes = Durations(of_prefix, of_class), np.float32([[0.7, 0.3, 0]])
    drawn = []
    for given_class, count in enumerate((140_000, 60_000)):
        chances = np.float64(of_prefix[0] * of_class[given_class])
        bins = random.choice(BINS, count, p=chances / chances.sum())
        drawn.append(random.uniform(EDGES[bins], EDGES[bins + 1]))
    seconds, waits = np.concatenate(drawn), np.array([float(waited)])

    classes *= durations.chance_of_outlasting(np.arange(1), waits)
    found = quantiles(durations.mixture(classes, waits), (0.1, 0.5, 0.9), waits)[0]
    left = seconds[seconds >= waited]
    assert [np.mean(left <= one) for one in found] == pytest.approx([0.1, 0.5, 0.9], abs=0.01)


@given(
    LENGTHS, st.integers(0, 99), st.sampled_from([0.1, 1, 30]), st.sampled_from([0, 9, 1e6, 1e10])
)
def test_no_forecast_contradicts_itself_or_falls_due_in_the_past(lengths, seed, scale, waited):
    random, lessons = np.random.default_rng(seed), lessons_of(random_log(lengths))
    shape, cases = lessons.model.architecture, lessons.take(np.arange(len(lengths)))
    weights = random.normal(0, scale, (2, shape.parameters)).astype(np.float32)
    model = TrainedModel(lessons.model, *weights).changed(alone_shares={"next_time": 0.5})
    goes_on = random.random(cases.events) < 0.5
    forecaster = Forecaster(model)
    found = forecaster.read(
        forecaster.outputs(cases), Standing(np.full(cases.events, waited), goes_on)
    )

    ends, (to_next, to_end) = found.choices == shape.end, found.times.values()
    np.testing.assert_allclose(found.chances.sum(axis=1), 1, atol=1e-4)
    assert not (ends & goes_on).any()
    assert (np.diff(to_next) >= 0).all() and (np.diff(to_end) >= 0).all()
    assert (to_end >= to_next).all()
    assert (to_next[~ends] >= waited).all()
    assert not to_end[ends, 1].any()
