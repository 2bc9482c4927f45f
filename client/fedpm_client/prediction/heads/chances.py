"""From a head's outputs to probabilities."""

import numpy as np

from fedpm_shared.prediction.recurrence import Singles, kernel

_LOWEST = np.float32(-30)


def softmax(outputs: Singles) -> Singles:
    """Of each row. No chance is zero, so that any two can be multiplied and divided."""
    chances = np.array(outputs, np.float32, order="C")
    _below_the_highest(chances)
    np.exp(chances, out=chances)
    _normalize(chances)
    return chances


def sigmoid(outputs: Singles) -> Singles:
    chances: Singles = 1 / (1 + np.exp(-outputs.clip(_LOWEST, -_LOWEST)))
    return chances


@kernel
def _below_the_highest(rows: Singles) -> None:
    for row in range(len(rows)):
        highest = rows[row, 0]
        for column in range(rows.shape[1]):
            highest = max(highest, rows[row, column])
        for column in range(rows.shape[1]):
            rows[row, column] = max(rows[row, column] - highest, _LOWEST)


@kernel
def _normalize(rows: Singles) -> None:
    for row in range(len(rows)):
        total = np.float32(0)
        for column in range(rows.shape[1]):
            total += rows[row, column]
        factor = np.float32(1) / total
        for column in range(rows.shape[1]):
            rows[row, column] *= factor
