"""MergeDFFA (Zhian, Buyya and Polyvyanyy, 2025): unfold one automaton, and fold it into another."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from fedpm_shared.discovery.automata.dffa import Dffa, build_dffa

MASS_FLOOR = 0.01
"""In cases."""


def merge_all(automata: Sequence[Dffa], depth: int, max_nodes: int) -> Dffa:
    return reduce(lambda one, other: merge(one, unfold(other, depth, max_nodes)), automata)


@dataclass(order=True)
class _Branch:
    priority: float
    parent: int
    step: int
    mass: float = field(compare=False)


def unfold(dffa: Dffa, depth: int, max_nodes: float, mass_floor: float = MASS_FLOOR) -> Dffa:
    """The tree in which no state occurs more than `depth` times on a path. It can be exponential,
    so the heaviest branches grow first, up to the floor and the limit. The mass of a branch that
    is cut stops at its parent."""
    outgoing, chances = dffa.outgoing(), dffa.probabilities.tolist()
    targets, stop_chances = dffa.targets.tolist(), (dffa.stops / dffa.visits).tolist()
    states: list[int] = []
    parents: list[int] = []
    stops: list[float] = []
    grown: list[_Branch] = []
    waiting: list[_Branch] = []

    def add_node(parent: int, state: int, mass: float) -> None:
        for step in outgoing[state]:
            share = mass * chances[step]
            heapq.heappush(waiting, _Branch(-share, len(states), step, share))
        states.append(state)
        parents.append(parent)
        stops.append(mass * stop_chances[state])

    def occurrences(state: int, node: int) -> int:
        found = 0
        while node >= 0:
            found, node = found + (states[node] == state), parents[node]
        return found

    add_node(-1, 0, dffa.starts)
    while waiting:
        branch = heapq.heappop(waiting)
        target = targets[branch.step]
        has_room = len(states) < max_nodes and branch.mass > mass_floor
        if has_room and occurrences(target, branch.parent) < depth:
            grown.append(branch)
            add_node(branch.parent, target, branch.mass)
        else:
            stops[branch.parent] += branch.mass
    labels, masses = [dffa.labels[b.step] for b in grown], [b.mass for b in grown]
    children = range(1, len(states))
    return build_dffa(dffa.activities, dffa.starts, stops, parents[1:], labels, children, masses)


def merge(automaton: Dffa, tree: Dffa) -> Dffa:
    """Fold a tree into a copy of the automaton: follow a transition that exists and add to it, or
    else create it."""
    activities = list(dict.fromkeys(automaton.activities + tree.activities))
    stops = automaton.stops.tolist()
    keys = list(zip(automaton.sources.tolist(), automaton.labels.tolist(), strict=True))
    targets = dict(zip(keys, automaton.targets.tolist(), strict=True))
    counts = dict(zip(keys, automaton.counts.tolist(), strict=True))
    state_of = {0: 0}
    # Transitions are in breadth-first order, so a parent is placed before its children.
    columns = (tree.sources, tree.labels_in(activities), tree.targets, tree.counts)
    for parent, label, child, count in zip(*(column.tolist() for column in columns), strict=True):
        key = state_of[parent], label
        if key not in targets:
            targets[key], counts[key] = len(stops), 0
            stops.append(0)
        counts[key] += count
        state_of[child] = targets[key]
    for node, stop in enumerate(tree.stops.tolist()):
        stops[state_of[node]] += stop
    sources, labels = [key[0] for key in targets], [key[1] for key in targets]
    steps = (sources, labels, list(targets.values()), list(counts.values()))
    return build_dffa(activities, automaton.starts + tree.starts, stops, *steps)
