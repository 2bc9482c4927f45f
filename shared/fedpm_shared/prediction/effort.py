"""How much work a round takes, where the settings leave that open.

It grows more slowly than the logs: a tiny log needs several passes in small
batches to give enough steps, and a large one repeats itself.
"""

import math

from fedpm_shared.prediction.result import Effort
from fedpm_shared.settings.training import MOST_CHOSEN_EPOCHS, PRIVATE_EPOCHS, TrainSettings

_USUAL_EPOCHS = 1.4
_FEWEST_TARGETS = 300
_TARGETS_FOR_ONE_EPOCH = 30_000
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 512


def choose_effort(settings: TrainSettings, targets_per_site: float) -> Effort:
    if settings.epsilon is not None:
        return Effort(epochs=settings.epochs or PRIVATE_EPOCHS, batch_size=None)
    return Effort(
        epochs=settings.epochs or epochs_for(targets_per_site),
        batch_size=settings.batch_size or batch_size_for(targets_per_site),
    )


def epochs_for(targets: float) -> float:
    usual = min(_USUAL_EPOCHS, math.sqrt(_TARGETS_FOR_ONE_EPOCH / targets))
    return min(float(f"{max(usual, _FEWEST_TARGETS / targets):.2g}"), MOST_CHOSEN_EPOCHS)


def batch_size_for(targets: float) -> int:
    return min(max(round(4 * math.sqrt(targets)), _SMALLEST_BATCH), _LARGEST_BATCH)
