"""An automaton as protobuf, on the wire and in a `.dffa` file, and as an `.sdfa` file."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
lazy from scipy.sparse import csc_array, eye_array
lazy from scipy.sparse.linalg import spsolve

from fedpm_shared.discovery.automata.dffa import Dffa, build_dffa, reachable
from fedpm_shared.errors import InputError
from fedpm_shared.wire.discovery_pb2 import Automaton
from fedpm_shared.wire.packing import decode

FORMAT = 1

_MAX_COUNT = 1e15
# Ebi reads a number as the simplest fraction that rounds to it. Up to seven decimals, that is the
# number as written, so chances that add up to 1 on paper leave no false stop.
_UNITS = 10**7
# What other tools' floating-point chances may miss 1 by.
_SLACK = 1e-9


def dffa_to_message(dffa: Dffa) -> Automaton:
    return Automaton(
        format=FORMAT,
        activities=dffa.activities,
        starts=dffa.starts,
        stops=dffa.stops.tolist(),
        sources=dffa.sources.tolist(),
        labels=dffa.labels.tolist(),
        targets=dffa.targets.tolist(),
        counts=dffa.counts.tolist(),
    )


def dffa_from_message(message: Automaton) -> Dffa:
    """Raises ValueError for anything but a consistent DFFA in which every case can end."""
    if message.format != FORMAT:
        raise ValueError(f"it has format {message.format}, and this fedpm reads format {FORMAT}")
    dffa = Dffa(
        activities=tuple(message.activities),
        starts=message.starts,
        stops=np.array(message.stops, np.float64),
        sources=np.array(message.sources, np.int32),
        labels=np.array(message.labels, np.int32),
        targets=np.array(message.targets, np.int32),
        counts=np.array(message.counts, np.float64),
    )
    _check_numbers(dffa)
    _check_structure(dffa)
    if not np.allclose(dffa.arrivals, dffa.visits, rtol=1e-6, atol=1e-9 * dffa.starts):
        raise ValueError("the counts into a state differ from those out of it")
    return dffa


def dffa_to_bytes(dffa: Dffa) -> bytes:
    return dffa_to_message(dffa).SerializeToString(deterministic=True)


def dffa_from_bytes(data: bytes) -> Dffa:
    try:
        return dffa_from_message(decode(Automaton, data))
    except ValueError as error:
        raise InputError(f"Cannot read the .dffa model: {error}.") from None


def as_written(dffa: Dffa) -> Dffa:
    """The model with exactly the chances of its `.sdfa` file, in place of its counts. None is
    rounded to zero, and each state's likeliest step takes up the rounding."""
    states = np.concatenate((np.arange(dffa.states, dtype=np.int32), dffa.sources))
    shares = np.concatenate((dffa.stops, dffa.counts)) / dffa.visits[states]
    units = np.where(shares > 0, np.maximum(np.rint(shares * _UNITS), 1), 0)
    order = np.lexsort((-units, states))
    likeliest = order[np.searchsorted(states[order], np.arange(dffa.states))]
    units[likeliest] += _UNITS - np.bincount(states, units)
    return replace(dffa, stops=units[: dffa.states], counts=units[dffa.states :])


def to_sdfa(dffa: Dffa) -> str:
    chances = as_written(dffa).probabilities
    columns = (dffa.sources, dffa.targets, dffa.labels, chances)
    transitions = ",\n".join(
        "  " + json.dumps({"from": p, "to": q, "label": dffa.activities[label], "prob": chance})
        for p, q, label, chance in zip(*(column.tolist() for column in columns), strict=True)
    )
    return f'{{"initialState": 0, "transitions": [\n{transitions}\n]}}\n'


def from_sdfa(text: str) -> Dffa:
    """The file has chances only, so the counts are those expected of one case."""
    try:
        return _with_expected_counts(_read_chances(json.loads(text.removeprefix("\ufeff"))))
    except KeyError, TypeError, ArithmeticError, RecursionError, json.JSONDecodeError:
        reason = "it must be JSON with initialState, and transitions with from, to, label and prob"
    except ValueError as error:
        reason = str(error)
    raise InputError(f"Cannot read the .sdfa model: {reason}.")


def _read_chances(stored: dict[str, list[dict[str, str]]]) -> Dffa:
    transitions = stored["transitions"]
    states: dict[str, int] = {str(stored["initialState"]): 0}
    activities = sorted({str(step["label"]) for step in transitions})
    label_of = {name: label for label, name in enumerate(activities)}
    sources = [states.setdefault(str(step["from"]), len(states)) for step in transitions]
    targets = [states.setdefault(str(step["to"]), len(states)) for step in transitions]
    labels = [label_of[str(step["label"])] for step in transitions]
    chances = np.array([_chance(step["prob"]) for step in transitions], np.float64)
    stops = 1 - np.bincount(np.array(sources, np.int64), chances, len(states))
    if not (np.all(chances >= 0) and np.all(stops >= -_SLACK)):
        raise ValueError("the chances out of a state must be positive and add up to at most 1")
    stops = np.where(stops > _SLACK, stops, 0)
    dffa = build_dffa(activities, 1, stops, sources, labels, targets, chances)
    _check_structure(dffa)
    return dffa


def _chance(written: str | float) -> float:
    return float(Fraction(written) if "/" in str(written) else written)


def _with_expected_counts(dffa: Dffa) -> Dffa:
    shape = (dffa.states, dffa.states)
    flow = csc_array((dffa.probabilities, (dffa.targets, dffa.sources)), shape)
    visits = spsolve(eye_array(dffa.states, format="csc") - flow, np.eye(1, dffa.states)[0])
    # The far end of a long chain must not underflow, or its chances would be lost.
    scale = np.maximum(visits, 1e-200) / dffa.visits
    return replace(dffa, stops=dffa.stops * scale, counts=dffa.counts * scale[dffa.sources])


def _check_numbers(dffa: Dffa) -> None:
    if not len(dffa.sources) == len(dffa.labels) == len(dffa.targets) == len(dffa.counts):
        raise ValueError("its transitions are incomplete")
    positive = np.append(dffa.counts, dffa.starts)
    numbers = np.concatenate((positive, dffa.stops))
    if not (np.all(positive > 0) and np.all((numbers >= 0) & (numbers <= _MAX_COUNT))):
        raise ValueError("a count is not a positive number")
    states = np.concatenate(([0], dffa.sources, dffa.targets))
    if np.any((states < 0) | (states >= dffa.states)):
        raise ValueError("a transition has no state")
    if not np.array_equal(np.unique(dffa.labels), np.arange(len(set(dffa.activities)))):
        raise ValueError("its activities are not those of its transitions")
    if len(set(dffa.activities)) < len(dffa.activities):
        raise ValueError("it lists an activity twice")


def _check_structure(dffa: Dffa) -> None:
    steps = dffa.sources.astype(np.int64) * len(dffa.activities) + dffa.labels
    if len(np.unique(steps)) < len(steps):
        raise ValueError("a state has two transitions with one activity")
    if len(reachable([0], dffa.sources, dffa.targets)) < dffa.states:
        raise ValueError("a state cannot be reached")
    ends = np.flatnonzero(dffa.stops).tolist()
    if len(reachable(ends, dffa.targets, dffa.sources)) < dffa.states:
        raise ValueError("it has a state from which no case can end")
