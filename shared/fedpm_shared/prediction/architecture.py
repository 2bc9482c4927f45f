"""The shape of the network. Its weights are one flat vector, on the wire and in training."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.settings.training import TrainSettings

Weights = NDArray[np.float32]

NEXT_ACTIVITY, NEXT_TIME, REMAINING_TIME = "next_activity", "next_time", "remaining_time"

FEATURES = 26
"""The numbers that describe an event's position and time."""


@dataclass(frozen=True)
class Architecture:
    """The classes are the activities, then `other` and `end`. The tokens are the activities,
    then `other`, then the values of attributes."""

    activities: int
    embedding: int
    hidden: int
    layers: int
    readout: int
    features: int
    """FEATURES, or 0 if it knows no times."""
    heads: dict[str, int]
    """Each head's number of outputs, in the order of the last layer."""
    attribute_values: int = 0

    @classmethod
    def of(cls, settings: TrainSettings, activities: int) -> Self:
        widths = settings.embedding, settings.hidden, settings.layers, settings.readout
        times = {NEXT_TIME: 1, REMAINING_TIME: 1} if settings.times else {}
        heads = {NEXT_ACTIVITY: activities + 2, **times}
        return cls(activities, *widths, FEATURES * settings.times, heads)

    @property
    def other(self) -> int:
        """The token and the class of any activity outside the vocabulary."""
        return self.activities

    @property
    def end(self) -> int:
        return self.activities + 1

    @property
    def classes(self) -> int:
        return self.activities + 2

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """A layer's weight has a row for each input. Gates are in the order reset, update, new."""
        linear = {"features": (self.features, self.embedding)} if self.features else {}
        for layer in range(self.layers):
            inputs = self.hidden if layer else self.embedding
            linear[f"gru{layer}.input"] = inputs, 3 * self.hidden
            linear[f"gru{layer}.hidden"] = self.hidden, 3 * self.hidden
        if self.readout:
            linear["readout"] = self.hidden + self.embedding, self.readout
        linear["heads"] = self.readout or self.hidden, sum(self.heads.values())
        tokens = self.activities + 1 + self.attribute_values
        shapes: dict[str, tuple[int, ...]] = {"embedding.weight": (tokens, self.embedding)}
        for name, (inputs, outputs) in linear.items():
            shapes |= {f"{name}.weight": (inputs, outputs), f"{name}.bias": (outputs,)}
        return shapes

    @cached_property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]

    @property
    def parameters(self) -> int:
        return sum(self.sizes)

    def split(self, weights: Weights) -> dict[str, Weights]:
        """Writable views of the flat vector, by name."""
        parts = np.split(weights, np.cumsum(self.sizes)[:-1])
        return {
            name: part.reshape(shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def initial_weights(self, seed: int) -> Weights:
        random = np.random.default_rng(seed)
        weights = np.zeros(self.parameters, np.float32)
        for name, part in self.split(weights).items():
            if name == "embedding.weight":
                # The rest stay neutral until training meets them.
                part[: self.activities] = random.normal(0, 0.5, part[: self.activities].shape)
            elif name.endswith(".weight"):
                part[:] = random.uniform(-1, 1, part.shape) / math.sqrt(len(part))
        return weights
