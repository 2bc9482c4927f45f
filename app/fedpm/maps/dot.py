"""A map in Graphviz's DOT language, as statements that any cut of the map can be put together from.

Node i has the id `n<i>`. Arc i is `a<i>` and, with a figure, also `f<i>` and its tail `t<i>`: the
figure is a node that the arc runs through, so that it cannot be taken for a neighbour's.
"""

import html
import math
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from fedpm.maps import look
from fedpm.maps.direction import upward_arcs
from fedpm.maps.process_map import END, START, Arc, ProcessMap
from fedpm.wording import printable

SHOWN_ARCS = "<!--arcs-->"
"""The place in the caption for how many arcs are drawn."""
_RARE_END = 0.2


class NodeStatement(NamedTuple):
    dot: str
    rank: int
    """Of its activity. 0 for a node that is none."""
    stays: bool
    """Whether it is drawn even with no arc: the start, and each activity's busiest place."""


class ArcStatement(NamedTuple):
    dot: str
    ends: tuple[int, ...]
    """The nodes that it needs."""
    ghost: str
    """Where the arc is hidden, this keeps its target below its source."""


@dataclass(frozen=True)
class Statements:
    head: str
    nodes: list[NodeStatement]
    arcs: list[ArcStatement]


def statements_of(process_map: ProcessMap, most_arcs: int | None = None) -> Statements:
    caption = f"graph [label=<{label(process_map.caption, 90)}{SHOWN_ARCS}>]"
    arcs = islice(_arcs(process_map), most_arcs)
    return Statements(f"{look.GRAPH}\n{caption}", [*_nodes(process_map)], [*arcs])


def shortcuts(arcs: int) -> list[str]:
    return [statement for above, statement in look.SHORTCUTS if arcs > above]


@lru_cache(maxsize=4096)
def label(text: str, width: int = 20) -> str:
    """As the content of an HTML-like label, on a few short lines."""
    lines = textwrap.wrap(printable(text), width, max_lines=4, placeholder="…") or [" "]
    # Graphviz reads backslashes even here.
    return "<br/>".join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)


def _nodes(process_map: ProcessMap) -> Iterator[NodeStatement]:
    nodes, ranks = process_map.nodes, {name: n for n, name in enumerate(process_map.activities)}
    by_frequency = sorted(range(len(nodes)), key=lambda number: nodes[number].frequency)
    busiest = {nodes[number].activity: number for number in by_frequency} | {"": START}
    shades = _shades(process_map, [node.shade for node in nodes])
    for number, (node, shade) in enumerate(zip(nodes, shades, strict=True)):
        name = label(node.activity or node.kind.title())
        figure = node.text and f'<br/><font point-size="13">{label(node.text)}</font>'
        named = f"n{number} [id=n{number}, label=<{name}{figure}>,"
        dot = {
            "start": f"{named} {look.GREEN}, penwidth=2] {{rank=source n{number}}}",
            "end": f"{named} {look.DARK_RED}, penwidth=2] {{rank=sink n{number}}}",
            "junction": f"n{number} [id=n{number}, {look.JUNCTION}]",
            "activity": f'{named} width=1, fillcolor="{shade.fill}", fontcolor="{shade.ink}"]',
        }[node.kind]
        yield NodeStatement(dot, ranks.get(node.activity, 0), busiest[node.activity] == number)


def _arcs(process_map: ProcessMap) -> Iterator[ArcStatement]:
    arcs, upward = process_map.arcs, upward_arcs(process_map)
    main_start = max((arc.frequency for arc in arcs if arc.source == START), default=0)
    main_end = max((arc.frequency for arc in arcs if arc.target == END), default=0)
    weights = _levels(arc.frequency for arc in arcs)
    shades = _shades(process_map, [arc.shade for arc in arcs])
    for number, (arc, weight, shade) in enumerate(zip(arcs, weights, shades, strict=True)):
        colour = f'"{look.UNSEEN}", style=dashed' if arc.is_unseen else f'"{shade.line}"'
        line = f"color={colour}, {look.WEIGHTS[weight]}"
        # A rare start or end gets a small mark of its own, and no long arc across the map.
        if arc.target == END and arc.frequency < _RARE_END * main_end:
            stub = _stub(number, f"End {arc.text}", look.DARK_RED)
            yield ArcStatement(
                f"{stub} n{arc.source} -> f{number} [id=a{number}, {line}]", arc[:1], ""
            )
        elif arc.source == START and arc.frequency < _RARE_END * main_start:
            stub = _stub(number, f"Start {arc.text}", look.GREEN)
            yield ArcStatement(
                f"{stub} f{number} -> n{arc.target} [id=a{number}, {line}]", arc[1:2], ""
            )
        else:
            is_down = number not in upward and arc.source != arc.target
            ghost = f"n{arc.source} -> n{arc.target} [style=invis, minlen=2]" * is_down
            yield ArcStatement(_line(number, arc, line, number in upward), arc[:2], ghost)


def _stub(number: int, text: str, colours: str) -> str:
    return f"f{number} [id=f{number}, label=<{label(text)}>, {look.STUB}, {colours}]"


def _line(number: int, arc: Arc, line: str, is_upward: bool) -> str:
    def edge(start: str, end: str, attributes: str) -> str:
        if is_upward:
            return f"{end} -> {start} [dir=back, {attributes}, {line}]"
        return f"{start} -> {end} [{attributes}, {line}]"

    source, target, figure = f"n{arc.source}", f"n{arc.target}", f"f{number}"
    if not arc.text:
        return edge(source, target, f"id=a{number}, minlen=2")
    if source == target:
        return edge(source, target, f"id=a{number}, label=<&nbsp;&nbsp;{label(arc.text)}>")
    return " ".join(
        (
            f"{figure} [id={figure}, label=<{label(arc.text)}>, {look.FIGURE}]",
            edge(source, figure, f"id=t{number}, dir=none"),
            edge(figure, target, f"id=a{number}"),
        )
    )


def _shades(process_map: ProcessMap, values: list[float]) -> list[look.Shade]:
    return [
        look.PALETTES["blue" if value < 0 else process_map.palette][level]
        for value, level in zip(values, _levels(values), strict=True)
    ]


def _levels(values: Iterable[float]) -> list[int]:
    """The square root keeps rare paths apart where one path dwarfs them."""
    sizes, levels = [abs(value) for value in values], len(look.WEIGHTS)
    most = max(sizes, default=0) or 1
    return [min(int(levels * math.sqrt(size / most)), levels - 1) for size in sizes]
