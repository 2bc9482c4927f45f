"""How much work a round takes, where the settings leave that open."""

import math

from fedpm_shared.results.training import Effort
from fedpm_shared.settings.training import MOST_CHOSEN_EPOCHS, PRIVATE_EPOCHS, TrainSettings

_TARGETS_FOR_ONE_EPOCH = 12_000
_BATCH_SIZES = 32, 512


def choose_effort(settings: TrainSettings, targets_per_site: float) -> Effort:
    """Work grows with the square root of the logs' size: a small log needs several passes to
    give enough steps, and a large one repeats itself."""
    if settings.epsilon is not None:
        return Effort(epochs=settings.epochs or PRIVATE_EPOCHS, batch_size=None)
    epochs = min(math.sqrt(_TARGETS_FOR_ONE_EPOCH / targets_per_site), MOST_CHOSEN_EPOCHS)
    smallest, largest = _BATCH_SIZES
    batch_size = min(max(round(4 * math.sqrt(targets_per_site)), smallest), largest)
    return Effort(
        epochs=settings.epochs or float(f"{epochs:.2g}"),
        batch_size=settings.batch_size or batch_size,
    )
