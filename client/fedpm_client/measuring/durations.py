"""Histograms of durations in which every bin rests on enough cases."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from fedpm_client.logs.log import UNKNOWN
from fedpm_client.privacy.sampling import OUTLYING
from fedpm_shared.arrays import Floats, Ints, Longs
from fedpm_shared.measuring.histograms import SHORTEST, bin_width, bins_for, middles


@dataclass(frozen=True)
class Durations:
    """A row for each cell."""

    seconds: Floats
    cases: Ints
    """At least this many distinct cases stand behind the row."""
    histograms: Longs
    bin_cases: Ints

    @classmethod
    def none(cls, rows: int, bins: int) -> Self:
        cases = np.zeros((rows, bins), np.int32)
        return cls(np.zeros(rows), np.zeros(rows, np.int32), cases.astype(np.int64), cases)


def durations_of(
    drawn: Ints, owners: Ints, seconds: Floats, rows: int, bins: int, min_cases: int, *, caps: bool
) -> Durations:
    """`drawn` gives each duration's row, and is overwritten. With no `bins`, only the totals are
    kept. With `caps`, a duration that is far above a row's others counts as less in its total."""
    width, owners = bins or bins_for(rows), np.require(owners, np.int32, ["C", "W"])
    histograms, bin_cases = np.zeros((rows, width), np.int64), np.zeros((rows, width), np.int32)
    _fill(drawn, owners, seconds, bin_width(width), histograms, bin_cases)
    if min_cases > 1:
        is_sparse = np.flatnonzero(np.append(bin_cases.ravel() < min_cases, False)[drawn])
        sparse = np.unique(drawn[is_sparse].astype(np.int64) << 32 | owners[is_sparse])
        _join(histograms, bin_cases, sparse, min_cases, np.full(owners.max(initial=0) + 1, UNKNOWN))
    highest = middles(width)[width - 1 - (histograms[:, ::-1] > 0).argmax(axis=1)]
    ceilings = np.where(histograms.any(axis=1), OUTLYING * highest if caps else np.inf, 0)
    total = _add_up(drawn, seconds, width, ceilings)
    return Durations(total, bin_cases.max(axis=1), histograms[:, :bins], bin_cases[:, :bins])


@njit(cache=True, nogil=True)
def _fill(
    drawn: Ints, owners: Ints, seconds: Floats, width: float, histograms: Longs, bin_cases: Ints
) -> None:
    """Turn each row in `drawn` into a place in the flattened histograms."""
    bins = histograms.shape[1]
    latest = np.full(histograms.shape, UNKNOWN, np.int32)
    for index in range(len(drawn)):
        row, duration = drawn[index], seconds[index]
        if row == UNKNOWN or math.isnan(duration):
            drawn[index] = UNKNOWN
            continue
        place = 0
        if duration > SHORTEST / 2:
            place = min(max(int(math.log(duration / SHORTEST) / width + 1.5), 1), bins - 1)
        histograms[row, place] += 1
        if latest[row, place] != owners[index]:
            latest[row, place] = owners[index]
            bin_cases[row, place] += 1
        drawn[index] = row * bins + place


@njit(cache=True, nogil=True)
def _join(histograms: Longs, bin_cases: Ints, sparse: Longs, min_cases: int, marks: Longs) -> None:
    """Gather neighbouring bins until they have enough distinct cases, and move all that they hold
    to their median. What is left at the top joins the last group. `sparse` lists the cases of the
    bins that have too few, in order, each as `place << 32 | case`."""
    bins, group, cursor = histograms.shape[1], 0, 0
    for row in range(len(histograms)):
        counts, behind = histograms[row], bin_cases[row]
        first, cases, median, group = 0, 0, UNKNOWN, group + 1
        for place in range(bins):
            while cursor < len(sparse) and sparse[cursor] >> 32 == row * bins + place:
                case = sparse[cursor] & 0xFFFFFFFF
                cases += marks[case] != group
                marks[case], cursor = group, cursor + 1
            cases, behind[place] = max(cases, behind[place]), 0
            if cases >= min_cases:
                median = _gather(counts, first, place + 1)
                behind[median] = cases
                first, cases, group = place + 1, 0, group + 1
        for place in range(first, bins):
            if median != UNKNOWN:
                counts[median] += counts[place]
            counts[place] = 0


@njit(cache=True, nogil=True)
def _gather(counts: Longs, first: int, last: int) -> int:
    total, passed, median = 0, 0, first
    for place in range(first, last):
        total += counts[place]
    for place in range(first, last):
        if 2 * passed < total:
            median = place
        passed += counts[place]
        counts[place] = 0
    counts[median] = total
    return median


@njit(cache=True, nogil=True)
def _add_up(places: Ints, seconds: Floats, bins: int, ceilings: Floats) -> Floats:
    totals = np.zeros(len(ceilings))
    for index in range(len(places)):
        if places[index] != UNKNOWN:
            row = places[index] // bins
            totals[row] += min(max(seconds[index], 0), ceilings[row])
    return totals
