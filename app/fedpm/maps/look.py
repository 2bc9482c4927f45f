"""How a map looks, in Graphviz's terms."""

from typing import NamedTuple

GRAPH = """graph [ranksep=0.17, nodesep=0.16, pad=0.12, bgcolor=white, outputorder=edgesfirst]
graph [fontname=Arial, fontsize=13, fontcolor="#475569", labelloc=t]
node [fontname=Arial, fontsize=14, shape=box, style="filled,rounded", color="#54708c", width=0]
node [height=0.3, margin="0.1,0.045"]
edge [fontname=Arial, fontsize=13, fontcolor="#1e293b"]"""

SHORTCUTS = (
    (150, "graph [nslimit=2, nslimit1=5, mclimit=0.3]"),
    (450, "graph [splines=line, nslimit=0.2, mclimit=0.1]"),
)
"""Above so many arcs, these keep a layout quick. Routing curves is the slow part."""

GREEN = 'color="#15803d", fontcolor="#14532d", fillcolor="#ecfdf3"'
DARK_RED = 'color="#7f1d1d", fontcolor="#7f1d1d", fillcolor=white'
JUNCTION = (
    'label="", shape=diamond, style=filled, fixedsize=true, width=0.26, height=0.26, '
    'color="#475569", fillcolor=white, penwidth=1.5'
)
FIGURE = 'fontsize=13, height=0, margin="0.03,0.01", penwidth=0, fillcolor=white'
STUB = 'fontsize=13, height=0, margin="0.06,0.02"'
UNSEEN = "#c2410c"

WEIGHTS = tuple(
    f"penwidth={width}, arrowsize={arrow}, weight={pull}"
    for width, arrow, pull in zip(
        (0.9, 1.2, 1.7, 2.3, 3, 3.8, 4.6, 5.4),
        (0.6, 0.62, 0.62, 0.62, 0.6, 0.56, 0.52, 0.48),
        (1, 2, 4, 8, 16, 28, 44, 64),
        strict=True,
    )
)


class Shade(NamedTuple):
    line: str
    fill: str
    ink: str


def _palette(lines: str, fills: str) -> list[Shade]:
    inks = ["#0f172a"] * 6 + ["#ffffff"] * 2
    return [Shade(*shade) for shade in zip(lines.split(), fills.split(), inks, strict=True)]


PALETTES = {
    "blue": _palette(
        "#8ea3ba #7f9ab8 #6a8fb8 #5583b5 #4176ae #2f67a3 #205895 #144a85",
        "#f6f9fd #eaf2fb #d9e8f7 #c0d9f1 #a0c6e8 #7bb0de #2e74b8 #17559b",
    ),
    "red": _palette(
        "#b3aba9 #c7a49b #dc9985 #e8836a #e8664d #d94432 #bd2420 #951114",
        "#fbfaf9 #fdf1ec #fde2d6 #fccab5 #fbaa8e #f8886a #cf3327 #a31519",
    ),
    "violet": _palette(
        "#a79fbd #9d92bb #9181b9 #8470b5 #765eae #684ca3 #593b95 #4a2b85",
        "#faf8fd #f3effb #e9e2f7 #dbd0f1 #c9b9e8 #b39ede #7552b8 #5a369b",
    ),
}
