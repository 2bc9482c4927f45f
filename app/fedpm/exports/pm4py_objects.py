"""pm4py's own objects."""

import tempfile
from pathlib import Path
from typing import Any, Literal

from fedpm.exports.bpmn import Diagram, Shape
from fedpm.exports.dfg import DirectlyFollows
from fedpm_shared.pm4py_extra import import_pm4py

_SHAPES = {
    "StartEvent": "startEvent",
    "EndEvent": "endEvent",
    "Task": "task",
    "ExclusiveGateway": "exclusiveGateway",
    "ParallelGateway": "parallelGateway",
}


def opened_by_pm4py(document: bytes, kind: Literal["pnml", "bpmn"]) -> Any:
    pm4py = import_pm4py("This")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"model.{kind}")
        path.write_bytes(document)
        return {"pnml": pm4py.read_pnml, "bpmn": pm4py.read_bpmn}[kind](str(path))


def mined_diagram(graph: DirectlyFollows, name: str) -> Diagram:
    """By the inductive miner, which finds the branches that run in parallel."""
    pm4py = import_pm4py("A diagram of the observed steps")
    mined = pm4py.discover_bpmn_inductive(pm4py.objects.dfg.obj.DFG(*graph))
    numbers = {node: number for number, node in enumerate(mined.get_nodes())}
    tags = [
        next(tag for kind, tag in _SHAPES.items() if isinstance(node, getattr(mined, kind)))
        for node in numbers
    ]
    shapes = [
        Shape(tag, node.get_name() * (tag == "task"))
        for tag, node in zip(tags, numbers, strict=True)
    ]
    flows = [(numbers[flow.get_source()], numbers[flow.get_target()]) for flow in mined.get_flows()]
    return Diagram(name, shapes, flows)
