from dataclasses import astuple, replace

import numpy as np
import polars as pl
import pytest
import torch
from opacus import GradSampleModule
from opacus.accountants import RDPAccountant
from opacus.layers import DPGRU
from torch import nn

from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_client.prediction.inputs.holdout import divide
from fedpm_client.prediction.learning import private
from fedpm_client.prediction.learning.clipped_gradient import clipped_gradient
from fedpm_client.prediction.learning.private import PrivateTraining
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.prediction import differentiable
from fedpm_shared.prediction.accounting import NoisePlan
from fedpm_shared.prediction.architecture import BINS, FEATURES, Architecture
from fedpm_shared.prediction.description import Description
from fedpm_shared.store import Store
from fedpm_shared.wire.packing import pack
from fedpm_shared.wire.prediction_pb2 import (
    CountTargets,
    NameValues,
    ReportScores,
    ScoreRound,
    SetRanges,
)
from fedpm_shared.wire.rules import RefusalError
from tests.prediction.oracles import plain_loss
from tests.prediction.samples import (
    ACTIVITIES,
    examples_of,
    log_of,
    random_log,
    rig_of,
    settings,
    three_sites,
    tickets,
    train,
)

PRIVATE = {"epsilon": 3, "activities": ACTIVITIES}
WIDTHS = {"embedding": 4, "hidden": 5, "layers": 2, "readout": 6}
SHAPE = Architecture.of(settings(**WIDTHS, **PRIVATE), activities=3)


class OpacusNetwork(nn.Module):
    """The same network from layers that Opacus can take apart by case."""

    def __init__(self, weights):
        super().__init__()
        self.embedding, self.features = nn.Embedding(4, 4), nn.Linear(FEATURES, 4)
        self.gru = DPGRU(4, 5, num_layers=2, batch_first=True)
        self.readout, self.heads = nn.Linear(9, 6), nn.Linear(6, 5 + 2 * BINS)
        self.given = nn.Embedding(5, 2 * BINS)
        for (name, part), own in zip(SHAPE.split(weights).items(), self.in_order(), strict=True):
            own.data = torch.tensor(
                part if "embedding" in name or "given" in name else part.T.copy()
            )

    def in_order(self):
        cells = [layer for cell in self.gru.cells for layer in (cell.ih, cell.hh)]
        layers = [self.embedding, self.features, *cells, self.readout, self.heads, self.given]
        return [parameter for layer in layers for parameter in layer.parameters()]

    def forward(self, tokens, features, classes):
        events = self.embedding(tokens) + self.features(features)
        outputs = self.heads(self.readout(torch.cat([self.gru(events)[0], events], dim=2)).relu())
        return outputs + nn.functional.pad(self.given(classes), (5, 0))


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("norm", [0.1, 3, 1000])
@pytest.mark.parametrize("walk", ["recur", "recur_with_torch"], ids=["CPU", "as on CUDA"])
def test_clipped_gradients_agree_with_opacus(norm, walk, monkeypatch):
    monkeypatch.setattr(differentiable, "recur", getattr(differentiable, walk))
    lengths = [1, 20, 3, 7]
    batch, weights = examples_of(random_log(lengths)), SHAPE.initial_weights(0) + np.float32(0.05)
    network = OpacusNetwork(weights)
    columns = batch.tokens[:, 0], batch.features, batch.classes
    inputs = [nn.utils.rnn.pad_sequence(torch.tensor(c).split(lengths), True) for c in columns]
    padded = GradSampleModule(network, loss_reduction="sum")(*inputs)
    outputs = padded[np.repeat(np.arange(4), lengths), positions_of(batch.offsets) - 1]
    plain_loss(SHAPE, outputs, torch.zeros(5, 2 * BINS), batch).backward()
    embedding, *others, given = (parameter.grad_sample for parameter in network.in_order())
    parts = [embedding, *(part.mT if part.dim() == 3 else part for part in others), given]
    by_case = torch.cat([part.flatten(1) for part in parts], dim=1)
    expected = (norm / by_case.norm(dim=1)).clamp(max=1) @ by_case

    found = clipped_gradient(SHAPE, torch.tensor(weights, requires_grad=True), batch, norm)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def training_of(job, lengths=(3,) * 40, store=None):
    model = Description.of(job.model_copy(update=WIDTHS), "abc")
    return PrivateTraining(Lessons(random_log(list(lengths)), model), store or Store())


@pytest.mark.parametrize("epsilon", [1, 8])
def test_the_steps_that_are_taken_spend_the_reported_epsilon(epsilon, monkeypatch):
    job, drawn = settings(epsilon=epsilon, activities=ACTIVITIES, rounds=10), []
    plan, training = NoisePlan.of(job), training_of(job, [1] * 1000)

    def count(_, weights, batch, norm):
        drawn.append(batch.cases)
        return torch.zeros_like(weights)

    monkeypatch.setattr(private, "clipped_gradient", count)
    for number in range(1, job.rounds + 1):
        training.train(SHAPE.initial_weights(0), number)
    assert np.mean(drawn) == pytest.approx(1000 * plan.sample_rate, rel=0.1)
    assert len(set(drawn)) > 5

    for history in [(plan.gradient_noise, plan.sample_rate, len(drawn)), (plan.score_noise, 1, 1)]:
        accountant = RDPAccountant()
        accountant.history = [history]
        assert 0.99 * epsilon < accountant.get_epsilon(job.delta) <= job.privacy_cost()[0]


