"""What a model expects after each event."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.inputs.features import Seconds, from_scale
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.network import Network

_BATCH_SIZE = 2048


@dataclass(frozen=True)
class Forecast:
    """A row for each event of some examples."""

    choices: NDArray[np.int64]
    """The likeliest classes, likeliest first. `other` is never one."""
    probabilities: NDArray[np.float32]
    surprise: NDArray[np.float32]
    """Minus the logarithm of the probability of what came next."""
    durations: Seconds
    """The time to the next event and to the end. NaN where none is predicted."""


def forecast(
    architecture: Architecture, weights: Weights, examples: Examples, choices: int = 1
) -> Forecast:
    choices = min(choices, architecture.classes - 1)
    found = Forecast(
        np.empty((examples.events, choices), np.int64),
        np.empty((examples.events, choices), np.float32),
        np.empty(examples.events, np.float32),
        np.full((examples.events, 2), np.nan),
    )
    network = Network(architecture, weights)
    for rows, batch in _batches(examples):
        outputs, events = network(batch), np.arange(batch.events)
        scores = outputs.logits - outputs.logits.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        found.surprise[rows] = -scores[events, batch.targets]
        scores[:, architecture.other] = -np.inf
        for rank in range(choices):
            found.choices[rows, rank] = best = scores.argmax(axis=1)
            found.probabilities[rows, rank] = np.exp(scores[events, best])
            scores[events, best] = -np.inf
        if architecture.times:
            found.durations[rows] = from_scale(outputs.times)
    return found


def _batches(examples: Examples) -> Iterator[tuple[slice, Examples]]:
    first = 0
    for batch in examples.batches(_BATCH_SIZE):
        yield slice(first, first + batch.events), batch
        first += batch.events
