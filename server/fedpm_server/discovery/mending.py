"""Making a model expect fewer steps that no site reported.

A state is entered by several activities and left by several others, and the model allows every
such pair. Mending gives some of the ways in a copy of the state, so that pairs which never occur
fall away. A way in, with all that follows it, is called a place here.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedpm_shared.arrays import NONE, Flags, Floats, Ints, Longs
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.search.fitting import Fitted, dffa_of

_DOUBT = 0.1
"""The weight of a step that a site's automaton allows, but that no site reported."""
_CHARGE = 20
"""In nats, for each unseen step that the model expects."""
_PRESSURES = (0.5, 1, 1.5, 2, 3, 4, 6, 8)


@dataclass(frozen=True)
class _Split:
    gain: float
    """For each state or transition that it adds."""
    added: int
    moved: Longs


class Mending:
    def __init__(self, model: Fitted, unseen_pairs: Flags) -> None:
        self._activities, self._table, width = model.traces.activities, model.table, model.width
        offsets, symbols, cases = model.traces.only(model.kept).marked
        # A stop leads to state 0, so it stands for the start of the next case.
        entries = model.table.ravel()[model.cells()].astype(np.int64) * width + symbols
        places, followed = np.unique(np.roll(entries, 1), return_inverse=True)
        self._origins, self._labels = np.divmod(places, width)
        self._unseen = np.pad(unseen_pairs, (0, 1))[self._labels]
        weights = np.repeat(cases, np.diff(offsets))
        counts = np.bincount(followed * width + symbols, weights, len(places) * width)
        self._counts = counts.reshape(-1, width) * np.where(self._unseen, _DOUBT, 1)
        self._states = np.unique(self._origins, return_inverse=True)[1]
        self._size = model.size

    def models(self, cases: float, max_size: int) -> Iterator[Dffa]:
        """With ever fewer unseen steps: one after each split and, when there is no room for more,
        ones that make the doubtful ways out of a state less and less likely."""
        splits = {state: self._best_split(state) for state in range(self._states.max() + 1)}
        yield self._model(cases)
        while affordable := [s for s in splits.values() if s and self._size + s.added <= max_size]:
            best = max(affordable, key=lambda split: split.gain)
            old, new = self._states[best.moved[0]], len(splits)
            self._states[best.moved], self._size = new, self._size + best.added
            splits |= {state: self._best_split(state) for state in (old, new)}
            yield self._model(cases)
        yield from (self._model(cases, pressure) for pressure in _PRESSURES)

    def _best_split(self, state: int) -> _Split | None:
        """Places move to the copy one by one, each time the one that lowers the cost most."""
        places = np.flatnonzero(self._states == state)
        parts = self._parts(places)
        whole, moved, order = (
            parts.sum(axis=1, keepdims=True),
            np.zeros_like(parts[:, :1]),
            list[int](),
        )
        best = None
        for _ in range(len(places) - 1):
            sides = moved + parts, (whole - moved - parts).clip(0)
            added = 1 + ((sides[0][2] > 0) & (sides[1][2] > 0))[:, :-1].sum(axis=1)
            gains = _cost(whole) - _cost(sides[0]) - _cost(sides[1])
            gains[order] = -np.inf
            order.append(place := int((gains / added).argmax()))
            moved = sides[0][:, place : place + 1]
            if (gain := gains[place] / added[place]) > (best.gain if best else 0):
                best = _Split(gain, int(added[place]), places[order])
        return best

    def _parts(self, places: Longs | slice) -> Floats:
        """By place and symbol: its count, the arrivals that it is unseen for, and if it occurs."""
        counts = self._counts[places]
        strangers = counts.sum(axis=1, keepdims=True) * self._unseen[places]
        return np.stack([counts, strangers, counts > 0])

    def _model(self, cases: float, pressure: float = 0) -> Dffa:
        rows, width = self._states.max() + 1, self._table.shape[1]
        parts = np.eye(rows)[:, self._states] @ self._parts(slice(None))
        origins = np.zeros(rows, np.int64)
        chances = parts[0] * np.exp(-pressure * parts[1] / parts[0].sum(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        origins[self._states] = self._origins
        entered: Ints = np.full((len(self._table), width), NONE, np.int32)
        entered[self._origins, self._labels] = self._states
        table = entered[self._table[origins], np.arange(width)]
        # The start must be state 0.
        order = np.argsort(np.arange(rows) != entered[0, -1], kind="stable")
        table, chances = np.argsort(order)[table[order]].astype(np.int32), chances[order]
        steps = np.zeros((rows, rows))
        np.add.at(steps, (np.arange(rows)[:, None], table[:, :-1]), chances[:, :-1])
        visits = np.linalg.solve(np.eye(rows) - steps.T, cases * (np.arange(rows) == 0))
        return dffa_of(self._activities, table, visits[:, None] * chances)


def _cost(parts: Floats) -> Floats:
    """Of states, from the sums of their places' parts."""
    counts, strangers = parts[:2]
    chances = counts / counts.sum(axis=1, keepdims=True).clip(1e-9)
    cost: Floats = (_CHARGE * strangers * chances - counts * np.log(chances.clip(1e-300))).sum(
        axis=1
    )
    return cost
