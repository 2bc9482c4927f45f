"""A model as a BPMN 2.0 diagram of tasks and exclusive gateways, with the model's language."""

import json
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from fedpm.exports.xml_text import serialize
from fedpm.maps.dot import shortcuts
from fedpm.maps.layout import lay_out
from fedpm.maps.process_map import END, Node, map_of
from fedpm_shared.discovery.automata.dffa import Dffa

_DEFINITIONS = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "xmlns:dc": "http://www.omg.org/spec/DD/20100524/DC",
    "xmlns:di": "http://www.omg.org/spec/DD/20100524/DI",
    "id": "definitions",
    "targetNamespace": "urn:fedpm",
}
# For each kind of node: its tag, its outline in Graphviz, its width and its height.
_SHAPES = {
    "start": ("startEvent", "circle", 36, 36),
    "end": ("endEvent", "circle", 36, 36),
    "activity": ("task", "box", 110, 70),
    "junction": ("exclusiveGateway", "diamond", 44, 44),
}

Flow = tuple[int, int]


def to_bpmn(dffa: Dffa) -> bytes:
    nodes, flows = _with_gateways(dffa)
    root = Element("definitions", _DEFINITIONS)
    process = SubElement(root, "process", id="process", isExecutable="false")
    elements = [
        SubElement(process, _SHAPES[node.kind][0], id=f"n{number}", name=node.activity)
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


def _with_gateways(dffa: Dffa) -> tuple[list[Node], list[Flow]]:
    """Only a gateway may choose: two flows out of a task would mean that both are taken."""
    process_map = map_of(dffa, spare_arcs=-1)
    nodes = list(process_map.nodes)
    flows = [(arc.source, arc.target) for arc in process_map.arcs]
    # Each ending gets an event of its own, which saves long flows across the diagram.
    for number in [number for number, flow in enumerate(flows) if flow[1] == END][1:]:
        flows[number] = flows[number][0], len(nodes)
        nodes.append(nodes[END])
    leaving, entering = Counter(flow[0] for flow in flows), Counter(flow[1] for flow in flows)
    splits: dict[int, int] = {}
    joins: dict[int, int] = {}
    for gateways, degrees in ((splits, leaving), (joins, entering)):
        for number, degree in degrees.items():
            if degree > 1 and nodes[number].kind != "junction":
                gateways[number] = len(nodes)
                nodes.append(Node("junction", "", nodes[number].frequency))
    return nodes, [
        *((splits.get(source, source), joins.get(target, target)) for source, target in flows),
        *splits.items(),
        *((gateway, number) for number, gateway in joins.items()),
    ]


def _diagram(nodes: list[Node], flows: list[Flow]) -> Element:
    """The positions, without which modelling tools show an empty page."""
    drawing = _lay_out(nodes, flows)
    top = float(drawing["bb"].split(",")[3])

    def point(text: str) -> tuple[int, int]:
        x, y = text.split(",")
        return round(float(x)), round(top - float(y))

    diagram = Element("bpmndi:BPMNDiagram", id="diagram")
    plane = SubElement(diagram, "bpmndi:BPMNPlane", id="plane", bpmnElement="process")
    for node, placed in zip(nodes, drawing["objects"], strict=True):
        (x, y), (width, height) = point(placed["pos"]), _SHAPES[node.kind][2:]
        name = placed["name"]
        shape = SubElement(plane, "bpmndi:BPMNShape", id=f"{name}-shape", bpmnElement=name)
        if node.kind == "junction":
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


def _lay_out(nodes: list[Node], flows: list[Flow]) -> Any:
    lines = [
        "digraph {",
        "graph [rankdir=LR, splines=polyline, nodesep=0.5]",
        *shortcuts(len(flows)),
        'node [fixedsize=true, label=""] edge [dir=none]',
    ]
    for number, node in enumerate(nodes):
        _, outline, width, height = _SHAPES[node.kind]
        lines.append(f"n{number} [shape={outline}, width={width / 72}, height={height / 72}]")
    lines += [f"n{flow[0]} -> n{flow[1]} [id=f{number}]" for number, flow in enumerate(flows)]
    return json.loads(lay_out("\n".join([*lines, "}"]), "json0"))
