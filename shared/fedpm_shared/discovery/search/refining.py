"""The refining search, which sites run on their logs and the coordinator on their automata.

It puts a price on each state and transition, and makes every move that saves more bits than it
costs. As the price falls the structure grows, and as it rises again the structure shrinks along
another path. Each price leaves models for the front.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from fedpm_shared.arrays import NONE
from fedpm_shared.cores import side_by_side
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import Fitted, fit
from fedpm_shared.discovery.search.moves import scratch_for, sweep
from fedpm_shared.discovery.search.pareto import best_within, pareto_front
from fedpm_shared.discovery.search.pruning import Pruning
from fedpm_shared.discovery.search.replaying import CELL, TOTAL, Prices, Replayed, lay
from fedpm_shared.stopping import stop_if_asked

_FIRST_PRICE, _LATE_PRICE = 1 / 4, 1 / 1000
"""In bits for each event of the log."""
_SWEEPS = 3
_OVERSHOOT = 1.3
_SAVING = 2 / 3
"""The share of its background bits that a case is taken to save by fitting."""
_MUCH_PRUNED = 0.9
_TINY = 20

_N_LOG_N = np.arange(2**16, dtype=np.float64) * np.log2(np.arange(2**16).clip(1))


def falling_prices(
    traces: Traces, ratio: float, lowest: float, *, late: bool = False
) -> list[float]:
    """From one at which hardly any state pays. A `late` search goes on from a model that has its
    outline already, which such a price would merge away."""
    highest = max(traces.events * (_LATE_PRICE if late else _FIRST_PRICE), lowest)
    return [highest * ratio**step for step in range(int(math.log(lowest / highest, ratio)) + 2)]


def grow(
    traces: Traces, prices: Sequence[float], max_size: int, min_cases: int, start: Fitted | None
) -> Fitted | None:
    """Of the models met on the way down, the one that fits best as it would be released."""
    search, best = Search(traces, max_size, min_cases, start), None
    for price in prices:
        model = search.settle(price)
        if model.size > max_size:
            break
        if model.cases and (best is None or model.relevance < best.relevance):
            best = model
    return best


def trace_front(
    traces: Traces, prices: Sequence[float], sizes: Sequence[int], start: Fitted | None = None
) -> list[Fitted]:
    """The best model within each of these sizes, of those met on the way down and up again."""
    search = Search(traces, max(sizes), start=start)

    def visits() -> Iterator[tuple[Pruning, float]]:
        """Each follows from the one before. All else can be done beside them."""
        passed = []
        for price in prices:
            yield (pruning := Pruning(search.settle(price))), price
            if pruning.size_at(price) > _OVERSHOOT * max(sizes):
                break
            passed.append(price)
        for price in reversed(passed):
            yield Pruning(search.settle(price)), price

    def near(pruning: Pruning, price: float) -> list[Fitted]:
        natural = pruning.size_at(price)
        least = 0 if price == prices[0] and not start else natural / 2
        nearby = [size for size in sizes if least <= size <= max(1.3 * natural, _TINY)]
        return [pruning.model, *pruning.at_sizes(nearby)]

    def models_at(visit: tuple[Pruning, float]) -> list[Fitted]:
        pruning, price = visit
        models = near(pruning, price)
        # The cases that are not worth keeping at this price need not shape the structure.
        is_worthy = pruning.worth >= min(price, pruning.worth.max())
        if (worthy := fit(pruning.model.table, traces, among=is_worthy)).coverage < _MUCH_PRUNED:
            anew = Search(traces, max(sizes), start=worthy, only_kept=True)
            models += near(Pruning(anew.settle(price)), price)
        return pareto_front(models)

    return best_within(pareto_front(chain(*side_by_side(models_at, visits()))), sizes)


class Search:
    """A structure that is changed move by move."""

    def __init__(
        self,
        traces: Traces,
        max_size: int,
        min_cases: int = 1,
        start: Fitted | None = None,
        *,
        only_kept: bool = False,
    ) -> None:
        """It begins as `start` or as one state, and follows every trace of known activities, or
        only those that `start` kept."""
        self._traces, self._min_cases = traces, min_cases
        followed = traces.only(start.kept) if start and only_kept else traces.known()
        offsets, symbols, cases = followed.marked
        width = len(traces.activities) + 1
        self._case_price = _SAVING * math.log2(width) * (followed.events / followed.cases + 1)

        rows = max(min(max_size // 2, len(symbols)) + 8, len(start.table) if start else 0)
        grid, homes = np.zeros((rows, width + 1), CELL), np.zeros(width, np.int32)
        grid["target"] = NONE
        if start:
            grid["target"][: len(start.table), :TOTAL] = start.table
            homes = start.table[start.counts.argmax(axis=0), np.arange(width)].clip(0)
        self._log = Replayed(
            symbols=np.append(symbols, 0).astype(np.int32),
            weights=np.append(np.repeat(cases, np.diff(offsets)), 0),
            states=np.zeros(len(symbols) + 1, np.int32),
            grid=grid,
            touched=np.zeros((grid.size, 2), np.int64),
        )
        lay(self._log, homes)
        self._scratch = scratch_for(self._log)

    def settle(self, price: float) -> Fitted:
        """Make the moves that pay at this price."""
        prices = Prices(float(price), self._case_price, self._min_cases, _N_LOG_N)
        for _ in range(_SWEEPS):
            stop_if_asked()
            if not sweep(self._log, prices, self._scratch):
                break
        return self.model()

    def model(self) -> Fitted:
        """The structure as it stands, counted on all traces."""
        grid = self._log.grid[: self._scratch.reach[0]]
        rows = np.flatnonzero(grid["count"][:, TOTAL])[-1] + 1
        table = np.where(grid["count"] > 0, grid["target"], NONE)[:rows, :TOTAL]
        return fit(table.astype(np.int32), self._traces, self._min_cases)
