"""BPMN 2.0 diagrams. A model's has tasks and exclusive gateways, and the model's language."""

import json
from collections import Counter
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

from fedpm.exports.xml_text import serialize
from fedpm.maps.dot import shortcuts
from fedpm.maps.layout import lay_out
from fedpm.maps.of_model import paths_of
from fedpm.maps.process_map import END
from fedpm_shared.discovery.automata.dffa import Dffa

_DEFINITIONS = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "xmlns:dc": "http://www.omg.org/spec/DD/20100524/DC",
    "xmlns:di": "http://www.omg.org/spec/DD/20100524/DI",
    "id": "definitions",
    "targetNamespace": "urn:fedpm",
}
# For each tag: its outline in Graphviz, its width and its height.
_OUTLINES = {
    "startEvent": ("circle", 36, 36),
    "endEvent": ("circle", 36, 36),
    "task": ("box", 110, 70),
    "exclusiveGateway": ("diamond", 44, 44),
    "parallelGateway": ("diamond", 44, 44),
}

Flow = tuple[int, int]


class Shape(NamedTuple):
    tag: str
    name: str = ""


class Diagram(NamedTuple):
    name: str
    shapes: list[Shape]
    flows: list[Flow]


_CHOICE = Shape("exclusiveGateway")


def to_bpmn(diagram: Diagram) -> bytes:
    nodes, flows = _with_gateways(diagram)
    root = Element("definitions", _DEFINITIONS)
    process = SubElement(root, "process", id="process", name=diagram.name, isExecutable="false")
    names = {"startEvent": "Start", "endEvent": "End"}
    elements = [
        SubElement(process, node.tag, id=f"n{number}", name=names.get(node.tag, node.name))
        for number, node in enumerate(nodes)
    ]
    for number, (source, target) in enumerate(flows):
        ends = {"sourceRef": f"n{source}", "targetRef": f"n{target}"}
        SubElement(process, "sequenceFlow", ends, id=f"f{number}")
        SubElement(elements[target], "incoming").text = f"f{number}"
    for number, (source, _) in enumerate(flows):
        SubElement(elements[source], "outgoing").text = f"f{number}"
    root.append(_diagram(nodes, flows))
    return serialize(root)


def diagram_of(dffa: Dffa) -> Diagram:
    paths = paths_of(dffa, spare_arcs=-1)
    tags = {"start": "startEvent", "end": "endEvent", "activity": "task", "junction": _CHOICE.tag}
    shapes = [Shape(tags[node.kind], node.activity) for node in paths.nodes]
    flows = [(arc.source, arc.target) for arc in paths.arcs]
    # Each ending gets an event of its own, which saves long flows across the diagram.
    for number in [number for number, flow in enumerate(flows) if flow[1] == END][1:]:
        flows[number] = flows[number][0], len(shapes)
        shapes.append(shapes[END])
    return Diagram("A model: the paths that it allows", shapes, flows)


def _with_gateways(diagram: Diagram) -> tuple[list[Shape], list[Flow]]:
    """Only a gateway may choose, since two flows out of a task would mean that both are taken.
    And a gateway either joins or forks."""
    nodes, flows = list(diagram.shapes), diagram.flows
    leaving, entering = Counter(flow[0] for flow in flows), Counter(flow[1] for flow in flows)
    splits: dict[int, int] = {}
    joins: dict[int, int] = {}
    for number, node in enumerate(diagram.shapes):
        is_gateway = node.tag.endswith("Gateway")
        if leaving[number] > 1 and (entering[number] > 1 or not is_gateway):
            splits[number] = len(nodes)
            nodes.append(node if is_gateway else _CHOICE)
        if entering[number] > 1 and not is_gateway:
            joins[number] = len(nodes)
            nodes.append(_CHOICE)
    return nodes, [
        *((splits.get(source, source), joins.get(target, target)) for source, target in flows),
        *splits.items(),
        *((gateway, number) for number, gateway in joins.items()),
    ]


def _diagram(nodes: list[Shape], flows: list[Flow]) -> Element:
    """The positions, without which modelling tools show an empty page."""
    drawing = _lay_out(nodes, flows)
    top = float(drawing["bb"].split(",")[3])

    def point(text: str) -> tuple[int, int]:
        x, y = text.split(",")
        return round(float(x)), round(top - float(y))

    diagram = Element("bpmndi:BPMNDiagram", id="diagram")
    plane = SubElement(diagram, "bpmndi:BPMNPlane", id="plane", bpmnElement="process")
    for node, placed in zip(nodes, drawing["objects"], strict=True):
        (x, y), (width, height) = point(placed["pos"]), _OUTLINES[node.tag][1:]
        name = placed["name"]
        shape = SubElement(plane, "bpmndi:BPMNShape", id=f"{name}-shape", bpmnElement=name)
        if node.tag == _CHOICE.tag:
            shape.set("isMarkerVisible", "true")
        bounds = {"x": x - width // 2, "y": y - height // 2, "width": width, "height": height}
        SubElement(shape, "dc:Bounds", {key: str(value) for key, value in bounds.items()})
    for routed in drawing["edges"]:
        name = routed["id"]
        edge = SubElement(plane, "bpmndi:BPMNEdge", id=f"{name}-edge", bpmnElement=name)
        # Every third point of a spline lies on it.
        for x, y in map(point, routed["pos"].split()[::3]):
            SubElement(edge, "di:waypoint", x=str(x), y=str(y))
    return diagram


def _lay_out(nodes: list[Shape], flows: list[Flow]) -> Any:
    lines = [
        "digraph {",
        "graph [rankdir=LR, splines=polyline, nodesep=0.5]",
        *shortcuts(len(flows)),
        'node [fixedsize=true, label=""] edge [dir=none]',
    ]
    for number, node in enumerate(nodes):
        outline, width, height = _OUTLINES[node.tag]
        lines.append(f"n{number} [shape={outline}, width={width / 72}, height={height / 72}]")
    lines += [f"n{flow[0]} -> n{flow[1]} [id=f{number}]" for number, flow in enumerate(flows)]
    return json.loads(lay_out("\n".join([*lines, "}"]), "json0"))
