"""What a batch teaches: the gradient of the heads' cross-entropies, by their outputs.

It is worked out here and not by torch, which would take a dozen operations for each head. An open
case teaches what is known of it: that it goes on, and that this takes longer than it has so far.
"""

from dataclasses import dataclass

import numpy as np

from fedpm_client.prediction.heads.chances import sigmoid, softmax
from fedpm_client.prediction.heads.durations import Durations
from fedpm_client.prediction.inputs.examples import NO_TARGET, Examples
from fedpm_shared.prediction.architecture import (
    NEXT_ACTIVITY,
    NEXT_TIME,
    OUTCOMES,
    REMAINING_TIME,
    TIMES,
    Architecture,
)
from fedpm_shared.prediction.recurrence import Singles

WEIGHTS = {NEXT_TIME: 0.3, REMAINING_TIME: 0.2, OUTCOMES: 1.0}
"""Of each head's loss, beside that of the next activity."""
_LIKELY = 1e-3


@dataclass(frozen=True)
class Gradients:
    by_outputs: Singles
    by_shifts: Singles
    """By the table of what each next activity adds to the time heads."""


def gradients(shape: Architecture, outputs: Singles, shifts: Singles, batch: Examples) -> Gradients:
    timed = TIMES if shape.has_distributions else ()
    times = {head: Durations.of(head, shape, outputs, shifts) for head in timed}
    by_activity = softmax(outputs[:, shape.columns[NEXT_ACTIVITY]])
    known, waiting = (np.flatnonzero((batch.classes == NO_TARGET) == to) for to in (False, True))
    possible = by_activity[waiting]
    possible[:, shape.end] = 0
    if times and len(waiting):
        possible *= times[NEXT_TIME].chance_of_outlasting(waiting, batch.seconds[waiting, 0])
    possible /= possible.sum(axis=1, keepdims=True)
    by_activity[known, batch.classes[known]] -= 1
    by_activity[waiting] -= possible
    by_outputs, by_shifts = [by_activity], [np.empty((shape.classes, 0), np.float32)]

    # A case that still waits is a lesson for each activity that it may be waiting for.
    known = known[batch.classes[known] != shape.end]
    places, awaited = np.nonzero(possible > _LIKELY)
    rows, classes = np.append(known, waiting[places]), np.append(batch.classes[known], awaited)
    weights = np.append(np.ones(len(known), np.float32), possible[places, awaited])
    for column, (head, expected) in enumerate(times.items()):
        seconds = batch.seconds[rows, column]
        is_bound = (batch.classes == NO_TARGET if head == NEXT_TIME else batch.is_open)[rows]
        weighted = weights * np.float32(WEIGHTS[head]) * ~np.isnan(seconds)
        by_head, by_table = expected.gradients(rows, classes, weighted, seconds, is_bound)
        by_outputs.append(by_head)
        by_shifts.append(by_table)
    if OUTCOMES in shape.heads:
        by_outputs.append(_by_outcomes(sigmoid(outputs[:, shape.columns[OUTCOMES]]), batch))
    return Gradients(np.hstack(by_outputs), np.hstack(by_shifts))


def _by_outcomes(chances: Singles, batch: Examples) -> Singles:
    """An undecided case teaches its earlier prefixes what is expected of its latest. Leaving it
    out would favour the outcomes that show early."""
    latest = np.repeat(chances[batch.offsets[1:] - 1], np.diff(batch.offsets), axis=0)
    targets = np.where(np.isnan(batch.outcomes), latest, batch.outcomes)
    gradient: Singles = (chances - targets) * ~batch.settled * np.float32(WEIGHTS[OUTCOMES])
    return gradient
