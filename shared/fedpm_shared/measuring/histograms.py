"""Durations in bins of equal width on a logarithmic scale. Histograms add up over sites, which
percentiles do not."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SHORTEST, LONGEST = 1e-3, 100 * 365 * 86400.0
_FEWEST_BINS, _MOST_BINS = 340, 3000
"""With these, a bin's middle is within 4.4% and 0.5% of any duration in it."""
_BINS_A_TABLE = 50_000


def bins_for(cells: int) -> int:
    return min(max(_BINS_A_TABLE // max(cells, 1), _FEWEST_BINS), _MOST_BINS)


def bin_width(bins: int) -> float:
    """Bin 0 holds what took no time, and bin 1 is centred on SHORTEST."""
    return math.log(LONGEST / SHORTEST) / (bins - 2)


@cache
def middles(bins: int) -> Floats:
    return np.append(0, SHORTEST * np.exp(bin_width(bins) * np.arange(bins - 1)))


def percentiles(histograms: Floats, shares: tuple[float, ...], window: float) -> Floats:
    """A row for each histogram, and a column for each share. Each is the mean of `window` ranks,
    which smooths bins that were joined. With a window of 1 it is the usual interpolation."""
    found, values = np.zeros((len(histograms), len(shares))), middles(histograms.shape[1])
    for row, counts in enumerate(histograms):
        if len(filled := counts.nonzero()[0]):
            ranks = np.append(0, counts[filled].cumsum())
            totals = np.append(0, (counts[filled] * values[filled]).cumsum())
            centres = np.multiply(shares, ranks[-1] - 1) + 0.5
            low, high = (np.clip(centres + side * window / 2, 0, ranks[-1]) for side in (-1, 1))
            within = np.interp(high, ranks, totals) - np.interp(low, ranks, totals)
            found[row] = within / (high - low)
    return found


def chance_of_longer(ours: Floats, theirs: Floats) -> float:
    """That one of our durations exceeds one of theirs, with a tie as half."""
    return float(ours @ (theirs.cumsum() - theirs / 2) / ours.sum() / theirs.sum())


def rebinned(histograms: Floats, bins: int) -> Floats:
    """With each bin moved to the nearest of this many."""
    moved = np.zeros((len(histograms), bins))
    if bins:
        steps = np.arange(histograms.shape[1] - 1) * bin_width(histograms.shape[1])
        places = np.append(0, 1 + np.rint(steps / bin_width(bins)).astype(np.int64))
        np.add.at(moved.T, places, histograms.T)
    return moved
