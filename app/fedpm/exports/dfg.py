"""A directly-follows graph, as pm4py holds it in memory and in a `.dfg` file."""

from typing import NamedTuple

from fedpm.wording import printable
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.views import follow_counts
from fedpm_shared.measuring.figures import Figures


class DirectlyFollows(NamedTuple):
    arcs: dict[tuple[str, str], int]
    starts: dict[str, int]
    ends: dict[str, int]


def measured_graph(figures: Figures) -> DirectlyFollows:
    return DirectlyFollows(
        {(step.source, step.target): step.count for step in figures.steps},
        {one.name: one.starts for one in figures.activities if one.starts},
        {one.name: one.ends for one in figures.activities if one.ends},
    )


def expected_graph(dffa: Dffa) -> DirectlyFollows:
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


def to_dfg(graph: DirectlyFollows) -> bytes:
    names = sorted({*graph.starts, *graph.ends}.union(*graph.arcs))
    index = {name: position for position, name in enumerate(names)}
    lines = [str(len(index)), *map(printable, index)]
    for counts in (graph.starts, graph.ends):
        lines += [str(len(counts)), *(f"{index[name]}x{times}" for name, times in counts.items())]
    lines += [f"{index[a]}>{index[b]}x{times}" for (a, b), times in graph.arcs.items()]
    return "".join(f"{line}\n" for line in lines).encode()
