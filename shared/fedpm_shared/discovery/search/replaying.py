"""A log laid over a structure, and what it would cost if some of its events changed state.

The cost is in bits: those that it takes to write the log down with the structure's help, plus a
price for each state and transition. A change is priced by replaying only the events that it
affects, which end where the new path meets the old one again.
"""

import math
from typing import NamedTuple

import numpy as np

from fedpm_shared.arrays import NONE, Floats, Ints, Longs, Records
from fedpm_shared.kernel import kernel, wide

# The grid has a row for each state. Its columns are the activities, the stop, and the row's total.
CELL = np.dtype(
    [("target", np.int32), ("touched", np.int32), ("count", np.int64), ("change", np.int64)]
)
STOP, TOTAL = -2, -1


class Replayed(NamedTuple):
    """All traces end to end, each with its end mark, and one spare event after the last."""

    symbols: Ints
    weights: Longs
    states: Ints
    """The state in which each event takes place."""
    grid: Records
    touched: Longs
    """Room for the row and column of each cell that a trial changes."""


class Prices(NamedTuple):
    element: float
    """Of a state or a transition."""
    case: float
    """What it costs when a case no longer fits."""
    min_cases: int
    n_log_n: Floats
    """A table of n log₂ n."""


@kernel
def lay(log: Replayed, homes: Ints) -> None:
    """Replay every event. A step that the structure lacks leads to the home of its symbol."""
    state = 0
    for event in range(len(log.symbols) - 1):
        cell = log.grid[state, log.symbols[event]]
        if cell["target"] == NONE:
            cell["target"] = homes[log.symbols[event]]
        log.states[event] = state
        cell["count"] += log.weights[event]
        log.grid[state, TOTAL]["count"] += log.weights[event]
        state = cell["target"]


@kernel
def cell_cost(prices: Prices, count: int, columns_after: int) -> float:
    """A cell that is not worth its price, or that too few cases use, loses its cases instead."""
    bits = prices.n_log_n[count] if count < len(prices.n_log_n) else count * math.log2(count)
    loss = count * prices.case
    if columns_after == 0:
        return bits + min(prices.element, loss)
    if count < prices.min_cases:
        return loss - bits
    return -bits if columns_after == 1 else min(prices.element, loss) - bits


@kernel
def divert(
    log: Replayed, prices: Prices, events: Ints, entry: int, gone: int, twins: Ints, commit: bool
) -> float:
    """The change in cost if these events, in order, took place in the state `entry`.

    Steps into the state `gone` lead to `entry` too. A step that is new to its state leads to the
    twin of the state that it led to before.
    """
    grid, states, width = log.grid, log.states, log.grid.shape[1]
    touched, event = wide(0), NONE
    for first in events:
        if first <= event:
            continue
        event, state = wide(first), entry
        while state != states[event]:
            symbol, weight = wide(log.symbols[event]), log.weights[event]
            cell, before = grid[state, symbol], wide(states[event])
            if cell["count"] == 0 and not cell["touched"]:
                cell["target"] = 0 if symbol == width + STOP else twins[states[event + 1]]
            for row, change in ((state, weight), (before, -weight)):
                for column in (symbol, width + TOTAL):
                    if not grid[row, column]["touched"]:
                        grid[row, column]["touched"] = True
                        log.touched[touched, 0], log.touched[touched, 1] = row, column
                        touched += 1
                    grid[row, column]["change"] += change
            if commit:
                states[event] = state
            state = entry if cell["target"] == gone else wide(cell["target"])
            event += 1
    return _settle_cells(log, prices, touched, commit)


@kernel
def _settle_cells(log: Replayed, prices: Prices, touched: int, commit: bool) -> float:
    change = 0.0
    for place in range(touched):
        column = log.touched[place, 1]
        cell, after = log.grid[log.touched[place, 0], column], log.grid.shape[1] - 1 - column
        count = cell["count"] + cell["change"]
        change += cell_cost(prices, count, after) - cell_cost(prices, cell["count"], after)
        if commit:
            cell["count"] = count
        cell["change"], cell["touched"] = 0, False
    return change
