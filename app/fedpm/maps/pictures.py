"""A map as SVG and as PNG."""

import html
import re

from fedpm.maps.dot import View, to_dot
from fedpm.maps.layout import EXPORT_SECONDS, lay_out
from fedpm.maps.process_map import ProcessMap
from fedpm.maps.wording import printable

_SCAFFOLDING = re.compile(r"<!--.*?-->\n|<title>(?:n(\d+)|[^<]*)</title>\n", re.DOTALL)


def to_svg(
    process_map: ProcessMap, view: View = "frequency", seconds: float = EXPORT_SECONDS
) -> str:
    """An `<svg>` element. Node i has the id `n<i>`, and arc i has `a<i>`."""

    def tooltip(found: re.Match[str]) -> str:
        name = process_map.nodes[int(found[1])].activity if found[1] else ""
        return f"<title>{html.escape(printable(name))}</title>\n" if name else ""

    drawing = lay_out(to_dot(process_map, view), "svg", seconds).decode()
    return _SCAFFOLDING.sub(tooltip, drawing[drawing.index("<svg") :])


def to_png(process_map: ProcessMap, view: View = "frequency") -> bytes:
    """At twice the screen's resolution, and at most 8,640 pixels a side."""
    sharp = to_dot(process_map, view).replace("{", "{\ngraph [dpi=144, size=60]", 1)
    return lay_out(sharp, "png")
