"""Following each case through a model that people drew."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.logs.names import folded
from fedpm_shared.arrays import Flags, Ints
from fedpm_shared.measuring.norm import Norm


@dataclass(frozen=True)
class NormReplay:
    """An entry for each case."""

    fits: Flags
    pending: Flags
    """Whether it is open, and has followed the norm so far without reaching its end."""
    followed: NDArray[np.int64]
    """How many of its events the norm allows."""
    before: Ints
    """The last of those events' activities, or UNKNOWN."""
    instead: Ints
    """The activity after it, or UNKNOWN."""


def replay_norm(norm: Norm, log: EventLog) -> NormReplay:
    labels = {folded(name): label for label, name in enumerate(norm.activities)}
    label_of = np.array([labels.get(folded(name), UNKNOWN) for name in log.activities], np.int32)
    # The last column, for activities that the norm lacks, stays empty.
    table = np.full((norm.states, len(norm.activities) + 1), UNKNOWN, np.int16)
    for source, label, target in norm.transitions:
        table[source, labels[folded(norm.activities[label])]] = target
    followed, states = _follow(table, label_of, log.offsets, log.codes)
    is_whole, is_final = followed == log.lengths, np.isin(states, norm.finals)
    next_event = log.offsets[:-1] + followed
    return NormReplay(
        fits=is_whole & is_final,
        pending=is_whole & ~is_final & ~log.finished,
        followed=followed,
        before=np.where(followed > 0, log.codes[next_event - 1], UNKNOWN),
        instead=np.where(is_whole, UNKNOWN, log.codes[next_event - is_whole]),
    )


@njit(cache=True, nogil=True)
def _follow(
    table: NDArray[np.int16], label_of: Ints, offsets: NDArray[np.int64], codes: Ints
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    followed, states = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int64)
    for case in range(len(followed)):
        for event in range(offsets[case], offsets[case + 1]):
            target = table[states[case], label_of[codes[event]]]
            if target == UNKNOWN:
                break
            followed[case] += 1
            states[case] = target
    return followed, states
