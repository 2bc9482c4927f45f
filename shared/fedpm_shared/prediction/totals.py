"""Scores as totals, which add up over sites."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.prediction.result import Scores

BAND_STARTS = (1, 2, 3, 5, 9, 17, 33)
"""The shortest prefix of each band."""

WORST_PRIVATE_LOSS = 5.0
"""Under differential privacy, a case's mean cross-entropy counts up to this."""


class Tally(NamedTuple):
    """One model's totals on some cases."""

    prefixes: float = 0
    correct: float = 0
    cross_entropy: float = 0
    next_times: float = 0
    next_error_days: float = 0
    remaining_times: float = 0
    remaining_error_days: float = 0

    def scores(self) -> Scores | None:
        if not self.prefixes:
            return None
        return Scores(
            accuracy=self.correct / self.prefixes,
            cross_entropy=self.cross_entropy / self.prefixes,
            next_time_mae_days=_mean(self.next_error_days, self.next_times),
            remaining_time_mae_days=_mean(self.remaining_error_days, self.remaining_times),
        )


class RoundTally(NamedTuple):
    prefixes: float = 0
    correct: float = 0
    cross_entropy: float = 0
    validation_prefixes: float = 0
    validation_loss: float = 0
    sites: float = 0
    """Those that add the next two, for the spread."""
    percent: float = 0
    """A site's accuracy, rounded to a whole percent."""
    percent_squared: float = 0


class FinalTally(NamedTuple):
    federated: Tally
    ngram: Tally
    alone: Tally
    bands: NDArray[np.float64]
    """For each band: the prefixes, and those that the model and the n-gram got right."""

    def flatten(self) -> NDArray[np.float64]:
        return np.concatenate([self.federated, self.ngram, self.alone, self.bands.ravel()])

    @classmethod
    def unflatten(cls, values: NDArray[np.float64]) -> FinalTally:
        tallies, bands = np.split(values, [3 * len(Tally())])
        federated, ngram, alone = (Tally(*row) for row in tallies.reshape(3, -1).tolist())
        return cls(federated, ngram, alone, bands.reshape(-1, 3))


FINAL_TALLY_LENGTH = 3 * len(Tally()) + 3 * len(BAND_STARTS)


class PrivateTally(NamedTuple):
    """Noised totals, to which each held-out case adds between -1/2 and 1/2."""

    half_cases: float = 0
    accuracy: float = 0
    loss: float = 0
    timed: float = 0

    def scores(self) -> Scores:
        accuracy, loss = (
            min(max(0.5 + total / (2 * self.half_cases), 0), 1)
            for total in (self.accuracy, self.loss)
        )
        return Scores(accuracy=accuracy, cross_entropy=WORST_PRIVATE_LOSS * loss)


def _mean(total: float, count: float) -> float | None:
    return total / count if count else None
