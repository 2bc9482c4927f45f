"""A map as SVG, PNG or DOT."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from fedpm.maps.cuts import WHOLE, Cut, to_dot
from fedpm.maps.layout import EXPORT_SECONDS, lay_out
from fedpm.maps.process_map import ProcessMap
from fedpm.wording import printable


def picture_writers(process_map: ProcessMap, cut: Cut = WHOLE) -> dict[str, Callable[[], bytes]]:
    """By the extension of the file."""
    return {
        ".svg": lambda: to_svg(process_map, cut).encode(),
        ".png": lambda: to_png(process_map, cut),
        ".dot": lambda: to_dot(process_map, cut).encode(),
    }


def to_svg(process_map: ProcessMap, cut: Cut = WHOLE, seconds: float = EXPORT_SECONDS) -> str:
    svg = fromstring(lay_out(to_dot(process_map, cut), "svg", seconds))
    for element in svg.iter():
        namespace, _, element.tag = element.tag[1:].partition("}")
    svg.set("xmlns", namespace)
    names = {f"n{number}": node.activity for number, node in enumerate(process_map.nodes)}
    for group in svg.iter("g"):
        group[:] = [part for part in group if part.tag != "title"]
        if name := names.get(group.get("id", "")):
            _centre_text(group)
            SubElement(group, "title").text = printable(name)
    return tostring(svg, encoding="unicode")


def to_png(process_map: ProcessMap, cut: Cut = WHOLE) -> bytes:
    """At twice the screen's resolution, and at most 8,640 pixels a side."""
    return lay_out(to_dot(process_map, cut).replace("{", "{\ngraph [dpi=144, size=60]", 1), "png")


def _centre_text(box: Element) -> None:
    """Graphviz places text by the fonts of this machine, which the reader's may not have."""
    outline = box.findall("path")[0].attrib["d"]
    xs = [float(x) for x in re.findall(r"([-\d.]+),", outline)]
    for text in box.iter("text"):
        text.attrib |= {"text-anchor": "middle", "x": f"{(min(xs) + max(xs)) / 2:.1f}"}