def test_the_noise_has_the_planned_size():
    job = settings(**PRIVATE)
    plan, training = NoisePlan.of(job), training_of(job)
    lessons = training.lessons
    nobody = replace(training, lessons=replace(lessons, log=lessons.log.take(np.arange(0))))
    noise = nobody._noisy_gradient(torch.zeros(50_000))
    assert noise.std() == pytest.approx(plan.gradient_noise * private.CLIPPING_NORM, rel=0.03)
    weights = SHAPE.initial_weights(0)
    totals = [replace(nobody, store=Store()).assess(weights, nobody.lessons) for _ in range(400)]
    spread = np.std([astuple(total.totals) for total in totals])
    assert spread == pytest.approx(plan.score_noise, rel=0.12)


def test_one_long_case_moves_the_scores_no_more_than_the_noise_allows_for():
    training = training_of(settings(**PRIVATE), [500])
    scores = training._case_scores(50 * SHAPE.initial_weights(0), training.lessons)
    assert np.linalg.norm(scores) <= 1


def test_a_question_asked_twice_gets_the_stored_answer_even_after_a_restart():
    job, store, weights = settings(**PRIVATE), Store(), SHAPE.initial_weights(0)
    first, restarted, unrelated = (training_of(job, store=s) for s in (store, store, Store()))
    answer = first.train(weights, 2)
    assert np.array_equal(restarted.train(weights + 1, 2), answer)
    assert not np.array_equal(unrelated.train(weights, 2), answer)
    with pytest.raises(RefusalError):
        restarted.train(weights, 1)
    scores = [one.assess(weights, first.lessons).totals for one in (first, restarted)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("cases", [3, 12, 80])
def test_no_case_changes_how_another_is_treated(cases):
    def sides(frame):
        divided = divide(log_of(frame, complete_when=None), settings(**PRIVATE), 5, 0)
        logs = {"training": divided.training, "test": divided.test}
        return {
            (*case, side)
            for side, log in logs.items()
            for case in zip(log.case_ids, log.finished, strict=True)
        }

    assert sides(tickets(cases).head(-3)) < sides(tickets(300))


def test_no_case_tells_how_long_an_open_one_has_waited():
    log = log_of(tickets(9).filter(pl.int_range(pl.len()) != 7), complete_when="close")
    assert np.isnan(examples_of(log, ACTIVITIES, **PRIVATE).seconds[6]).all()
    assert examples_of(log, ACTIVITIES).seconds[6].min() > 0


def test_only_noised_answers_leave():
    rig = rig_of(require_secure_aggregation=False)
    result = rig.run(settings(**PRIVATE, secure_aggregation=False)).result
    kinds = {entry.kind.removesuffix(" (not masked)") for entry in rig.audits["a"]}
    assert kinds == {"Introduction", "model update", "noised score totals"}
    assert (result.protections.epsilon, result.sites[0].cases) == (3, None)
    assert (result.metrics.ngram, result.rounds[0].accuracy) == (None, None)
    request = rig.sent("a")[-1].request
    for question in (CountTargets(), NameValues(), ScoreRound(), SetRanges(), ReportScores()):
        request.question.CopyFrom(pack(question))
        assert rig.ask("a", request).refusal == "require_differential_privacy"


def test_scores_that_are_mostly_noise_are_not_reported():
    result = train(**PRIVATE, rounds=1, test_share=0).result
    assert result.metrics.federated is None
    assert any("drowns" in note for note in result.notes)


@pytest.mark.parametrize("timed", [True, False])
def test_a_private_model_learns(timed):
    logs = {name: log.drop([] if timed else "timestamp") for name, log in three_sites(500).items()}
    trained = train(logs, **PRIVATE, rounds=6)
    assert trained.result.metrics.federated.accuracy > 0.65
    assert trained.predictor.model.description.predicts_times == timed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1}, "--activities"),
        (PRIVATE | {"compare": True}, "--compare"),
        (PRIVATE | {"personal": True}, "--personal"),
        (PRIVATE | {"outcome": "call"}, "--outcome"),
        (PRIVATE | {"holdout": "time"}, "--holdout time"),
        (PRIVATE | {"min_variant_cases": 2}, "--min-variant-cases"),
        (PRIVATE | {"activities": "missing.txt"}, "Cannot read missing.txt"),
    ],
)
def test_what_cannot_be_accounted_for_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        settings(**options)


def test_the_public_list_is_read_from_a_file_but_never_for_settings_from_the_wire(tmp_path):
    (names := tmp_path / "names.txt").write_bytes("\ufeffa \r\n\r\nb, ö\r\na".encode())
    job = settings(epsilon=1, activities=names)
    assert job.public_vocabulary() == ("a", "b, ö")
    assert settings_from_json(job.model_dump_json()) == job
    with pytest.raises(ValueError, match="valid array"):
        settings_from_json(f'{{"kind": "train", "epsilon": 1, "activities": "{names}"}}')
