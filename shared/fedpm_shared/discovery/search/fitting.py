"""Counting a log on a structure, and keeping only what enough cases show.

The searches treat the end of a case as one more symbol, after the activities. A structure is a
table with a row for each state and a column for each symbol. A cell holds the state that the
symbol leads to, or NONE. A stop leads to state 0.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedpm_shared.arrays import NONE, Flags, Floats, Ints, Longs
from fedpm_shared.discovery.automata.dffa import Dffa, build_dffa
from fedpm_shared.discovery.automata.relevance import RelevanceTerms
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.kernel import kernel


@dataclass(frozen=True, eq=False)
class Fitted:
    """A structure with the counts of the traces that it keeps."""

    traces: Traces
    table: Ints
    counts: Longs
    kept: Flags
    support: int
    """The fewest distinct cases behind any of its transitions and stops. 0 if it keeps none."""

    @cached_property
    def size(self) -> int:
        return int(
            np.count_nonzero(self.counts.any(axis=1)) + np.count_nonzero(self.counts[:, :-1])
        )

    @property
    def cases(self) -> int:
        return int(self.counts[:, -1].sum())

    @property
    def coverage(self) -> float:
        return self.cases / self.traces.cases

    @cached_property
    def relevance(self) -> float:
        """On all of the traces, under the uniform background."""
        visits = self.counts.sum(axis=1)
        unexplained = self.traces.events + self.traces.cases - int(visits.sum())
        bits = _n_log_n(visits) - _n_log_n(self.counts) + unexplained * math.log2(self.width)
        return RelevanceTerms(self.traces.cases, self.cases, bits).relevance

    @property
    def width(self) -> int:
        return len(self.traces.activities) + 1

    def cells(self) -> Longs:
        """For each event and stop of the kept traces, its place in the flattened table."""
        symbols = self.traces.only(self.kept).marked[1]
        cells = np.empty(len(symbols), np.int64)
        _walk(self.table, symbols, cells)
        return cells

    def to_dffa(self) -> Dffa:
        return dffa_of(self.traces.activities, self.table, self.counts)


def fit(table: Ints, traces: Traces, min_cases: int = 1, among: Flags | None = None) -> Fitted:
    """Count the traces that the structure can follow. Drop each that takes a transition or stop
    with fewer than `min_cases` distinct cases, and repeat until none is left to drop."""
    table = table.copy()
    kept = np.ones(len(traces), np.bool_) if among is None else among.copy()
    while True:
        counts, support, last_trace = np.zeros((3, *table.shape), np.int64)
        last_trace[:] = NONE
        _count(table, traces.marked, kept, counts, support, last_trace)
        table[support < min_cases] = NONE
        used = support[support > 0]
        fewest = int(used.min()) if len(used) else 0
        if fewest == 0 or fewest >= min_cases:
            return Fitted(traces, table, counts, kept, fewest)


def dffa_of(activities: tuple[str, ...], table: Ints, counts: Longs | Floats) -> Dffa:
    sources, labels = np.nonzero(counts[:, :-1])
    steps = (sources, labels, table[sources, labels], counts[sources, labels])
    return build_dffa(activities, float(counts[:, -1].sum()), counts[:, -1], *steps)


def table_of(dffa: Dffa, activities: tuple[str, ...]) -> Ints:
    """The structure of an automaton whose activities are among these."""
    table = np.full((dffa.states, len(activities) + 1), NONE, np.int32)
    table[dffa.sources, dffa.labels_in(activities)] = dffa.targets
    table[dffa.stops > 0, -1] = 0
    return table


def _n_log_n(counts: Longs) -> float:
    positive: Floats = counts[counts > 0].astype(np.float64)
    return float((positive * np.log2(positive)).sum())


@kernel
def _walk(table: Ints, symbols: Ints, cells: Longs) -> None:
    """A stop leads to state 0, where the next trace starts."""
    state = 0
    for event in range(len(symbols)):
        cells[event] = state * table.shape[1] + symbols[event]
        state = table[state, symbols[event]]


@kernel
def _count(
    table: Ints,
    marked: tuple[Longs, Ints, Longs],
    kept: Flags,
    counts: Longs,
    support: Longs,
    last_trace: Longs,
) -> None:
    """Clear `kept` for each trace that leaves the table, and count the others."""
    offsets, symbols, weights = marked
    for trace in range(len(weights)):
        state, event = 0, offsets[trace]
        while kept[trace] and event < offsets[trace + 1]:
            state = NONE if symbols[event] == NONE else table[state, symbols[event]]
            kept[trace] = state != NONE
            event += 1
        if not kept[trace]:
            continue
        for event in range(offsets[trace], offsets[trace + 1]):
            symbol = symbols[event]
            counts[state, symbol] += weights[trace]
            if last_trace[state, symbol] != trace:
                last_trace[state, symbol] = trace
                support[state, symbol] += weights[trace]
            state = table[state, symbol]
