"""The part of a map that is drawn. The report's scripts/cuts.js cuts maps by the same rule."""

from itertools import islice
from typing import NamedTuple

from fedpm.maps.dot import SHOWN_ARCS, shortcuts, statements_of
from fedpm.maps.process_map import ProcessMap


class Cut(NamedTuple):
    """The first so many activities, and the first so many of the arcs between them."""

    activities: int
    arcs: int


WHOLE = Cut(2**31, 2**31)
_READABLE = Cut(25, 45)
_SPARE_ARCS = 15


def readable_cut(process_map: ProcessMap) -> Cut:
    """As much as a reader can take in, and a few more arcs where an activity would have none."""
    activities = min(cut_to(process_map, _READABLE.arcs).activities, _READABLE.activities)
    names, nodes = {"", *process_map.activities[:activities]}, process_map.nodes
    pairs = ({nodes[arc.source].activity, nodes[arc.target].activity} for arc in process_map.arcs)
    alone, arcs = set(names), _READABLE.arcs
    for number, pair in enumerate(islice(filter(names.issuperset, pairs), arcs + _SPARE_ARCS), 1):
        if not alone.isdisjoint(pair):
            alone, arcs = alone - pair, max(arcs, number)
    return Cut(activities, arcs)


def cut_to(process_map: ProcessMap, arcs: int) -> Cut:
    """The first arcs, with no activity that only later ones would reach."""
    names = {process_map.nodes[end].activity for arc in process_map.arcs[:arcs] for end in arc[:2]}
    ranks = [rank for rank, name in enumerate(process_map.activities, start=1) if name in names]
    return Cut(max(ranks, default=1), arcs)


def to_dot(process_map: ProcessMap, cut: Cut = WHOLE) -> str:
    statements = statements_of(process_map)
    visible = {n for n, node in enumerate(statements.nodes) if node.rank < cut.activities}
    arcs = [arc for arc in statements.arcs if visible.issuperset(arc.ends)]
    drawn, hidden = arcs[: cut.arcs], arcs[cut.arcs :]
    nodes = {n for n in visible if statements.nodes[n].stays}.union(*(arc.ends for arc in drawn))
    placed, ghosts = {arc.ends[1] for arc in drawn if arc.ghost}, []
    for arc in hidden:
        if arc.ghost and nodes.issuperset(arc.ends) and arc.ends[1] not in placed:
            placed.add(arc.ends[1])
            ghosts.append(arc.ghost)
    shown = f"<br/>{len(drawn):,} of {len(statements.arcs):,} arcs are drawn."
    lines = [
        statements.head.replace(SHOWN_ARCS, shown * (len(drawn) < len(statements.arcs))),
        *shortcuts(len(drawn)),
        *(statements.nodes[n].dot for n in sorted(nodes)),
        *(arc.dot for arc in drawn),
        *ghosts,
    ]
    return "\n".join(["digraph map {", *lines, "}\n"])
