"""The maps of measured figures: one node for each activity, and one arc for each step."""

from collections.abc import Iterator, Sequence

from fedpm.maps.process_map import END, START, Arc, Facts, Node, ProcessMap, View, heavy_first
from fedpm.wording import count, duration, percent
from fedpm_shared.measuring.figures import Activity, Figures, Step
from fedpm_shared.measuring.result import Finding

_LEADING_FINDINGS = 6


def observed_map(figures: Figures, view: View = "frequency") -> ProcessMap:
    is_timed, finished = view == "time", max(figures.cases - figures.open_cases, 0)
    nodes = [
        Node("start", "", figures.cases, count(figures.cases), facts=_counts(Cases=figures.cases)),
        Node("end", "", finished, count(finished), facts=(("Finished cases", count(finished)),)),
        *(
            Node("activity", one.name, n, count(n), 0 if is_timed else n, _activity_facts(one))
            for one in figures.activities
            for n in [one.events]
        ),
    ]
    arcs = []
    for source, target, times, step in _arcs(figures, _numbers(nodes)):
        text, shade = count(times), float(times)
        if is_timed:
            wait = step and step.wait_seconds
            text, shade = (duration(wait.median), wait.median) if wait else ("", 0)
        facts = _step_facts(step) if step else _counts(Cases=times)
        arcs.append(Arc(source, target, times, text, shade, facts))
    return ProcessMap(
        nodes,
        heavy_first(arcs),
        [one.name for one in figures.activities],
        "red" if is_timed else "blue",
        f"Measured on cases: {'median waits' if is_timed else 'counts'}.",
    )


def difference_map(own: Figures, others: Figures, findings: Sequence[Finding]) -> ProcessMap:
    """The steps of both sides. Those that take more or less of a case's time come first."""
    sides = {"Here": own, "The others": others}
    times = {tuple(one.names): one for one in findings if one.subject == "time"}
    shares = {one.names[0]: one for one in findings if one.subject == "activity"}
    leading = [name for names in list(times)[:_LEADING_FINDINGS] for name in names]
    listed = [one.name for side in sides.values() for one in side.activities]
    known = set(listed)
    names = [name for name in dict.fromkeys([*leading, *listed]) if name in known]
    cases = [{one.name: one.cases / s.cases for one in s.activities} for s in sides.values()]
    nodes = [Node("start", "", 1), Node("end", "", 1)]
    for name in names:
        ours, theirs = (percent(min(side.get(name, 0), 1)) for side in cases)
        facts = ("Cases here", ours), ("Cases of the others", theirs)
        text = f"{ours} against {theirs}" if name in shares else ""
        nodes.append(Node("activity", name, cases[0].get(name, 0), text, facts=facts))
    arcs: dict[tuple[int, int], Arc] = {}
    for title, side in sides.items():
        for source, target, taken, step in _arcs(side, _numbers(nodes)):
            arc = arcs.get((source, target), Arc(source, target, 0))
            fact = f"{percent(min((step.cases if step else taken) / side.cases, 1))} of cases"
            if step and step.wait_seconds:
                fact += f", median wait {duration(step.wait_seconds.median)}"
            arcs[source, target] = arc._replace(
                frequency=arc.frequency + taken / side.cases, facts=(*arc.facts, (title, fact))
            )
    painted = [
        _with_gap(arc, times.get((nodes[arc.source].activity, nodes[arc.target].activity)))
        for arc in heavy_first(list(arcs.values()))
    ]
    return ProcessMap(
        nodes,
        sorted(painted, key=lambda arc: -abs(arc.shade)),
        names,
        "red",
        "Measured on cases: the time that a step adds to a case, less the same for the others.",
    )


def _with_gap(arc: Arc, found: Finding | None) -> Arc:
    if found is None:
        return arc
    gap = found.own - found.others
    fact = "Time for each case", f"{duration(found.own)} against {duration(found.others)}"
    text = f"{'+' if gap > 0 else '\N{MINUS SIGN}'}{duration(abs(gap))}"
    return arc._replace(text=text, shade=gap, facts=(*arc.facts, fact))


def _numbers(nodes: list[Node]) -> dict[str, int]:
    return {node.activity: number for number, node in enumerate(nodes) if node.activity}


def _arcs(figures: Figures, numbers: dict[str, int]) -> Iterator[tuple[int, int, int, Step | None]]:
    for step in figures.steps:
        if step.source in numbers and step.target in numbers:
            yield numbers[step.source], numbers[step.target], step.count, step
    for one in figures.activities:
        if one.starts:
            yield START, numbers[one.name], one.starts, None
        if one.ends:
            yield numbers[one.name], END, one.ends, None


def _counts(**counts: int) -> Facts:
    return tuple((name.replace("_", " "), count(n)) for name, n in counts.items() if n)


def _activity_facts(one: Activity) -> Facts:
    return _counts(
        Events=one.events,
        Cases=one.cases,
        Cases_that_repeat_it=one.reworked,
        Open_cases_that_stand_here=one.waiting,
    )


def _step_facts(step: Step) -> Facts:
    counts = _counts(Times_taken=step.count, Cases=step.cases)
    if (wait := step.wait_seconds) is None:
        return counts
    return (
        *counts,
        ("Median wait", duration(wait.median)),
        ("Eight in ten wait", f"{duration(wait.p10)} to {duration(wait.p90)}"),
        ("Mean wait", duration(wait.mean)),
    )
