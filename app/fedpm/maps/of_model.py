"""The map of a model.

An activity has a node for each state that it leads to, so a name repeats where history matters.
The paths from start to end are exactly the model's traces, with the same probabilities.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from fedpm.maps.process_map import END, START, Arc, Node, ProcessMap, heavy_first
from fedpm.wording import duration, percent
from fedpm_shared.discovery.automata.dffa import Dffa

Pair = tuple[str, str]

_MOST_PLAIN_ARCS = 150
_MOST_LISTED = 5


def probability_map(dffa: Dffa, reported: Collection[Pair] | None = None) -> ProcessMap:
    """`reported` are the steps that sites reported. Arcs that allow any other are marked."""
    bare = paths_of(dffa)
    nodes, unseen = bare.nodes, {} if reported is None else _unseen_steps(bare, reported)

    def painted(arc: Arc) -> Arc:
        chance = percent(arc.frequency / nodes[arc.source].frequency)
        pairs = unseen.get(arc, [])[:_MOST_LISTED]
        return arc._replace(
            text="" if chance == "100%" else chance,
            shade=arc.frequency,
            facts=(("Probability", chance), *(("No site reported", " → ".join(p)) for p in pairs)),
            is_unseen=bool(pairs),
        )

    def expected(node: Node) -> Node:
        times = ("Times a case, as the model expects", f"{node.frequency / dffa.starts:.2g}")
        return node._replace(shade=node.frequency, facts=(times,)) if node.activity else node

    return ProcessMap(
        [expected(node) for node in nodes],
        [painted(arc) for arc in bare.arcs],
        bare.activities,
        "violet",
        "A model. Its figures are probabilities, not counts.",
    )


def wait_map(dffa: Dffa, waits: Mapping[Pair, float]) -> ProcessMap:
    """A wait lies between two activities, so no arc at a junction has one."""
    bare = paths_of(dffa, spare_arcs=_MOST_PLAIN_ARCS)
    if len(bare.arcs) > _MOST_PLAIN_ARCS:
        bare = paths_of(dffa)

    def painted(arc: Arc) -> Arc:
        wait = waits.get((bare.nodes[arc.source].activity, bare.nodes[arc.target].activity))
        return arc if wait is None else arc._replace(text=duration(wait), shade=wait)

    caption = "A model's paths, with the mean waits that were measured between two activities."
    return replace(bare, arcs=[painted(arc) for arc in bare.arcs], palette="red", caption=caption)


def paths_of(dffa: Dffa, *, spare_arcs: int = 1) -> ProcessMap:
    """A state with m ways in and n ways out takes m * n arcs, or m + n and a junction. It gets
    the junction if that saves more than `spare_arcs`, so the map is linear in the model's size."""
    nodes, ways_in, ways_out = _nodes(dffa)
    arcs: list[Arc] = []
    for entries, exits in zip(ways_in, ways_out, strict=True):
        arrived, sources = sum(nodes[entry].frequency for entry in entries), entries
        if len(entries) * len(exits) - len(entries) - len(exits) > spare_arcs:
            sources = [len(nodes)]
            arcs += [Arc(entry, len(nodes), nodes[entry].frequency) for entry in entries]
            nodes.append(Node("junction", "", arrived))
        for source in sources:
            share = nodes[source].frequency / arrived
            arcs += [Arc(source, target, share * count) for target, count in exits.items()]
    totals: Counter[str] = Counter()
    for node in nodes:
        totals.update({node.activity: node.frequency})
    return ProcessMap(nodes, heavy_first(arcs), [name for name, _ in totals.most_common() if name])


def _unseen_steps(paths: ProcessMap, reported: Collection[Pair]) -> dict[Arc, list[Pair]]:
    """A step through a junction takes two arcs, and is put down to the rarer."""
    nodes, ways_in, unseen = paths.nodes, defaultdict(list), defaultdict(list)
    for arc in paths.arcs:
        ways_in[arc.target].append(arc)
    for last in paths.arcs:
        for first in ways_in[last.source] if nodes[last.source].kind == "junction" else [last]:
            pair = nodes[first.source].activity, nodes[last.target].activity
            if all(pair) and pair not in reported:
                unseen[first if first.frequency < last.frequency else last].append(pair)
    return unseen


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
