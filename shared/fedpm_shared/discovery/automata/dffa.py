"""The deterministic frequency finite automaton (DFFA): a process model with counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Dffa:
    """State 0 is the initial one, and every state is reachable. Transition i leads from
    `sources[i]` to `targets[i]` on `activities[labels[i]]`, and was taken `counts[i]` times.
    Counts are fractional after a merge."""

    activities: tuple[str, ...]
    starts: float
    stops: NDArray[np.float64]
    sources: NDArray[np.int32]
    labels: NDArray[np.int32]
    targets: NDArray[np.int32]
    counts: NDArray[np.float64]

    @property
    def states(self) -> int:
        return len(self.stops)

    @property
    def size(self) -> int:
        return self.states + len(self.counts)

    @property
    def visits(self) -> NDArray[np.float64]:
        """For each state, its stops plus its outgoing counts."""
        return self.stops + np.bincount(self.sources, self.counts, minlength=self.states)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """For each transition, the chance of taking it from its source."""
        return self.counts / self.visits[self.sources]

    @property
    def arrivals(self) -> NDArray[np.float64]:
        """For each state, its starts plus its incoming counts. They equal its visits in a
        consistent DFFA."""
        arrivals = np.bincount(self.targets, self.counts, self.states).astype(np.float64)
        arrivals[0] += self.starts
        return arrivals

    def labels_in(self, activities: Sequence[str]) -> NDArray[np.int32]:
        """For each transition, the index of its activity in `activities`, or -1."""
        index = {name: position for position, name in enumerate(activities)}
        return np.array([index.get(name, -1) for name in self.activities], np.int32)[self.labels]

    def outgoing(self) -> list[list[int]]:
        """For each state, the transitions that leave it."""
        outgoing: list[list[int]] = [[] for _ in range(self.states)]
        for transition, source in enumerate(self.sources.tolist()):
            outgoing[source].append(transition)
        return outgoing


def build_dffa(
    activities: Sequence[str],
    starts: float,
    stops: ArrayLike,
    sources: ArrayLike,
    labels: ArrayLike,
    targets: ArrayLike,
    counts: ArrayLike,
) -> Dffa:
    """The part of an automaton that is in use: no transition with count 0, no state out of reach
    and no activity without a transition. States are numbered breadth first, so that equal
    automata get equal arrays."""
    counts = np.asarray(counts, np.float64)
    used = counts > 0
    source, label, target = (np.asarray(x, np.int64)[used] for x in (sources, labels, targets))
    stops = np.asarray(stops, np.float64)
    by_label = np.argsort(label, kind="stable")
    order = reachable([0], source[by_label], target[by_label])
    number = np.full(len(stops), -1, np.int32)
    number[order] = np.arange(len(order))
    kept = np.lexsort((label, number[source]))
    kept = kept[number[source[kept]] >= 0]
    named, relabelled = np.unique(label[kept], return_inverse=True)
    return Dffa(
        activities=tuple(activities[index] for index in named),
        starts=float(starts),
        stops=stops[order],
        sources=number[source[kept]],
        labels=relabelled.astype(np.int32),
        targets=number[target[kept]],
        counts=counts[used][kept],
    )


def reachable(
    origins: Iterable[int], sources: NDArray[np.integer], targets: NDArray[np.integer]
) -> list[int]:
    """The states that these arcs lead to from the origins, breadth first."""
    successors = defaultdict(list)
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        successors[source].append(target)
    order = list(origins)
    seen = set(order)
    for state in order:
        for target in successors[state]:
            if target not in seen:
                seen.add(target)
                order.append(target)
    return order
