"""How well the chances of an outcome rank cases, and how often they come true."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.prediction.inputs.features import positions_of
from fedpm_client.prediction.scores.events import EventScores
from fedpm_shared.prediction.recurrence import Indices, Singles
from fedpm_shared.prediction.totals import (
    BAND_STARTS,
    CHANCE_STARTS,
    ChanceBin,
    Mean,
    OutcomeTotals,
)

Flags = NDArray[np.bool_]


def outcome_totals(
    models: Mapping[str, EventScores], column: int, offsets: Indices, min_cases: int
) -> OutcomeTotals:
    """The bands and bins are those of the first model."""
    main = next(iter(models.values()))
    scored = ~np.isnan(main.outcomes[:, column])
    cases = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))[scored]
    prefixes = _Prefixes(cases, main.outcomes[scored, column] == 1, min_cases)
    everything, zero = np.ones(len(cases), np.bool_), OutcomeTotals()
    if min(counts := prefixes.cases_by_outcome(everything)) < min_cases:
        return zero

    def ranking(scores: EventScores, among: Flags) -> Mean:
        if min(prefixes.cases_by_outcome(among)) < min_cases:
            return Mean()
        chances = scores.outcome_chances[scored, column][among]
        return Mean(sum(counts) * auc(chances, prefixes.has_it[among]), sum(counts))

    positions = positions_of(offsets)[scored]
    return OutcomeTotals(
        share=Mean(counts[1], sum(counts)),
        auc=zero.auc | {name: ranking(scores, everything) for name, scores in models.items()},
        bands={
            start: ranking(main, (start <= positions) & (positions < stop))
            for start, stop in pairwise([*BAND_STARTS, 2**62])
        },
        bins=zero.bins | prefixes.bins(main.outcome_chances[scored, column]),
    )


def auc(chances: Singles, has_it: Flags) -> float:
    """By the ranks, as in the Mann-Whitney test."""
    ranks, having = pl.Series(chances).rank().to_numpy(), np.count_nonzero(has_it)
    return float((ranks[has_it].mean() - (having + 1) / 2) / (len(ranks) - having))


@dataclass(frozen=True)
class _Prefixes:
    cases: Indices
    has_it: Flags
    min_cases: int

    def cases_by_outcome(self, among: Flags) -> tuple[int, int]:
        """Those without it, and those with it."""
        without, having = (self.cases[among & (self.has_it == has)] for has in (False, True))
        return len(np.unique(without)), len(np.unique(having))

    def bins(self, chances: Singles) -> dict[float, ChanceBin]:
        """A bin joins its neighbour until the cases with the outcome, and those without, are
        each none or enough."""
        places = np.searchsorted(CHANCE_STARTS, chances, side="right") - 1
        groups = [places == place for place in np.unique(places)]
        while sparse := [n for n, group in enumerate(groups) if self._is_sparse(group)]:
            first = min(sparse[0], len(groups) - 2)
            groups[first : first + 2] = [groups[first] | groups[first + 1]]
        return {
            CHANCE_STARTS[np.searchsorted(CHANCE_STARTS, chances[group].mean(), "right") - 1]: (
                ChanceBin(chances[group].sum(dtype=float), self.has_it[group].sum(), group.sum())
            )
            for group in groups
        }

    def _is_sparse(self, group: Flags) -> bool:
        return any(0 < cases < self.min_cases for cases in self.cases_by_outcome(group))
