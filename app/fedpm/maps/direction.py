"""Which way arcs run on the page. Left to itself, Graphviz may turn a frequent arc upwards."""

import heapq
from collections import defaultdict

import numpy as np

from fedpm.maps.process_map import START, ProcessMap

# The work grows with the square of the nodes, and a larger map is a tangle either way.
_MOST_NODES = 1500


def upward_arcs(process_map: ProcessMap) -> set[int]:
    """Their numbers. Each is the rarest of a cycle, and none is a node's main way in."""
    arcs, upward = process_map.arcs, set[int]()
    if len(process_map.nodes) > _MOST_NODES:
        return upward
    leads_to = np.eye(len(process_map.nodes), dtype=np.bool_)
    heavy_first = sorted(range(len(arcs)), key=lambda number: -arcs[number].frequency)
    for number in dict.fromkeys(_backbone(process_map) + heavy_first):
        source, target = arcs[number][:2]
        if leads_to[source, target]:
            continue
        if leads_to[target, source]:
            upward.add(number)
        else:
            leads_to[leads_to[:, source]] |= leads_to[target]
    return upward


def _backbone(process_map: ProcessMap) -> list[int]:
    """For each node, the arc by which the strongest way from the start reaches it."""
    leaving = defaultdict(list)
    for number, arc in enumerate(process_map.arcs):
        leaving[arc.source].append((-arc.frequency, number, arc.target))
    reached, backbone, frontier = {START}, [], sorted(leaving[START])
    while frontier:
        _, number, target = heapq.heappop(frontier)
        if target not in reached:
            reached.add(target)
            backbone.append(number)
            for way in leaving[target]:
                heapq.heappush(frontier, way)
    return backbone
