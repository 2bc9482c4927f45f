"""Carrying weights over to a network with other activities, attributes or heads.

A weight comes from the one with the same meaning. A new activity starts as `other` was, and all
else that is new starts with no effect.
"""

import math
from collections.abc import Hashable

import numpy as np

from fedpm_shared.prediction.architecture import NEXT_ACTIVITY, Weights
from fedpm_shared.prediction.description import OTHER, Description
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.recurrence import Indices

NEW = -1

Labels = list[tuple[Hashable, ...]]


def inherited(heir: Description, model: TrainedModel) -> Weights:
    """They expect what `model` did, of all that it knows."""
    weights: Weights = np.append(model.weights, np.float32(0))[sources(heir, model.description)]
    return weights + shared_out(heir, model.description)


def shared_out(heir: Description, known: Description) -> Weights:
    """What to add, so that the new activities and `other` share the chance that `other` had."""
    shift = np.zeros(heir.architecture.parameters, np.float32)
    is_new = ~np.isin([*heir.vocabulary, ""], known.vocabulary)
    heir.architecture.split(shift)["heads.bias"][np.flatnonzero(is_new)] = -math.log(is_new.sum())
    return shift


def sources(heir: Description, known: Description) -> Indices:
    """For each weight of `heir`, its place among those of `known`, or NEW."""
    places = known.architecture.split(np.arange(known.architecture.parameters))
    found = []
    for name, shape in heir.architecture.shapes.items():
        if name not in places:
            found.append(np.full(shape, NEW))
            continue
        pairs = zip(_axes(heir, name), _axes(known, name), strict=True)
        padded = np.pad(places[name], (0, 1), constant_values=NEW)
        found.append(padded[np.ix_(*(_matches(*pair) for pair in pairs))])
    return np.concatenate([part.ravel() for part in found])


def _axes(model: Description, name: str) -> list[Labels]:
    """What each row and column of a tensor stands for."""
    shape = model.architecture
    axes: list[Labels] = [[(place,) for place in range(size)] for size in shape.shapes[name]]
    match name:
        case "embedding.weight":
            axes[0] = model.tokens
        case "features.weight":
            axes[0] = model.features
        case "readout.weight" if shape.seen_set:
            axes[0][shape.hidden + shape.embedding :] = model.outputs[: shape.end]
        case "heads.weight" | "heads.bias":
            axes[-1] = model.outputs
        case "seen.shift" | "given.shift":
            axes[0] = model.outputs[: len(axes[0])]
    return axes


def _matches(wanted: Labels, known: Labels) -> Indices:
    places = {label: place for place, label in enumerate(known)}
    other = places.get(((NEXT_ACTIVITY,), OTHER), NEW)
    return np.array(
        [places.get(label, other if label[0] == (NEXT_ACTIVITY,) else NEW) for label in wanted]
    )
