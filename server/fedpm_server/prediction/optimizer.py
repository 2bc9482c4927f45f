"""Flower's server optimizers, given the mean of the sites' models as a single reply."""

import numpy as np

from fedpm_shared.flower import (
    Array,
    ArrayRecord,
    FedAdam,
    FedAvg,
    FedProx,
    Message,
    MessageType,
    MetricRecord,
    RecordDict,
)
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.settings.training import TrainSettings

_KEY = "weights"


def to_record(weights: Weights) -> ArrayRecord:
    return ArrayRecord({_KEY: Array(weights)})


def from_record(arrays: ArrayRecord) -> Weights:
    return arrays[_KEY].numpy().astype(np.float32)


def optimize(
    settings: TrainSettings,
    number: int,
    weights: Weights,
    mean: Weights,
    moments: dict[str, Weights],
) -> tuple[Weights, dict[str, Weights]]:
    """The next shared model, and the optimizer's moments after this step."""
    if settings.strategy == "fedavg":
        return _aggregate(FedAvg(), number, mean), {}
    if settings.strategy == "fedprox":
        return _aggregate(FedProx(proximal_mu=settings.proximal_mu), number, mean), {}
    # A job has tens of rounds, too few for Adam's usual long memory.
    adam = FedAdam(eta=settings.server_rate, beta_1=0.5, beta_2=0.9)
    zeros = np.zeros_like(weights)
    adam.current_arrays = {_KEY: weights}
    adam.m_t, adam.v_t = ({_KEY: moments.get(name, zeros)} for name in ("first", "second"))
    stepped = _aggregate(adam, number, mean)
    return stepped, {"first": adam.m_t[_KEY], "second": adam.v_t[_KEY]}


def _aggregate(strategy: FedAvg, number: int, mean: Weights) -> Weights:
    content = RecordDict({"arrays": to_record(mean), "metrics": MetricRecord({"num-examples": 1})})
    reply = Message(content, reply_to=Message(RecordDict(), 0, MessageType.TRAIN))
    arrays, _ = strategy.aggregate_train(number, [reply])
    return mean if arrays is None else from_record(arrays)
