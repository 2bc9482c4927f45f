"""The refining search, which sites run on their logs and the coordinator on their automata.

It puts a price on each state and transition, and makes every move that saves more bits than it
costs. As the price falls the structure grows, and as it rises again the structure shrinks along
another path. Each price leaves models for the front.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fedpm_shared.discovery.fitting import Fitted, fit
from fedpm_shared.discovery.kernel import NONE, Floats, Longs
from fedpm_shared.discovery.moves import scratch_for, sweep
from fedpm_shared.discovery.pareto import pareto_front
from fedpm_shared.discovery.replaying import CELL, STOP, TOTAL, Prices, Replayed, lay
from fedpm_shared.discovery.traces import Traces

_SWEEPS = 3
_OVERSHOOT = 1.3
_PRUNING = (0, 0.5, 1, 2, 4)
"""Multiples of the price, below which a transition is not worth keeping."""
_MUCH_PRUNED = 0.97

_N_LOG_N = np.arange(2**16) * np.log2(np.arange(2**16).clip(1))


def falling_prices(traces: Traces, ratio: float, lowest: float) -> list[float]:
    """From one at which hardly any state pays."""
    highest = max(traces.events / 4, lowest)
    return [highest * ratio**step for step in range(int(math.log(lowest / highest, ratio)) + 2)]


def grow(
    traces: Traces, prices: Sequence[float], max_size: int, min_cases: int, start: Fitted | None
) -> Fitted | None:
    """The model that fits best as it would be released, of those met on the way down."""
    search = Search(traces, max_size, min_cases, start)
    met = [model for _ in search.follow(prices) for model in search.models(thresholds=[0])]
    front = pareto_front(model for model in met if model.size <= max_size)
    return front[-1] if front else None


def trace_front(traces: Traces, prices: Sequence[float], max_size: int) -> list[Fitted]:
    """The Pareto front of the models met on the way down and up again."""
    search, front = Search(traces, max_size), list[Fitted]()
    for price in search.follow(prices, and_back=True):
        models = search.models([price * multiple for multiple in _PRUNING])
        # The cases that a pruned model has lost no longer need to shape it.
        if len(models) > 2 and models[2].coverage < _MUCH_PRUNED:
            narrower = Search(traces, max_size, start=models[2], only_kept=True)
            narrower.settle(price)
            models += narrower.models([price * multiple for multiple in _PRUNING])
        front = pareto_front([*front, *(model for model in models if model.size <= max_size)])
    return front


class Search:
    """A structure that can follow every trace, changed move by move."""

    def __init__(
        self,
        traces: Traces,
        max_size: int,
        min_cases: int = 1,
        start: Fitted | None = None,
        *,
        only_kept: bool = False,
    ) -> None:
        """It begins as `start`, or as one state. `traces` must have one of known activities."""
        self._traces, self._max_size, self._min_cases = traces, max_size, min_cases
        followed = traces.only(start.kept) if start and only_kept else traces.known()
        self._offsets, symbols, self._cases = followed.marked
        width = len(traces.activities) + 1
        rows = max(min(max_size // 2, len(symbols)) + 8, len(start.table) if start else 0)
        grid, homes = np.zeros((rows, width + 1), CELL), np.zeros(width, np.int32)
        grid["target"] = NONE
        if start:
            grid["target"][: len(start.table), :TOTAL] = start.table
            homes = start.table[start.counts.argmax(axis=0), np.arange(width)].clip(0)
        weights = np.repeat(self._cases, np.diff(self._offsets))
        self._log = Replayed(
            symbols=np.append(symbols, 0).astype(np.int32),
            weights=np.append(weights, 0),
            states=np.zeros(len(symbols) + 1, np.int32),
            grid=grid,
            touched=np.zeros((grid.size, 2), np.int64),
        )
        self._scratch = scratch_for(self._log)
        lay(self._log, homes)

    @property
    def size(self) -> int:
        counts = self._log.grid["count"]
        return int(np.count_nonzero(counts) - np.count_nonzero(counts[:, STOP]))

    def follow(self, prices: Sequence[float], *, and_back: bool = False) -> Iterator[float]:
        """Settle at each price, until the structure is well past the size limit."""
        passed = []
        for price in prices:
            self.settle(price)
            passed.append(price)
            yield price
            if self.size > _OVERSHOOT * self._max_size and self.models([price]):
                break
        for price in passed[-2::-1] if and_back else ():
            self.settle(price)
            yield price

    def settle(self, price: float) -> None:
        saving = float(self._savings()[1].sum() / self._cases.sum())
        prices = Prices(float(price), max(saving, 1.0), self._min_cases, _N_LOG_N)
        for _ in range(_SWEEPS):
            if not sweep(self._log, prices, self._scratch):
                break

    def models(self, thresholds: Sequence[float]) -> list[Fitted]:
        """For each threshold, the structure without the transitions whose cases save fewer bits.
        Those that keep no case are left out."""
        grid = self._log.grid
        rows = np.flatnonzero(grid["count"][:, TOTAL])[-1] + 1
        table = np.where(grid["count"] > 0, grid["target"], NONE)[:rows, :TOTAL]
        cells, savings = self._savings()
        worth = np.bincount(cells, np.repeat(savings, np.diff(self._offsets)), grid.size)
        worth = worth.reshape(grid.shape)[:rows, :TOTAL].clip(0)
        worth[:, -1] = np.inf
        pruned = (np.where(worth < least, NONE, table).astype(np.int32) for least in thresholds)
        models = (fit(structure, self._traces, self._min_cases) for structure in pruned)
        return [model for model in models if model.cases]

    def _savings(self) -> tuple[Longs, Floats]:
        """The cell of each event, and the bits that the cases of each trace save by fitting."""
        log, width = self._log, self._log.grid.shape[1]
        cells = log.states[:-1].astype(np.int64) * width + log.symbols[:-1]
        counts = log.grid["count"].clip(1)
        saved = np.log2((width - 1) * counts / counts[:, TOTAL:]).ravel()
        return cells, np.add.reduceat(saved[cells], self._offsets[:-1]) * self._cases
