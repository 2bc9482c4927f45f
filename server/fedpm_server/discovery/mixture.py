"""The released automata, each weighted by its cases: the coordinator's stand-in for the pooled
log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from fedpm_shared.arrays import NONE, Floats, Ints, Longs
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import dffa_of, table_of

_GOLDEN = (5**0.5 - 1) / 2
_LONGEST_TRACE = 50_000
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class _Source:
    cases: float
    table: Ints
    chances: Floats


class Mixture:
    def __init__(self, automata: Sequence[Dffa], activities: tuple[str, ...]) -> None:
        self.activities = activities
        self.steps = float(sum(automaton.visits.sum() for automaton in automata))
        """The events and stops of all released cases."""
        self._sources = []
        for automaton in automata:
            table = table_of(automaton, activities)
            chances = np.zeros(table.shape)
            chances[automaton.sources, automaton.labels_in(activities)] = automaton.probabilities
            chances[:, -1] = automaton.stops / automaton.visits
            self._sources.append(_Source(automaton.starts, table, chances))

    def sample(self, scale: float, random: np.random.Generator) -> Traces:
        """About `scale` traces for each released case."""
        drawn = [_walk(one, max(round(scale * one.cases), 1), random) for one in self._sources]
        lengths, codes = map(np.concatenate, zip(*drawn, strict=True))
        offsets = np.append(0, np.cumsum(lengths))
        return Traces(self.activities, offsets, codes, np.ones(len(lengths), np.int64)).variants()

    def counted(self, table: Ints) -> Dffa | None:
        """The structure with the exact expected counts of the cases that it can follow."""
        counts = sum(_expected_counts(table, source) for source in self._sources)
        counts = np.where(np.asarray(counts) > _ROUNDING, counts, 0)
        return dffa_of(self.activities, table, counts) if counts[:, -1].any() else None


def _walk(source: _Source, cases: int, random: np.random.Generator) -> tuple[Longs, Ints]:
    """The lengths and the events of random traces. Cases with one history draw evenly spaced
    numbers, so they split almost exactly as the automaton says."""
    rows, columns = np.nonzero(source.chances)
    # State q owns the stretch from q to q + 1, cut up by its chances.
    ends = np.cumsum(source.chances[rows, columns])
    is_stop = columns == source.table.shape[1] - 1
    running, states = np.arange(cases), np.zeros(cases, np.int32)
    owners, codes = list[Longs](), list[Longs]()
    while len(running) and len(codes) < _LONGEST_TRACE:
        draws = (random.random() + _GOLDEN * np.arange(len(running))) % 1
        steps = np.searchsorted(ends, states + draws.clip(_ROUNDING, 1 - _ROUNDING))
        order = np.argsort(steps, kind="stable")
        order = order[~is_stop[steps[order]]]
        running, steps = running[order], steps[order]
        states = source.table[rows[steps], columns[steps]]
        owners.append(running)
        codes.append(columns[steps])
    owner = np.concatenate(owners)
    events = np.concatenate(codes)[np.argsort(owner, kind="stable")]
    return np.bincount(owner, minlength=cases), events.astype(np.int32)


def _expected_counts(table: Ints, source: _Source) -> Floats:
    """In the product of both automata: how often each pair of states is visited, times the chance
    of going on from there to an end that both allow."""
    pairs = _reachable_pairs(table, source.table)
    ours, theirs = np.divmod(pairs, len(source.table))
    chances = np.where(table[ours] == NONE, 0, source.chances[theirs])
    starts, symbols = np.nonzero(chances[:, :-1])
    following = table[ours[starts], symbols].astype(np.int64) * len(source.table)
    ends = np.searchsorted(pairs, following + source.table[theirs[starts], symbols])
    steps = sparse.csc_array((chances[starts, symbols], (starts, ends)), (len(pairs),) * 2)
    system = splu(sparse.eye_array(len(pairs), format="csc") - steps)
    visits = system.solve(source.cases * (pairs == 0), trans="T")
    chances[starts, symbols] *= system.solve(chances[:, -1].copy())[ends]
    counts = np.zeros(table.shape)
    np.add.at(counts, ours, visits[:, None] * chances)
    return counts


def _reachable_pairs(table: Ints, other: Ints) -> Longs:
    """Each as `state * len(other) + other state`, in order."""
    seen = np.zeros(len(table) * len(other), np.bool_)
    frontier = np.zeros(1, np.int64)
    while len(frontier):
        seen[frontier] = True
        ours, theirs = table[frontier // len(other)].astype(np.int64), other[frontier % len(other)]
        following = (ours * len(other) + theirs)[(ours != NONE) & (theirs != NONE)]
        frontier = np.unique(following[~seen[following]])
    return np.flatnonzero(seen)
