"""A process as analysts read it: activities are the nodes, and an arc says what follows what."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

START, END = 0, 1

View = Literal["frequency", "time"]
Facts = tuple[tuple[str, str], ...]
"""What the report says of a node or an arc that is pointed at, as rows of a table."""


class Node(NamedTuple):
    kind: Literal["start", "end", "activity", "junction"]
    activity: str
    frequency: float
    text: str = ""
    shade: float = 0
    """The largest on the map is the darkest. One below zero is blue, whatever the palette."""
    facts: Facts = ()


class Arc(NamedTuple):
    source: int
    target: int
    frequency: float
    """It sets the arc's width and its pull on the layout."""
    text: str = ""
    shade: float = 0
    facts: Facts = ()
    is_unseen: bool = False


@dataclass(frozen=True)
class ProcessMap:
    nodes: list[Node]
    """The start and the end come first."""
    arcs: list[Arc]
    """The most important first, like the activities."""
    activities: list[str]
    palette: Literal["blue", "red", "violet"] = "blue"
    caption: str = ""
    """Says whether the figures are measured or expected."""


def heavy_first(arcs: list[Arc]) -> list[Arc]:
    return sorted(arcs, key=lambda arc: -arc.frequency)
