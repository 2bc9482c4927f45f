"""pm4py's own objects."""

import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from fedpm.exports.bpmn import Diagram, Shape
from fedpm_shared.measuring.figures import Figures
from fedpm_shared.pm4py_extra import import_pm4py

_NOISE = 0.2
"""The miner may leave out what is this much rarer than its alternatives."""
_MOST_CASES, _WIDE = 10_000, 40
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


def mined_diagram(figures: Figures) -> Diagram:
    """By the inductive miner, which finds the branches that run in parallel."""
    pm4py = import_pm4py("A diagram of the observed steps")
    # Given a graph and no traces, the miner can neither weigh steps nor keep every activity.
    kinds, scale = pm4py.objects.log.obj, min(_MOST_CASES / figures.cases, 1)
    log = kinds.EventLog()
    for trace, cases in _traces(figures):
        events = kinds.Trace([{"concept:name": name} for name in trace])
        for _ in range(max(round(scale * cases), 1)):
            log.append(events)
    is_wide = len(figures.activities) > _WIDE
    mined = pm4py.discover_bpmn_inductive(log, _NOISE, disable_fallthroughs=is_wide)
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
    return Diagram("Mined from the measured steps, without the rare ones", shapes, flows)


def _traces(figures: Figures) -> list[tuple[list[str], int]]:
    """With their cases: the variants that reach an end, and a shortest way through each step as
    often as they leave of it."""
    ends = {one.name: one.ends for one in figures.activities if one.ends}
    traces = [(one.activities, one.cases) for one in figures.variants if one.activities[-1] in ends]
    steps = Counter({(step.source, step.target): step.count for step in figures.steps})
    steps.update({("", one.name): one.starts for one in figures.activities if one.starts})
    steps.update({(name, ""): cases for name, cases in ends.items()})
    ranked = [step for step, _ in steps.most_common()]
    before, after = _shortest_ways(ranked), _shortest_ways([step[::-1] for step in ranked])
    for trace, cases in traces:
        for step in pairwise(["", *trace, ""]):
            steps[step] -= cases
    return traces + [
        (before.get(source, [source]) + after.get(target, [target])[::-1], left)
        for (source, target), left in (+steps).items()
    ]


def _shortest_ways(steps: list[tuple[str, str]]) -> dict[str, list[str]]:
    """From the empty name to each that it leads to."""
    following, ways, reached = defaultdict(list), {"": list[str]()}, [""]
    for source, target in steps:
        following[source].append(target)
    for source in reached:
        for target in following[source]:
            if target not in ways:
                ways[target] = [*ways[source], target]
                reached.append(target)
    return ways
