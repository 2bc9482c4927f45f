import json
import time

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open

from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.device import CPU, faster_of
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.differentiable import DifferentiableNetwork, recur, recur_with_torch
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.network import Network, seen_set
from fedpm_shared.prediction.recurrence import multiply
from fedpm_shared.settings.training import TrainSettings
from tests.prediction.samples import examples_of, random_log, settings

LENGTHS = st.lists(st.integers(1, 12), min_size=1, max_size=6)


def plain_recurrence(gates, weight, bias, offsets):
    states = []
    for event, given_part in enumerate(gates):
        state = torch.zeros(len(weight)) if event in offsets else states[-1]
        given_gates, carried = given_part.chunk(3), (state @ weight + bias).chunk(3)
        reset, update = (torch.sigmoid(given_gates[gate] + carried[gate]) for gate in (0, 1))
        new = torch.tanh(given_gates[2] + reset * carried[2])
        states.append((1 - update) * new + update * state)
    return torch.stack(states)


@pytest.mark.parametrize("walk", [recur, recur_with_torch])
@given(lengths=LENGTHS, width=st.sampled_from([1, 5, 16, 21]), scale=st.sampled_from([1, 20]))
def test_states_and_gradients_agree_with_the_equations_of_a_gru(walk, lengths, width, scale):
    random, offsets = torch.Generator().manual_seed(width), np.cumsum([0, *lengths])
    gates = scale * torch.randn(offsets[-1], 3 * width, generator=random)
    weight = torch.randn(width, 3 * width, generator=random) / width**0.5
    inputs = [x.requires_grad_() for x in (gates, weight, torch.randn(3 * width, generator=random))]
    probe = torch.randn(offsets[-1], width, generator=random)

    def outcome(function):
        states = function(*inputs, offsets)
        return states, *torch.autograd.grad((states * probe).sum(), inputs)

    torch.testing.assert_close(outcome(walk), outcome(plain_recurrence), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("options", [{}, {"layers": 2, "readout": 0, "times": False}])
@given(lengths=LENGTHS)
def test_the_network_that_predicts_is_the_one_that_trains(options, lengths):
    shape, cases = (
        Architecture.of(settings(**options), 3),
        examples_of(random_log(lengths), **options),
    )
    weights = np.random.default_rng(0).normal(0, 0.3, shape.parameters).astype(np.float32)
    ours = Network(shape, weights)(cases)
    theirs = DifferentiableNetwork(shape, torch.from_numpy(weights))(cases)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@given(st.integers(1, 5), st.integers(1, 50), st.integers(1, 40))
def test_the_small_matrix_product_agrees_with_numpy(rows, inner, columns):
    random = np.random.default_rng(inner)
    left, right = (random.random(shape, np.float32) for shape in [(rows, inner), (inner, columns)])
    product = np.full((rows, columns), np.nan, np.float32)
    multiply(left, right, product)
    np.testing.assert_allclose(product, left @ right, rtol=1e-5)


def test_the_proximal_term_holds_weights_near_their_start():
    def distance(**options):
        descent = Descent.of_round(settings(rounds=1, **options), 1, weight_decay=0)
        return descent.run(torch.zeros(1), 300, lambda weights: weights - 1)[0]

    assert distance() == pytest.approx(1, abs=0.02)
    assert distance(strategy="fedprox", proximal_mu=3) == pytest.approx(1 / 4, abs=0.02)


@given(LENGTHS)
def test_the_seen_set_is_the_activities_of_the_prefix(lengths):
    cases = examples_of(random_log(lengths))
    traces = np.split(cases.tokens[:, 0], cases.offsets[1:-1])
    prefixes = [set(trace[:seen]) for trace in traces for seen in range(1, len(trace) + 1)]
    assert [set(np.flatnonzero(row)) for row in seen_set(cases, 4)] == prefixes


@pytest.mark.parametrize("fault", ["none", "slower", "rounds", "not a number", "fails"])
def test_another_device_is_used_only_if_its_trial_is_right_and_faster(fault, monkeypatch):
    other, clock = torch.device("meta"), [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def trial(device):
        is_faulty = device == other and fault
        clock[0] += {False: 2, "slower": 3}.get(is_faulty, 1)
        if is_faulty == "fails":
            raise RuntimeError("no kernel image is available")
        return torch.ones(9) * {"rounds": 1.01, "not a number": np.nan}.get(is_faulty, 1)

    assert faster_of(CPU, other, trial) == (other if fault == "none" else CPU)


def test_the_paper_preset_is_the_paper_s_network_and_yields_to_options():
    paper = TrainSettings.parse({"preset": "paper", "rounds": "2"})
    shapes = Architecture.of(paper, 2).shapes
    assert (paper.rounds, paper.epochs, paper.dropout) == (2, 5, 0.3)
    assert [shape for name, shape in shapes.items() if "weight" in name] == [
        (3, 128),
        *[(128, 384)] * 4,
        (128, 4),
    ]


@pytest.fixture
def model():
    description = Description(
        architecture=Architecture.of(settings(), 2),
        vocabulary=("ä", "b"),
        settings=settings(),
        predicts_times=True,
    )
    return TrainedModel(description, description.architecture.initial_weights(1))


def test_the_file_is_plain_safetensors_with_its_vocabulary(model, tmp_path):
    (path := tmp_path / "model").write_bytes(model.to_bytes())
    with safe_open(path, "numpy") as file:
        assert json.loads(file.metadata()["fedpm"])["vocabulary"] == ["ä", "b"]
    loaded = TrainedModel.from_bytes(path.read_bytes(), "it")
    assert loaded.description == model.description
    assert np.array_equal(loaded.weights, model.weights)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-5], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: data[:-4] + np.float32("nan").tobytes(), "damaged"),
        (lambda data: data.replace(b'hidden\\":16', b'hidden\\":17'), "damaged"),
        (lambda data: data.replace(b'format\\":2', b'format\\":3'), "newer fedpm"),
    ],
)
def test_a_bad_file_is_refused(model, spoil, message):
    with pytest.raises(InputError, match=message):
        TrainedModel.from_bytes(spoil(model.to_bytes()), "it")


def test_the_file_does_not_take_its_shape_from_the_settings(model):
    changed = model.description.model_copy(update={"settings": settings(hidden=99, times=False)})
    loaded = TrainedModel.from_bytes(TrainedModel(changed, model.weights).to_bytes(), "it")
    assert loaded.description.architecture == model.description.architecture
