"""A map in Graphviz's DOT language.

How a map looks is set in look.json, which the report's script reads too.
"""

import html
import json
import math
import textwrap
from importlib.resources import files
from string import Template
from typing import Any, Literal

from fedpm.maps.direction import upward_arcs
from fedpm.maps.process_map import END, ProcessMap
from fedpm.wording import count, duration, printable

View = Literal["frequency", "time"]

LOOK: dict[str, Any] = json.loads((files(__package__) / "look.json").read_bytes())


def to_dot(process_map: ProcessMap, view: View = "frequency") -> str:
    """An arc's width always shows its frequency. Colours and figures follow the view."""
    lines = ["digraph map {", LOOK["graph"], *shortcuts(len(process_map.arcs))]
    if process_map.caption:
        lines.append(f'graph [fontname=Arial, fontsize=11, label="{process_map.caption}"]')
    return "\n".join([*lines, *_nodes(process_map, view), *_arcs(process_map, view), "}\n"])


def shortcuts(arcs: int) -> list[str]:
    """Statements that keep the layout of a large graph quick. Routing curves is the slow part."""
    return [cut["graph"] for cut in LOOK["shortcuts"] if arcs > cut["above_arcs"]]


def label(name: str) -> str:
    """An activity's name as the text of an HTML-like label, on a few short lines."""
    lines = textwrap.wrap(printable(name), 24, max_lines=4, placeholder="…") or [" "]
    # Graphviz reads backslashes even here.
    return "<br/>".join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)


def _nodes(process_map: ProcessMap, view: View) -> list[str]:
    most = max((node.frequency for node in process_map.nodes[2:] if node.activity), default=0)
    return [
        Template(LOOK[node.kind]).substitute(
            LOOK[view][_step(node.frequency, most) if view == "frequency" else 0],
            id=number,
            name=label(node.activity),
            text=html.escape(count(node.frequency)),
        )
        for number, node in enumerate(process_map.nodes)
    ]


def _arcs(process_map: ProcessMap, view: View) -> list[str]:
    most = max((arc.frequency for arc in process_map.arcs), default=0)
    longest = max((arc.wait or 0 for arc in process_map.arcs), default=0)
    labelled = len(process_map.arcs) <= LOOK["labelled_arcs"]
    main_ending = max(arc.frequency for arc in process_map.arcs if arc.target == END)
    upward = upward_arcs(process_map.arcs)
    statements = []
    for number, arc in enumerate(process_map.arcs):
        weight = _step(arc.frequency, most)
        shade, text = weight, count(arc.frequency)
        if view == "time":
            shade = _step(arc.wait or 0, longest)
            text = " " if arc.wait is None else duration(arc.wait)
        ends = [f"n{arc.source}", f"n{arc.target}"]
        # A rare ending gets a small mark of its own, and no long arc across the map.
        if arc.target == END and arc.frequency < LOOK["stop"]["below"] * main_ending:
            ends[1] = f"e{number}"
            statements.append(Template(LOOK["stop"]["node"]).substitute(id=number))
        # An arc into a junction would only repeat the figure of its source.
        into_junction = process_map.nodes[arc.target].kind == "junction"
        caption = Template(LOOK["arc_label"]).substitute(text=html.escape(text))
        statements.append(
            Template(LOOK["arc"]).substitute(
                LOOK["weights"][weight] | LOOK[view][shade],
                id=number,
                ends=" -> ".join(ends[::-1] if arc in upward else ends),
                dir="back" if arc in upward else "forward",
                style="solid",
                label=caption if labelled and not into_junction else "",
            )
        )
    return statements


def _step(value: float, most: float) -> int:
    """The square root keeps rare paths apart where one path dwarfs them."""
    steps = len(LOOK["weights"])
    return min(int(steps * math.sqrt(value / most)), steps - 1) if most else 0
