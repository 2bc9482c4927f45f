"""The losses of all heads, slowly and from their definitions."""

import numpy as np
import torch

from fedpm_client.prediction.heads.durations import places_of
from fedpm_client.prediction.heads.loss import WEIGHTS
from fedpm_client.prediction.inputs.examples import NO_TARGET
from fedpm_shared.prediction.architecture import BINS, TIMES


def plain_loss(shape, outputs, shifts, batch):
    total = 0
    for event, row in enumerate(outputs):
        total += _event_loss(shape, row, shifts, batch, event)
        for column, target in enumerate(batch.outcomes[event]):
            place = shape.columns["outcomes"].start + column
            last = batch.offsets[batch.offsets > event][0] - 1
            target = outputs[last, place].detach().sigmoid() if np.isnan(target) else target
            loss = torch.nn.functional.softplus(row[place]) - target * row[place]
            total += WEIGHTS["outcomes"] * loss * (not batch.settled[event, column])
    return total


def _event_loss(shape, row, shifts, batch, event):
    classes, given = row[: shape.classes].log_softmax(0), batch.classes[event]
    places = places_of(batch.seconds[event])

    def likelihood(column, given, is_bound):
        table = shifts[given, column * BINS : (column + 1) * BINS]
        bins, place = (row[shape.columns[TIMES[column]]] + table).log_softmax(0), places[column]
        if is_bound:
            return (bins.exp() * (torch.arange(1, BINS + 1) - place).clamp(0, 1)).sum().log()
        below, within = divmod(max(place - 0.5, 1) if place else 0, 1)
        return (1 - within) * bins[int(below)] + within * bins[int(below) + 1]

    def time_loss(given):
        bounds = batch.classes[event] == NO_TARGET, batch.is_open[event]
        return -sum(WEIGHTS[TIMES[n]] * likelihood(n, given, bounds[n]) for n in range(2))

    if given != NO_TARGET:
        return -classes[given] + (0 if given == shape.end else time_loss(given))
    # One step of expectation maximization over what the case may be waiting for.
    waits = torch.stack([likelihood(0, one, True) for one in range(shape.end)])
    awaited = (classes[: shape.end].exp() * (waits.exp() + 0.002)).detach()
    awaited /= awaited.sum()
    return sum(share * (time_loss(one) - classes[one]) for one, share in enumerate(awaited))
