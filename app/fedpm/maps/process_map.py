"""A model as analysts read it: activities are the nodes, and an arc says what follows what.

An activity has a node for each state that it leads to, so a name repeats where history matters.
The paths from start to end are exactly the model's traces, with the same probabilities.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fedpm_shared.discovery.automata.dffa import Dffa

START, END = 0, 1

Waits = Mapping[tuple[str, str], float]
"""Mean seconds from an activity to the one that directly follows it."""


class Node(NamedTuple):
    kind: Literal["start", "end", "activity", "junction"]
    activity: str
    frequency: float


class Arc(NamedTuple):
    source: int
    target: int
    frequency: float
    wait: float | None


@dataclass(frozen=True)
class ProcessMap:
    nodes: list[Node]
    """The start and the end come first."""
    arcs: list[Arc]
    caption: str = ""


def map_of(dffa: Dffa, waits: Waits | None = None, *, spare_arcs: int = 1) -> ProcessMap:
    """A state with m ways in and n ways out takes m * n arcs, or m + n and a junction. It gets
    the junction if that saves more than `spare_arcs`, so the map is linear in the model's size."""
    nodes, ways_in, ways_out = _nodes(dffa)
    arcs: list[Arc] = []
    for entries, exits in zip(ways_in, ways_out, strict=True):
        arrived = sum(nodes[entry].frequency for entry in entries)
        if len(entries) * len(exits) - len(entries) - len(exits) > spare_arcs:
            junction = len(nodes)
            nodes.append(Node("junction", "", arrived))
            arcs += [Arc(entry, junction, nodes[entry].frequency, None) for entry in entries]
            sources = {junction: entries}
        else:
            sources = {entry: [entry] for entry in entries}
        for source, behind in sources.items():
            before = [nodes[entry] for entry in behind]
            share = nodes[source].frequency / arrived
            arcs += [
                Arc(source, target, share * count, _mean_wait(before, nodes[target], waits))
                for target, count in exits.items()
            ]
    return ProcessMap(nodes, arcs)


def _nodes(dffa: Dffa) -> tuple[list[Node], list[list[int]], list[dict[int, float]]]:
    """The nodes and, for each state, those that lead into it and how often each follows it."""
    sources, labels, targets = dffa.sources.tolist(), dffa.labels.tolist(), dffa.targets.tolist()
    counts = dffa.counts.tolist()
    takings: dict[tuple[int, int], list[int]] = {}
    for step in range(len(counts)):
        takings.setdefault((labels[step], targets[step]), []).append(step)
    nodes = [Node("start", "", dffa.starts), Node("end", "", float(dffa.stops.sum()))]
    ways_in: list[list[int]] = [[START], *([] for _ in range(dffa.states - 1))]
    ways_out = [{END: stops} if stops > 0 else {} for stops in dffa.stops.tolist()]
    for (label, target), steps in takings.items():
        ways_in[target].append(len(nodes))
        for step in steps:
            ways_out[sources[step]][len(nodes)] = counts[step]
        nodes.append(Node("activity", dffa.activities[label], sum(counts[step] for step in steps)))
    return nodes, ways_in, ways_out


def _mean_wait(before: list[Node], after: Node, waits: Waits | None) -> float | None:
    if not waits:
        return None
    seconds = weight = 0.0
    for node in before:
        if (wait := waits.get((node.activity, after.activity))) is not None:
            seconds += wait * node.frequency
            weight += node.frequency
    return seconds / weight if weight else None
