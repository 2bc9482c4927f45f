"""Which traces a model should give up first, to become smaller."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from fedpm_shared.arrays import Floats, Longs
from fedpm_shared.discovery.search.fitting import Fitted, fit
from fedpm_shared.kernel import kernel

_ROUNDS = 6
_SELECTOR_BITS = 2.0
_TIE_BREAK = 1e-6


class Pruning:
    """A trace gains bits from fitting, and needs every transition on its path. Each trace spreads
    its gain over those, and shifts it round by round towards the ones that get least from others.
    The least that any of them then gets is the trace's `worth`: the highest price of a transition
    at which it is still worth keeping."""

    def __init__(self, model: Fitted) -> None:
        self.model = model
        (offsets, _, weights), cells = model.traces.only(model.kept).marked, model.cells()
        with np.errstate(divide="ignore", invalid="ignore"):
            cell_bits = np.log2(model.counts.sum(axis=1, keepdims=True) / model.counts).ravel()
        saved = np.add.reduceat(math.log2(model.width) - cell_bits[cells], offsets[:-1])
        gains = weights * (np.maximum(saved, 0) + _SELECTOR_BITS)
        # Traces of equal worth could only be kept or dropped together.
        gains *= np.linspace(1 + _TIE_BREAK, 1, len(gains))
        self.worth = np.zeros(len(model.kept))
        shares, loads = np.ones(len(cells)), np.ones(model.table.size)
        for _ in range(_ROUNDS):
            previous, loads = loads, np.zeros(model.table.size)
            _spread(offsets, cells, gains, shares, previous, loads)
            # A stop adds nothing to a model's size.
            loads[model.width - 1 :: model.width] = gains.sum()
        worth = np.minimum.reduceat(loads[cells], offsets[:-1])
        self.worth[model.kept] = worth
        cell_worth = np.zeros(model.table.shape)
        np.maximum.at(cell_worth.ravel(), cells, np.repeat(worth, np.diff(offsets)))
        elements = np.concatenate((cell_worth[:, :-1].ravel(), cell_worth.max(axis=1)))
        self._elements = np.sort(elements)[::-1]

    def size_at(self, price: float) -> int:
        return int(np.count_nonzero(self._elements >= price))

    def at_sizes(self, sizes: Iterable[int]) -> Iterator[Fitted]:
        """For each size, the model with the worthiest traces that stays within it, if any does."""
        for size in sizes:
            kept = self.worth > (self._elements[size] if size < len(self._elements) else 0)
            if kept.any():
                yield fit(self.model.table, self.model.traces, among=kept)


@kernel
def _spread(
    offsets: Longs, cells: Longs, gains: Floats, shares: Floats, previous: Floats, loads: Floats
) -> None:
    for trace in range(len(gains)):
        total = 0.0
        for event in range(offsets[trace], offsets[trace + 1]):
            shares[event] /= previous[cells[event]]
            total += shares[event]
        for event in range(offsets[trace], offsets[trace + 1]):
            shares[event] *= gains[trace] / total
            loads[cells[event]] += shares[event]
