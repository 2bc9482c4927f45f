"""Other ways to look at an automaton: as a directly-follows graph, or by its likeliest traces."""

import heapq
import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from fedpm_shared.discovery.arrays import Floats
from fedpm_shared.discovery.automata.dffa import Dffa, build_dffa


@dataclass(frozen=True)
class LikelyTrace:
    activities: tuple[str, ...]
    probability: float


def follow_counts(dffa: Dffa) -> Floats:
    """How often each activity is expected directly after each other. The last row is the start
    of a case, and the last column its end."""
    width = len(dffa.activities) + 1
    entering, leaving = np.zeros((2, dffa.states, width))
    np.add.at(entering, (dffa.targets, dffa.labels), dffa.counts)
    entering[0, -1] = dffa.starts
    leaving[dffa.sources, dffa.labels] = dffa.counts
    leaving[:, -1] = dffa.stops
    follows: Floats = np.einsum("qa,qb->ab", entering, leaving / dffa.visits[:, None])
    return follows


def graph_of_follows(activities: tuple[str, ...], follows: Floats) -> Dffa:
    """The automaton with a state for the start and one for each last activity."""
    start_first = np.roll(follows, 1, axis=0)
    sources, labels = np.nonzero(start_first[:, :-1])
    counts = start_first[sources, labels]
    starts = follows[-1].sum()
    return build_dffa(activities, starts, start_first[:, -1], sources, labels, labels + 1, counts)


def directly_follows(dffa: Dffa) -> Dffa:
    """Join all steps with one label. This changes the language."""
    return graph_of_follows(dffa.activities, follow_counts(dffa))


def likeliest_traces(dffa: Dffa, n: int) -> list[LikelyTrace]:
    """The n most probable traces, or all if there are fewer, likeliest first."""
    outgoing, labels, targets = dffa.outgoing(), dffa.labels.tolist(), dffa.targets.tolist()
    step_bits = (-np.log2(dffa.probabilities)).tolist()
    stop_chances = (dffa.stops / dffa.visits).tolist()
    # Paths come off the heap cheapest first, and no state is on more than n of the best.
    passes = [0] * dffa.states
    paths: list[tuple[int, int]] = []
    arrival = count()
    heap: list[tuple[float, int, int | None, int]] = [(0.0, next(arrival), 0, -1)]
    found: list[LikelyTrace] = []
    while heap and len(found) < n:
        bits, _, state, path = heapq.heappop(heap)
        if state is None:
            found.append(LikelyTrace(_spell(dffa, paths, path), 2.0**-bits))
        elif passes[state] < n:
            passes[state] += 1
            if chance := stop_chances[state]:
                heapq.heappush(heap, (bits - math.log2(chance), next(arrival), None, path))
            for step in outgoing[state]:
                paths.append((path, labels[step]))
                longer = (bits + step_bits[step], next(arrival), targets[step], len(paths) - 1)
                heapq.heappush(heap, longer)
    return found


def _spell(dffa: Dffa, paths: list[tuple[int, int]], path: int) -> tuple[str, ...]:
    """Each path is a shorter one and a label."""
    backwards = []
    while path >= 0:
        path, label = paths[path]
        backwards.append(dffa.activities[label])
    return tuple(reversed(backwards))
