"""A time as a distribution over bins, given the next activity.

The chance of a bin is the product of two factors, scaled to add up to one: the head's for the
prefix, and a table's for the activity. A time lies at a place between 0 and BINS.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.heads.chances import softmax
from fedpm_client.prediction.inputs.features import DAY, Seconds
from fedpm_shared.prediction.architecture import BINS, TIMES, Architecture
from fedpm_shared.prediction.recurrence import Indices, Singles, kernel

_SECONDS = (0, 0, 0.3, 1, 3, 10, 30, 60, 120, 300, 600, 1200, 2200)
_HOURS = (1, 1.5, 2.2, 3.2, 4.6, 7, 10, 14, 18, 22, 27)
_DAYS = (1.5, 1.9, 2.5, 3.3, 4.3, 5.4, 6.6, 8, 10, 12.5, 15.5, 19, 23, 28, 33, 39, 46, 55, 66, 80)
_LONG_DAYS = (100, 125, 160, 205, 265, 340, 440, 570, 750, 1000, 1500, 2300, 3650)
EDGES = np.array([*_SECONDS, *(3600 * h for h in _HOURS), *(DAY * d for d in _DAYS + _LONG_DAYS)])
"""The first bin holds only zero, which is common where events share a timestamp."""

_NEGLIGIBLE = 1e-4
_SURPRISES, _FADING = np.float32(0.002), np.float32(0.6)
"""A few cases wait longer than any before them. They then go on within the next few bins."""


@dataclass(frozen=True)
class Durations:
    """One time head's expectations, with a row for each prefix."""

    of_prefix: Singles
    of_class: Singles

    @classmethod
    def of(cls, head: str, shape: Architecture, outputs: Singles, shifts: Singles) -> Durations:
        table = np.hsplit(shifts, len(TIMES))[TIMES.index(head)]
        return cls(softmax(outputs[:, shape.columns[head]]), softmax(table))

    def chance_of_outlasting(self, rows: Indices, seconds: Seconds) -> Singles:
        """For each of these prefixes and each class, the chance that the time is longer."""
        chances = np.empty((len(rows), len(self.of_class)), np.float32)
        _outlast(self.of_prefix[rows], self.of_class, places_of(seconds), chances)
        return chances

    def mixture(self, classes: Singles, waited: Seconds) -> Singles:
        """The bins' chances, given those of the classes and that `waited` has passed. At the
        end of a case the time is zero."""
        chances = np.zeros_like(self.of_prefix)
        _mix(self.of_prefix, self.of_class, classes, places_of(waited), chances)
        chances[:, 0] += classes[:, -1]
        return chances

    def gradients(
        self,
        rows: Indices,
        classes: Indices,
        weights: Singles,
        seconds: Seconds,
        is_bound: NDArray[np.bool_],
    ) -> tuple[Singles, Singles]:
        """Of the weighted cross-entropy, by the outputs and by the table. After each of the
        `rows` came that class, and the time was `seconds` or, if that `is_bound`, longer."""
        by_outputs, by_table = np.zeros_like(self.of_prefix), np.zeros_like(self.of_class)
        lessons = rows, classes, weights, places_of(seconds), is_bound
        _differentiate(self.of_prefix, self.of_class, *lessons, by_outputs, by_table)
        return by_outputs, by_table


def places_of(seconds: Seconds) -> Singles:
    places = np.interp(seconds, EDGES[1:-1], np.arange(1, BINS))
    return np.where(seconds > 0, places, 0).astype(np.float32)


def quantiles(chances: Singles, shares: tuple[float, ...], waited: Seconds) -> Seconds:
    """A column for each share: the time within which that share of such cases goes on."""
    places = np.empty((len(chances), len(shares)))
    _locate(chances, np.array(shares), places_of(waited), places)
    seconds = np.interp(places, np.arange(BINS + 1), EDGES)
    return np.where(places > 0, np.maximum(seconds, waited[:, None]), 0)


def share_below(chances: Singles, seconds: Seconds) -> Singles:
    """The share of each row's distribution that is no longer than its time."""
    passed = (places_of(seconds).clip(1)[:, None] - np.arange(BINS, dtype=np.float32)).clip(0, 1)
    shares: Singles = (chances * passed).sum(axis=1) / chances.sum(axis=1)
    return shares


