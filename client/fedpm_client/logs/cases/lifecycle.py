"""The transitions of an activity's lifecycle, as the XES standard names them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog

START, COMPLETE = "start", "complete"
LEFT_OUT = frozenset(
    {"schedule", "assign", "reassign", "suspend", "resume", "withdraw"}
    | {"autoskip", "manualskip", "ate_abort", "pi_abort"}
)
STANDARD = LEFT_OUT | {START, COMPLETE, "unknown", ""}
OWN_STATUS_SHARE = 0.1
"""Below this share, transitions outside the standard are strays and not the log's own model."""

_SYNONYMS = {"started": START, "completed": COMPLETE}


def standard_spelling(transition: str) -> str:
    """Sites must agree on START and start. A log's own statuses keep their spelling."""
    lowered = _SYNONYMS.get(transition.lower(), transition.lower())
    return lowered if lowered in STANDARD else transition


def has_own_statuses(log: EventLog, transitions: Sequence[str]) -> bool:
    own = np.array([transition not in STANDARD for transition in transitions], np.bool_)
    return bool(np.count_nonzero(own[log.codes]) > OWN_STATUS_SHARE * log.events)


def instances(log: EventLog, transitions: Sequence[str]) -> NDArray[np.bool_]:
    """Which events stand for an instance: each completion, and each start that has none.
    `transitions` has an entry for each of the log's `activities`."""
    kept = np.array([name not in LEFT_OUT for name in transitions], np.bool_)[log.codes]
    if START not in transitions:
        return kept
    signs = [{START: 1, COMPLETE: -1, "": -1}.get(name, 0) for name in transitions]
    steps = np.array(signs, np.int8)[log.codes]
    named = log.relabel(log.activities)
    groups = log.case_of_events().astype(np.int64) * len(named.activities) + named.codes
    events = np.flatnonzero(steps)
    events = events[np.argsort(groups[events], kind="stable")]
    groups, steps = groups[events], steps[events]

    follows = groups[1:] == groups[:-1]
    lone_completion = _unmatched(steps, follows)
    lone_start = _unmatched(-steps[::-1], follows[::-1])[::-1]
    if log.times is not None:
        # An instance that took no time may be listed with its completion first.
        times = log.times[events]
        lone_start[1:] &= ~(follows & lone_completion[:-1] & (times[1:] == times[:-1]))
    kept[events] = (steps < 0) | lone_start
    return kept


def _unmatched(steps: NDArray[np.int8], follows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The closing brackets (-1) that have no opening one (+1) before them in their group: those
    that take the balance to a new low. Each group begins below all the lows before it."""
    drops = np.concatenate(([0], ~follows)) * (len(steps) + 1)
    before = np.cumsum(steps - drops) - steps
    unmatched: NDArray[np.bool_] = (steps < 0) & (before == np.minimum.accumulate(before))
    return unmatched
