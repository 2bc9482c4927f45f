"""Adding observations up, so that every number rests on enough cases.

Each cell has a sample of its own. With one sample for a whole table, the steps into an activity
less the steps out of it would give exactly those that were withheld.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN
from fedpm_client.measuring.durations import Durations, durations_of
from fedpm_client.measuring.observations import Observations
from fedpm_client.privacy.sampling import OUTLYING, Sample
from fedpm_shared.arrays import Flags, Ints, Longs
from fedpm_shared.fingerprints import mixed
from fedpm_shared.kernel import kernel
from fedpm_shared.measuring.totals import DAY, CellTotals, Key

_REPEATS = 32
_NO_LIMIT = 2**62


@dataclass(frozen=True)
class Counter:
    """Counts some cases of a sample."""

    sample: Sample
    min_cases: int
    cases: Flags
    label: str = ""
    """Sets these cases' samples apart from those of other groups."""

    def common(self, table: str, seen: Observations) -> list[int]:
        """The cells that enough cases show, most common first."""
        cases = self._cases_behind(table, seen)
        passing = np.flatnonzero(cases >= self.min_cases)
        return list(passing[np.argsort(-cases[passing], kind="stable")].tolist())

    def totals(
        self, table: str, seen: Observations, keys: Sequence[Key], bins: int
    ) -> tuple[CellTotals, CellTotals]:
        """A row for each key, and in the same shape the distinct cases behind each number."""
        k, withheld, is_sampled = self.min_cases, len(keys), self.sample.share < 1
        rows, cells = np.full(len(seen.keys), withheld, np.int32), seen.places_of(keys)
        rows[cells[cells != UNKNOWN]] = np.flatnonzero(cells != UNKNOWN)
        if k > 1:
            unsampled = replace(self, sample=Sample.whole(self.sample.source))
            rows[unsampled._cases_behind(table, seen) < k] = withheld
        salts = np.array(
            [self.sample.salt([self.label, table, key]) for key in (*keys, None)], np.uint64
        )
        limits = np.full(len(salts), _NO_LIMIT)
        if is_sampled:
            reached = self._draw(seen, rows, salts, limits, _REPEATS)[1]
            rows[reached[rows, 0] < k] = withheld
            # A case that repeats a step far more often than others would stand out.
            usual = (self._draw(seen, rows, salts, limits, _REPEATS)[1] >= k).sum(axis=1)
            limits = np.select([usual <= 1, usual < _REPEATS], [1, OUTLYING * usual], _NO_LIMIT)
        drawn, reached, counts = self._draw(seen, rows, salts, limits, 2)
        cases, repeating = (np.where(column >= k, column, 0) for column in reached.T)
        if seen.seconds is None:
            timed = Durations.none(len(salts), bins)
        else:
            timed = durations_of(
                drawn, seen.owners, seen.seconds, len(salts), bins, k, caps=is_sampled
            )
        scale = 1 / self.sample.share
        days, seconds = np.divmod(scale * timed.seconds, DAY)
        totals = CellTotals(
            scale * cases,
            scale * repeating,
            np.where(cases > 0, scale * counts, 0.0),
            days.astype(np.int64),
            seconds,
            timed.histograms.astype(np.float64) * scale,
        )
        behind: list[Any] = [*reached.T, reached[:, 0], timed.cases, timed.cases, timed.bin_cases]
        return totals, CellTotals(*behind)

    def _cases_behind(self, table: str, seen: Observations) -> Longs:
        salts = np.full(len(seen.keys), self.sample.salt([self.label, table]), np.uint64)
        rows = np.arange(len(salts), dtype=np.int32)
        return self._draw(seen, rows, salts, np.full(len(salts), _NO_LIMIT), 1)[1][:, 0]

    def _draw(
        self, seen: Observations, rows: Ints, salts: NDArray[np.uint64], limits: Longs, repeats: int
    ) -> tuple[Ints, Longs, Longs]:
        counted = self.cases & self.sample.eligible & (True if seen.among is None else seen.among)
        chance = np.uint64(min(int(self.sample.share * 2**64), 2**64 - 1))
        drawn = np.empty(len(seen.cells), np.int32)
        reached, counts = np.zeros((len(salts), repeats), np.int64), np.zeros(len(salts), np.int64)
        cells, owners = (np.require(one, np.int32, ["C", "W"]) for one in (seen.cells, seen.owners))
        lottery = np.require(self.sample.lots, None, ["W"]), salts, chance
        scratch = np.full(len(salts), UNKNOWN), np.zeros(len(salts), np.int64)
        _draw(cells, owners, rows, counted, lottery, limits, drawn, reached, counts, scratch)
        return drawn, reached, counts


@kernel
def _draw(
    cells: Ints,
    owners: Ints,
    rows: Ints,
    counted: Flags,
    lottery: tuple[NDArray[np.uint64], NDArray[np.uint64], np.uint64],
    limits: Longs,
    drawn: Ints,
    reached: Longs,
    counts: Longs,
    scratch: tuple[Longs, Longs],
) -> None:
    """Give each observation that counts its row, and the others UNKNOWN. `reached[row, n]` becomes
    the number of cases that have more than n in that row."""
    lots, salts, chance = lottery
    latest, run = scratch
    for index in range(len(cells)):
        drawn[index], case = UNKNOWN, owners[index]
        if cells[index] == UNKNOWN or not counted[case]:
            continue
        row = rows[cells[index]]
        if latest[row] != case:
            latest[row] = case
            run[row] = 0 if mixed(lots[case] ^ salts[row]) <= chance else limits[row]
        if run[row] < limits[row]:
            if run[row] < reached.shape[1]:
                reached[row, run[row]] += 1
            drawn[index] = row
            counts[row] += 1
            run[row] += 1
