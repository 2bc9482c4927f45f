"""Line charts, described for scripts/charts.js to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Role = Literal["main", "other", "third", "faint", "band", "marker"]
"""It decides a series' colour, marker and dashes. The points of a band go round its outline."""


@dataclass(frozen=True)
class Axis:
    title: str
    format: Literal["number", "percent"] = "number"
    scale: Literal["linear", "logarithmic", "category"] = "linear"
    whole: bool = False
    """Whether ticks fall on whole numbers only."""
    from_zero: bool = False
    labels: Sequence[str] | None = None
    """The categories in order, where no one series has them all."""


@dataclass(frozen=True)
class Series:
    name: str
    role: Role
    points: Sequence[tuple[float | str, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