@kernel
def _beyond(place: np.float32, shares: Singles) -> None:
    """Fill in the share of each bin that lies beyond a place."""
    for bin_ in range(BINS):
        shares[bin_] = min(max(np.float32(bin_ + 1) - place, np.float32(0)), np.float32(1))


@kernel
def _outlast(of_prefix: Singles, of_class: Singles, places: Singles, chances: Singles) -> None:
    beyond = np.empty(BINS, np.float32)
    for row in range(len(of_prefix)):
        _beyond(places[row], beyond)
        for given in range(len(of_class)):
            total = longer = np.float32(0)
            for bin_ in range(BINS):
                chance = of_prefix[row, bin_] * of_class[given, bin_]
                total += chance
                longer += chance * beyond[bin_]
            chances[row, given] = (longer / total + _SURPRISES) / (1 + _SURPRISES)


@kernel
def _mix(
    of_prefix: Singles, of_class: Singles, classes: Singles, places: Singles, chances: Singles
) -> None:
    beyond, one = np.empty(BINS, np.float32), np.empty(BINS, np.float32)
    for row in range(len(of_prefix)):
        _beyond(places[row], beyond)
        surprises, surprising = _SURPRISES * np.float32(places[row] > 0), np.float32(0)
        for given in range(len(of_class) - 1):
            if classes[row, given] < _NEGLIGIBLE:
                continue
            total = longer = np.float32(0)
            for bin_ in range(BINS):
                chance = of_prefix[row, bin_] * of_class[given, bin_]
                total += chance
                one[bin_] = chance * beyond[bin_]
                longer += one[bin_]
            factor = classes[row, given] / (longer + surprises * total)
            surprising += factor * surprises * total
            for bin_ in range(BINS):
                chances[row, bin_] += factor * one[bin_]
        for bin_ in range(int(places[row]), BINS if surprises else 0):
            part = surprising * (1 - _FADING) * beyond[bin_]
            chances[row, bin_] += part
            surprising -= part


@kernel
def _locate(chances: Singles, shares: Seconds, starts: Singles, places: Seconds) -> None:
    """Fill in the place of each quantile. Nothing but zero lies before a row's start."""
    for row in range(len(chances)):
        total, below, bin_ = chances[row].sum(), 0.0, 0
        for column in range(len(shares)):
            wanted = shares[column] * total
            while bin_ < BINS - 1 and below + chances[row, bin_] < wanted:
                below += chances[row, bin_]
                bin_ += 1
            first = max(bin_, starts[row])
            within = min((wanted - below) / max(chances[row, bin_], 1e-30), 1.0)
            places[row, column] = first + within * (bin_ + 1 - first) if bin_ else 0.0


@kernel
def _differentiate(
    of_prefix: Singles,
    of_class: Singles,
    rows: Indices,
    classes: Indices,
    weights: Singles,
    places: Singles,
    is_bound: NDArray[np.bool_],
    by_outputs: Singles,
    by_table: Singles,
) -> None:
    """The gradient is what was expected, less what the lesson shows."""
    expected, shown = np.empty(BINS, np.float32), np.empty(BINS, np.float32)
    for lesson in range(len(rows)):
        row, given, place = rows[lesson], classes[lesson], places[lesson]
        for bin_ in range(BINS):
            expected[bin_] = of_prefix[row, bin_] * of_class[given, bin_]
        if is_bound[lesson]:
            _beyond(place, shown)
            shown *= expected
        else:
            # The two nearest bins share a time, which keeps its place within a bin.
            centre = max(place - np.float32(0.5), np.float32(place > 0))
            for bin_ in range(BINS):
                shown[bin_] = max(np.float32(1) - abs(np.float32(bin_) - centre), np.float32(0))
        of_expected, of_shown = weights[lesson] / expected.sum(), weights[lesson] / shown.sum()
        for bin_ in range(BINS):
            gradient = of_expected * expected[bin_] - of_shown * shown[bin_]
            by_outputs[row, bin_] += gradient
            by_table[given, bin_] += gradient
