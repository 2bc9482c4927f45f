"""A model's directly-follows graph, as pm4py holds it in memory and in a `.dfg` file."""

from typing import NamedTuple

from fedpm.wording import printable
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.views import follow_counts


class DirectlyFollows(NamedTuple):
    arcs: dict[tuple[str, str], int]
    starts: dict[str, int]
    ends: dict[str, int]


def directly_follows_of(dffa: Dffa) -> DirectlyFollows:
    """Counts are whole, and no step that the model allows is rounded away."""
    follows = follow_counts(dffa)
    graph, names = DirectlyFollows({}, {}, {}), dict(enumerate(dffa.activities))
    for source, target in zip(*follows.nonzero(), strict=True):
        times = max(round(follows[source, target]), 1)
        if source in names and target in names:
            graph.arcs[names[source], names[target]] = times
        elif target in names:
            graph.starts[names[target]] = times
        elif source in names:
            graph.ends[names[source]] = times
    return graph


def to_dfg(dffa: Dffa) -> bytes:
    graph = directly_follows_of(dffa)
    index = {name: position for position, name in enumerate(dffa.activities)}
    lines = [str(len(index)), *map(printable, index)]
    for counts in (graph.starts, graph.ends):
        lines += [str(len(counts)), *(f"{index[name]}x{times}" for name, times in counts.items())]
    lines += [f"{index[a]}>{index[b]}x{times}" for (a, b), times in graph.arcs.items()]
    return "".join(f"{line}\n" for line in lines).encode()
