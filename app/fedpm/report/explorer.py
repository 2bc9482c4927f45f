"""The maps of a report. Only the first is laid out here, and the page lays out what it is asked
for."""

import base64
import gzip
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from fedpm.maps.cuts import readable_cut
from fedpm.maps.dot import SHOWN_ARCS, statements_of
from fedpm.maps.layout import LayoutError
from fedpm.maps.look import SHORTCUTS
from fedpm.maps.of_figures import observed_map
from fedpm.maps.pictures import to_svg
from fedpm.maps.process_map import ProcessMap
from fedpm.report.page import ASSETS
from fedpm.wording import printable
from fedpm_shared.measuring.figures import Figures, Variant

MAP_FILE = "map.svg"
LAYOUT_SECONDS = 10
MOST_ARCS = 16_000
"""Of all maps in the page together. It keeps the file small enough to mail."""
SHOWN_VARIANTS = 10
SCRIPTS = ("packed", "cuts", "layout", "viewport", "details", "explorer", "controls")


@dataclass(frozen=True)
class Shown:
    """A map, and the choices in the page that lead to it."""

    process_map: ProcessMap
    view: Literal["difference", "frequency", "time", "model"]
    group: str = "All sites"
    variants: Sequence[Variant] = ()
    scores: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Explorer:
    groups: list[str]
    views: list[str]
    svg: str
    """Empty if the first map could not be drawn in time. A job keeps its result even then."""
    data: dict[str, object]

    def files(self) -> dict[str, bytes]:
        return {MAP_FILE: self.svg.encode()} if self.svg else {}


def observed_views(figures: Figures, group: str = Shown.group) -> list[Shown]:
    views: list[Literal["frequency", "time"]] = ["frequency", "time"]
    return [
        Shown(observed_map(figures, view), view, group, figures.variants[:SHOWN_VARIANTS])
        for view in views[: 1 + figures.has_waits]
    ]


def explorer_of(maps: Sequence[Shown]) -> Explorer:
    """The page opens on the first."""
    with ThreadPoolExecutor(1) as beside:
        drawing = beside.submit(_drawing, maps[0].process_map)
        most = _most_arcs([len(one.process_map.arcs) for one in maps])
        packed = json.dumps([_packed(one, most) for one in maps], separators=(",", ":"))
        data: dict[str, object] = {
            "maps": base64.b64encode(gzip.compress(packed.encode(), 4, mtime=0)).decode(),
            "graphviz": base64.b64encode(
                (ASSETS / "vendor/viz-global.js.gz").read_bytes()
            ).decode(),
            "shortcuts": SHORTCUTS,
            "shown_arcs": SHOWN_ARCS,
        }
    groups, views = dict.fromkeys(one.group for one in maps), dict.fromkeys(m.view for m in maps)
    return Explorer([*groups], [*views], drawing.result(), data)


def _drawing(process_map: ProcessMap) -> str:
    try:
        return to_svg(process_map, readable_cut(process_map), LAYOUT_SECONDS)
    except LayoutError:
        return ""


def _most_arcs(sizes: list[int]) -> int:
    """For one map. The largest maps give up their rarest arcs until all fit."""
    most = max(sizes)
    while sum(min(size, most) for size in sizes) > MOST_ARCS:
        most = most * 9 // 10
    return most


def _packed(shown: Shown, most_arcs: int) -> dict[str, object]:
    drawn, statements = shown.process_map, statements_of(shown.process_map, most_arcs)
    names = [node.activity or f"({node.kind})" for node in drawn.nodes]
    arcs = drawn.arcs[:most_arcs]
    numbers = {(names[arc.source], names[arc.target]): number for number, arc in enumerate(arcs)}
    paths = (pairwise(["(start)", *variant.activities, "(end)"]) for variant in shown.variants)
    return {
        "view": shown.view,
        "group": printable(shown.group),
        "scores": shown.scores,
        "opening": readable_cut(drawn)._asdict(),
        "all_arcs": len(drawn.arcs),
        "head": statements.head,
        "nodes": [
            {"name": printable(name), "kind": node.kind, "facts": node.facts, **dot._asdict()}
            for name, node, dot in zip(names, drawn.nodes, statements.nodes, strict=True)
        ],
        "arcs": [
            {"source": arc.source, "target": arc.target, "facts": arc.facts, **dot._asdict()}
            for arc, dot in zip(arcs, statements.arcs, strict=True)
        ],
        "paths": [[numbers[step] for step in path if step in numbers] for path in paths],
    }
