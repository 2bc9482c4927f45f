"""Which way arcs run on the page. Left to itself, Graphviz may turn a frequent arc upwards."""

from collections import defaultdict

from fedpm.maps.process_map import START, Arc

# The work grows with the square of the arcs, and a larger map is a tangle either way.
_MOST_ARCS = 1000


def upward_arcs(arcs: list[Arc]) -> set[Arc]:
    """Each is the rarest of a cycle, and none is a node's main way in."""
    if len(arcs) > _MOST_ARCS:
        return set()
    heavy_first = sorted(arcs, key=lambda arc: -arc.frequency)
    below: dict[int, list[int]] = defaultdict(list)
    upward = set()
    for arc in dict.fromkeys(_backbone(heavy_first) + heavy_first):
        if not _leads(below, arc.target, arc.source):
            below[arc.source].append(arc.target)
        elif arc.source != arc.target:
            upward.add(arc)
    return upward


def _backbone(heavy_first: list[Arc]) -> list[Arc]:
    """For each node, the arc by which the strongest way from the start reaches it."""
    reached, backbone = {START}, []
    while arc := next(
        (arc for arc in heavy_first if arc.source in reached and arc.target not in reached), None
    ):
        reached.add(arc.target)
        backbone.append(arc)
    return backbone


def _leads(below: dict[int, list[int]], source: int, target: int) -> bool:
    reached, frontier = {source}, {source}
    while frontier and target not in reached:
        frontier = {lower for node in frontier for lower in below[node]} - reached
        reached |= frontier
    return target in reached
