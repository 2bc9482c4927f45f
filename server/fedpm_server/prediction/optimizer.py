"""From the mean of the sites' models to the next shared model."""

import numpy as np

from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.settings.training import TrainSettings

# A job has tens of rounds, too few for Adam's usual long memory.
_MOMENTUM, _MEMORY, _FLOOR = 0.5, 0.9, 1e-3


def optimize(
    settings: TrainSettings,
    number: int,
    weights: Weights,
    mean: Weights,
    moments: dict[str, Weights],
) -> tuple[Weights, dict[str, Weights]]:
    """The model and the optimizer's moments after this step. FedAdam is that of Reddi et al.
    (2021), with the rate corrected for the moments' bias as in Flower's."""
    if settings.strategy != "fedadam":
        return mean, {}
    update, steps = mean - weights, number + 1
    first = _MOMENTUM * moments.get("first", np.float32(0)) + (1 - _MOMENTUM) * update
    second = _MEMORY * moments.get("second", np.float32(0)) + (1 - _MEMORY) * update**2
    rate = settings.server_rate * np.sqrt(1 - _MEMORY**steps) / (1 - _MOMENTUM**steps)
    stepped = weights + rate * first / (np.sqrt(second) + _FLOOR)
    return stepped.astype(np.float32), {"first": first, "second": second.astype(np.float32)}
