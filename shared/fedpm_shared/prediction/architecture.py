"""The shape of the network. Its weights are one flat vector, on the wire and in training."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.settings.training import WIDEST_CHOSEN, TrainSettings

Weights = NDArray[np.float32]

NEXT_ACTIVITY, NEXT_TIME, REMAINING_TIME = "next_activity", "next_time", "remaining_time"
OUTCOMES = "outcomes"
TIMES = (NEXT_TIME, REMAINING_TIME)

FEATURES = 26
"""The numbers that describe an event's position and time."""
BINS = 56
"""The outputs of a head that gives the distribution of a time."""

_MANY_ACTIVITIES = 64
NARROW, WIDE = (32, 64, 64), (48, WIDEST_CHOSEN, WIDEST_CHOSEN)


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
    """The numbers that it is given for each event."""
    heads: dict[str, int]
    """Each head's number of outputs, in the order of the last layer."""
    attribute_values: int = 0
    seen_set: bool = False

    @classmethod
    def of(cls, settings: TrainSettings, activities: int) -> Self:
        """With no attributes."""
        given = settings.embedding, settings.hidden, settings.readout
        chosen = WIDE if activities > _MANY_ACTIVITIES else NARROW
        embedding, hidden, readout = (
            usual if width is None else width for width, usual in zip(given, chosen, strict=True)
        )
        heads = {
            NEXT_ACTIVITY: activities + 2,
            **dict.fromkeys(TIMES, BINS * settings.times),
            OUTCOMES: len(settings.outcomes),
        }
        return cls(
            activities,
            embedding,
            hidden,
            settings.layers,
            readout,
            FEATURES * settings.times,
            {name: width for name, width in heads.items() if width},
            seen_set=settings.seen_set,
        )

    @property
    def has_distributions(self) -> bool:
        """The time heads of format 1 gave only a median."""
        return self.heads.get(NEXT_TIME) == BINS

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Where each head lies among the outputs."""
        bounds = pairwise(accumulate(self.heads.values(), initial=0))
        return {name: slice(*span) for name, span in zip(self.heads, bounds, strict=True)}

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
            seen = self.seen_set * (self.activities + 1)
            linear["readout"] = self.hidden + self.embedding + seen, self.readout
        linear["heads"] = self.readout or self.hidden, sum(self.heads.values())
        tokens = self.activities + 1 + self.attribute_values
        shapes: dict[str, tuple[int, ...]] = {"embedding.weight": (tokens, self.embedding)}
        for name, (inputs, outputs) in linear.items():
            shapes |= {f"{name}.weight": (inputs, outputs), f"{name}.bias": (outputs,)}
        if self.seen_set:
            shapes["seen.shift"] = (self.activities + 1,)
        if self.has_distributions:
            # What each next activity adds to the outputs of both time heads.
            shapes["given.shift"] = self.classes, len(TIMES) * BINS
        return shapes

    @cached_property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]

    @property
    def parameters(self) -> int:
        return sum(self.sizes)

    def split[Kind: np.generic](self, weights: NDArray[Kind]) -> dict[str, NDArray[Kind]]:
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
        if self.seen_set and self.readout:
            self.split(weights)["readout.weight"][self.hidden + self.embedding :] = 0
        return weights
