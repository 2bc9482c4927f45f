"""The transitions of an activity's lifecycle, as the XES standard names them."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.values import NULL_WORDS

START, COMPLETE = "start", "complete"
SUSPEND = "suspend"
ABORTS = frozenset({"ate_abort", "pi_abort"})
LEFT_OUT = ABORTS | {"schedule", "assign", "reassign", SUSPEND, "resume", "withdraw"}
LEFT_OUT |= {"autoskip", "manualskip"}
STANDARD = LEFT_OUT | {START, COMPLETE, "unknown", ""}
OWN_STATUS_SHARE = 0.1
"""Below this share, transitions outside the standard are strays and not the log's own model."""

STATE_KEY = "lifecycle:state"

_SYNONYMS = (
    dict.fromkeys(("started", "begin", "beginn"), START)
    | dict.fromkeys(("completed", "end", "ended", "ende", "finish", "finished"), COMPLETE)
    | {"scheduled": "schedule", "suspended": SUSPEND, "resumed": "resume", "aborted": "ate_abort"}
    | dict.fromkeys(map(str.lower, NULL_WORDS), "")
)
_STATES = {
    "open.running.suspended": SUSPEND,
    "open.running": START,
    "open": "schedule",
    "closed.cancelled": "ate_abort",
    "closed": COMPLETE,
    "completed": COMPLETE,
}
"""The standard's other model, BPAF, has a tree of states. The first branch that fits counts."""


def standard_spelling(transition: str) -> str:
    """Sites must agree on START and start. A log's own statuses keep their spelling."""
    lowered = _SYNONYMS.get(transition.lower(), transition.lower())
    if "." in lowered:
        return _of_state(transition)
    return lowered if lowered in STANDARD else transition


def from_states(states: pl.Series) -> pl.Series:
    """The transitions that the values of `lifecycle:state` stand for."""
    return states.replace({state: _of_state(state) for state in states.drop_nulls().unique()})


def _of_state(state: str) -> str:
    path = f"{state.strip().lower()}."
    return next((name for branch, name in _STATES.items() if path.startswith(f"{branch}.")), state)


def likeness(values: Iterable[object]) -> int:
    """How many standard transitions a column's first values show, or 0 if many are none."""
    found = [standard_spelling(value.strip()) for value in values if isinstance(value, str)]
    standard = [name for name in found if name and name in STANDARD]
    strays = sum(name not in STANDARD for name in found)
    return len(set(standard)) if strays <= 2 * OWN_STATUS_SHARE * len(found) else 0


def has_pairs(log: EventLog, transitions: Sequence[str]) -> bool:
    """Whether these are a standard lifecycle, in which some start has its completion."""
    if not {START, COMPLETE} <= set(transitions) or has_own_statuses(log, transitions):
        return False
    starts = np.array([name == START for name in transitions], np.bool_)
    return any((starts[part.codes] & ~instances(part, transitions)).any() for part in log.parts())


def has_own_statuses(log: EventLog, transitions: Sequence[str]) -> bool:
    own = np.array([transition not in STANDARD for transition in transitions], np.bool_)
    return bool(own.any() and np.count_nonzero(own[log.codes]) > OWN_STATUS_SHARE * log.events)


def instances(log: EventLog, transitions: Sequence[str]) -> NDArray[np.bool_]:
    """Which events stand for an instance: each completion, and each start that is still
    running. An abort ends a start and leaves nothing; a stray such as "failed" stands for it.
    `transitions` has an entry for each of the log's `activities`."""
    kept = np.array([name not in LEFT_OUT for name in transitions], np.bool_)[log.codes]
    if START not in transitions:
        return kept
    ends = {COMPLETE, "", *ABORTS, *(set(transitions) - STANDARD)}
    steps = np.array([(name == START) - (name in ends) for name in transitions], np.int8)[log.codes]
    suspends = np.array([name == SUSPEND for name in transitions], np.bool_)[log.codes]
    named = log.relabel(log.activities)
    groups = log.case_of_events().astype(np.int64) * len(named.activities) + named.codes
    events = np.flatnonzero(steps | suspends)
    events = events[np.argsort(groups[events], kind="stable")]
    if suspends.any():
        # In a model of states, a suspended instance goes on by running again.
        events, gaps = events[~suspends[events]], np.diff(np.flatnonzero(~suspends[events])) > 1
        both_start = (steps[events[1:]] > 0) & (steps[events[:-1]] > 0)
        again = np.flatnonzero(gaps & both_start & (np.diff(groups[events]) == 0)) + 1
        kept[events[again]] = False
        events = np.delete(events, again)
    if not len(events):
        return kept
    groups, steps = groups[events], steps[events]

    follows = groups[1:] == groups[:-1]
    lone_completion = _unmatched(steps, follows)
    lone_start = _unmatched(-steps[::-1], follows[::-1])[::-1]
    if log.times is not None:
        # An instance that took no time may be listed with its completion first.
        times = log.times[events]
        lone_start[1:] &= ~(follows & lone_completion[:-1] & (times[1:] == times[:-1]))
    kept[events] &= (steps < 0) | lone_start
    return kept


def _unmatched(steps: NDArray[np.int8], follows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The closing brackets (-1) that have no opening one (+1) before them in their group: those
    that take the balance to a new low. Each group begins below all the lows before it."""
    drops = np.concatenate(([0], ~follows)) * (len(steps) + 1)
    before = np.cumsum(steps - drops) - steps
    unmatched: NDArray[np.bool_] = (steps < 0) & (before == np.minimum.accumulate(before))
    return unmatched
