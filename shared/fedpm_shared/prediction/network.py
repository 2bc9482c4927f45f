"""One GRU, with a head for each thing that it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np
lazy from torch import Tensor

from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.recurrence import Indices, Singles, Walk, affine, kernel


class Events(Protocol):
    """Case i has the events `offsets[i]:offsets[i + 1]`."""

    @property
    def offsets(self) -> Indices: ...
    @property
    def tokens(self) -> Indices: ...
    @property
    def features(self) -> Singles: ...


class Layers[Array: (Singles, Tensor)](ABC):
    """How the layers are joined, whichever library computes them. The network is causal, so a
    single pass over a trace predicts all its prefixes."""

    architecture: Architecture
    parts: dict[str, Array]
    """The weights, by name."""

    def __call__(self, cases: Events, drop: Callable[[Array], Array] = lambda x: x) -> Array:
        """The outputs of all heads for the prefix that ends with each event."""
        shape = self.architecture
        events = self.embed(cases.tokens)
        if shape.features:
            events = events + self.linear("features", self.array(cases.features))
        states = events
        for layer in range(shape.layers):
            gates = self.linear(f"gru{layer}.input", states)
            states = drop(self.recur(f"gru{layer}.hidden", gates, cases.offsets))
        seen = self.array(seen_set(cases, shape.end if shape.seen_set else 0))
        if shape.readout:
            states = self.rectify(self.linear("readout", self.join([states, events, seen])))
        outputs = self.linear("heads", states)
        if shape.seen_set:
            # Most steps happen once, so having had one says most about that same step.
            outputs[:, : shape.end] += seen * self.parts["seen.shift"]
        return outputs

    @abstractmethod
    def array(self, values: Singles) -> Array: ...

    @abstractmethod
    def embed(self, tokens: Indices) -> Array:
        """The sum of the rows for an event's activity and attributes."""

    @abstractmethod
    def linear(self, name: str, inputs: Array) -> Array: ...

    @abstractmethod
    def recur(self, name: str, gates: Array, offsets: Indices) -> Array: ...

    @abstractmethod
    def rectify(self, values: Array) -> Array: ...

    @abstractmethod
    def join(self, parts: list[Array]) -> Array: ...


def seen_set(cases: Events, activities: int) -> Singles:
    """For each event, which activities its case has had so far, this one included."""
    seen = np.zeros((len(cases.tokens), activities), np.float32)
    if activities:
        _mark_seen(cases.tokens, cases.offsets, seen)
    return seen


@kernel
def _mark_seen(tokens: Indices, offsets: Indices, seen: Singles) -> None:
    for case in range(len(offsets) - 1):
        for event in range(offsets[case], offsets[case + 1]):
            if event > offsets[case]:
                for activity in range(seen.shape[1]):
                    seen[event, activity] = seen[event - 1, activity]
            seen[event, tokens[event, 0]] = 1


class Network(Layers[Singles]):
    """For predicting, which takes less time than importing torch would."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture = architecture
        self.parts = architecture.split(weights)

    def array(self, values: Singles) -> Singles:
        return values

    def embed(self, tokens: Indices) -> Singles:
        rows: Singles = self.parts["embedding.weight"][tokens].sum(axis=1)
        return rows

    def linear(self, name: str, inputs: Singles) -> Singles:
        weight, bias = self.parts[f"{name}.weight"], self.parts[f"{name}.bias"]
        outputs = np.empty((len(inputs), len(bias)), np.float32)
        affine(inputs, weight, bias, outputs)
        return outputs

    def recur(self, name: str, gates: Singles, offsets: Indices) -> Singles:
        return Walk(gates, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"], offsets).states

    def rectify(self, values: Singles) -> Singles:
        return np.maximum(values, 0)

    def join(self, parts: list[Singles]) -> Singles:
        return np.hstack(parts)
