"""How much work a round takes, where the settings leave that open.

It grows more slowly than the logs: a tiny log needs several passes in small
batches to give enough steps, and a large one repeats itself.
"""

import math

from fedpm_shared.prediction.result import Effort
from fedpm_shared.settings.training import MOST_CHOSEN_EPOCHS, PRIVATE_EPOCHS, TrainSettings

_USUAL_EPOCHS = 1.4
_FEWEST_TARGETS = 300
_TARGETS_AN_ACTIVITY, _TARGETS_FOR_ONE_EPOCH = 400, (12_000, 30_000)
"""The size of a log that gets one pass. There is more to learn of more activities."""
DECAY_A_ROUND = 11
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 512


def choose_effort(settings: TrainSettings, targets_per_site: float, activities: int) -> Effort:
    if settings.epsilon is not None:
        return Effort(epochs=settings.epochs or PRIVATE_EPOCHS, batch_size=None)
    return Effort(
        epochs=settings.epochs or epochs_for(targets_per_site, activities),
        batch_size=settings.batch_size or batch_size_for(targets_per_site),
    )


def epochs_for(targets: float, activities: int) -> float:
    least, most = _TARGETS_FOR_ONE_EPOCH
    for_one = min(max(_TARGETS_AN_ACTIVITY * activities, least), most)
    usual = min(_USUAL_EPOCHS, math.sqrt(for_one / targets))
    return min(float(f"{max(usual, _FEWEST_TARGETS / targets):.2g}"), MOST_CHOSEN_EPOCHS)


def weight_decay_for(targets: float, activities: int) -> float:
    """So that a round forgets about as much, however few its steps."""
    steps = targets * epochs_for(targets, activities) / batch_size_for(targets)
    return min(max(DECAY_A_ROUND / steps, 0.1), 1)


def batch_size_for(targets: float) -> int:
    return min(max(round(4 * math.sqrt(targets)), _SMALLEST_BATCH), _LARGEST_BATCH)
