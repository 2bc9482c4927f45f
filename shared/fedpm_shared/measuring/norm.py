"""A model that people drew, as the automaton that sites receive."""

import warnings
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationInfo,
    model_validator,
)

from fedpm_shared.pm4py_extra import import_pm4py

MAX_STATES, MAX_TRANSITIONS = 10_000, 100_000
_MAX_MARKINGS = 50_000
_MAX_FILE_BYTES = 2**24

Marking = tuple[int, ...]
"""The places that hold a token, in order, each once for every token."""


class Norm(BaseModel):
    """It is deterministic, starts in state 0, and can reach a final state from every other."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(max_length=255)
    activities: tuple[str, ...] = Field(max_length=5_000)
    transitions: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], ...] = Field(
        max_length=MAX_TRANSITIONS
    )
    """Each is a state, an activity and the state that it leads to."""
    finals: tuple[NonNegativeInt, ...]

    @property
    def states(self) -> int:
        return 1 + max((0, *self.finals, *(max(step[::2]) for step in self.transitions)))

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        labels = (label for _, label, _ in self.transitions)
        if self.states > MAX_STATES or max(labels, default=-1) >= len(self.activities):
            raise ValueError("The norm is too large, or is damaged")
        return self


def read_norm(path: Path) -> Norm:
    """From a BPMN or PNML file. Raises ValueError, with the cause and the fix."""
    net, initial, final = _petri_net(path)
    number = {place: index for index, place in enumerate(net.places)}

    def marking(tokens: Any) -> Marking:
        return tuple(sorted(number[place] for place, count in tokens for _ in range(count)))

    firings = [
        (
            " ".join((step.label or "").split()),
            marking((arc.source, arc.weight) for arc in step.in_arcs),
            marking((arc.target, arc.weight) for arc in step.out_arcs),
        )
        for step in net.transitions
    ]
    start, end = marking(initial.items()), marking(final.items())
    graph = _live(_marking_graph(start, firings), end)
    if start not in graph:
        raise ValueError("No case can get from its start to its end. Check its gateways")
    return _determinized(path.name, graph, start, end)


Graph = dict[Marking, list[tuple[str, Marking]]]


def _petri_net(path: Path) -> Any:
    if path.suffix.lower() not in (".bpmn", ".pnml"):
        raise ValueError("Give a .bpmn or .pnml file")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError("The file is over the limit of 16 MB")
    pm4py = import_pm4py(f"Reading {path.name}")
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".pnml":
                return pm4py.read_pnml(str(path), auto_guess_final_marking=True)
            return pm4py.convert_to_petri_net(pm4py.read_bpmn(str(path)))
    except Exception as error:
        raise ValueError(f"It is damaged, or is no such model ({error}). Export it again") from None


def _marking_graph(start: Marking, firings: list[tuple[str, Marking, Marking]]) -> Graph:
    by_place = defaultdict(list)
    for firing in firings:
        by_place[firing[1][:1]].append(firing)
    graph: Graph = {}
    waiting = [start]
    while waiting:
        if (tokens := waiting.pop()) in graph:
            continue
        if len(graph) >= _MAX_MARKINGS or len(tokens) > 100:
            raise _too_large()
        graph[tokens] = []
        for label, taken, given in (
            f for key in {(), *zip(tokens, strict=True)} for f in by_place[key]
        ):
            if all(tokens.count(place) >= taken.count(place) for place in taken):
                left = [*tokens, *given]
                for place in taken:
                    left.remove(place)
                graph[tokens].append((label, tuple(sorted(left))))
                waiting.append(tuple(sorted(left)))
    return graph


def _live(graph: Graph, end: Marking) -> Graph:
    """Without the markings from which the end cannot be reached."""
    sources = defaultdict(list)
    for source, moves in graph.items():
        for _, target in moves:
            sources[target].append(source)
    live = _closure({end} & graph.keys(), sources)
    return {tokens: [move for move in graph[tokens] if move[1] in live] for tokens in live}


def _determinized(name: str, graph: Graph, start: Marking, end: Marking) -> Norm:
    silent = {tokens: [to for label, to in moves if not label] for tokens, moves in graph.items()}
    activities = sorted({label for moves in graph.values() for label, _ in moves} - {""})
    if not activities:
        raise ValueError("It has no named activity")
    states = [_closure({start}, silent)]
    numbers, transitions, work = {states[0]: 0}, list[tuple[int, int, int]](), 0
    for source, markings in enumerate(states):
        reached = defaultdict(set)
        for label, target in (move for tokens in markings for move in graph[tokens] if move[0]):
            reached[label].add(target)
        for label in sorted(reached):
            if (state := _closure(reached[label], silent)) not in numbers:
                numbers[state] = len(states)
                states.append(state)
            transitions.append((source, activities.index(label), numbers[state]))
            work += len(state)
        if (
            len(states) > MAX_STATES
            or len(transitions) > MAX_TRANSITIONS
            or work > 400 * _MAX_MARKINGS
        ):
            raise _too_large()
    finals = tuple(number for number, markings in enumerate(states) if end in markings)
    return Norm(
        name=name, activities=tuple(activities), transitions=tuple(transitions), finals=finals
    )


def _closure(origins: set[Marking], following: dict[Marking, list[Marking]]) -> frozenset[Marking]:
    found, frontier = set(origins), origins
    while frontier := {after for tokens in frontier for after in following[tokens]} - found:
        found |= frontier
    return frozenset(found)


def _too_large() -> ValueError:
    return ValueError(
        f"It allows too many orders: the limit is an automaton of {MAX_STATES:,} states, or about "
        "13 branches in parallel. Check that each parallel split is joined, or simplify it"
    )


def _from_file(given: object, info: ValidationInfo) -> object:
    # Settings from the wire arrive as JSON, and must never make their reader open a file.
    if info.mode != "python" or not isinstance(given, str | PathLike):
        return given
    try:
        return read_norm(Path(given))
    except (OSError, ValueError) as error:
        raise ValueError(f"{given}: {getattr(error, 'strerror', None) or error}") from None


NormFile = Annotated[Norm | None, BeforeValidator(_from_file)]
"""A setting that is given as a file, and travels as the automaton."""
