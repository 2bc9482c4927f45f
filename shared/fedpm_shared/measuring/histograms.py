"""Durations in bins of equal width on a logarithmic scale. Histograms add up over sites, which
percentiles do not."""

import math
from functools import cache

import numpy as np

from fedpm_shared.arrays import Floats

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
    found, totals = np.zeros((len(histograms), len(shares))), histograms.sum(axis=1)
    rows, bins = histograms.nonzero()
    counts, values = histograms[rows, bins], middles(histograms.shape[1])[bins]
    ends = counts.cumsum() - (totals.cumsum() - totals)[rows]
    for column, share in enumerate(shares):
        centres = share * (totals[rows] - 1) + 0.5
        within = np.minimum(ends, centres + window / 2) - np.maximum(
            ends - counts, centres - window / 2
        )
        sums, ranks = (np.bincount(rows, within.clip(0) * x, len(found)) for x in (values, 1))
        found[:, column] = sums / ranks.clip(1e-9)
    return found


def chance_of_longer(ours: Floats, theirs: Floats) -> float:
    """That one of our durations exceeds one of theirs, with a tie as half."""
    return float(ours @ (theirs.cumsum() - theirs / 2) / ours.sum() / theirs.sum())


def lead_at_the_median(ours: Floats, theirs: Floats) -> float:
    """By how much more of our durations than of theirs exceed the median of both."""
    both = (ours + theirs).cumsum()
    middle = np.searchsorted(both, both[-1] / 2)
    above = [(one[middle + 1 :].sum() + one[middle] / 2) / one.sum() for one in (ours, theirs)]
    return float(above[0] - above[1])


def rebinned(histograms: Floats, bins: int) -> Floats:
    """With each bin moved to the nearest of this many."""
    if bins == histograms.shape[1]:
        return histograms
    moved = np.zeros((len(histograms), bins))
    if bins:
        steps = np.arange(histograms.shape[1] - 1) * bin_width(histograms.shape[1])
        places = np.append(0, 1 + np.rint(steps / bin_width(bins)).astype(np.int64))
        np.add.at(moved.T, places, histograms.T)
    return moved
