"""One GRU, with a head for each thing that it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
lazy from torch import Tensor

from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.recurrence import Indices, Singles, Walk, affine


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

    def __call__(
        self, cases: Events, drop: Callable[[Array], Array] = lambda x: x
    ) -> dict[str, Array]:
        """By head, what is expected of the prefix that ends with each event."""
        shape = self.architecture
        events = self.embed(cases.tokens)
        if shape.features:
            events = events + self.linear("features", self.array(cases.features))
        states = events
        for layer in range(shape.layers):
            gates = self.linear(f"gru{layer}.input", states)
            states = drop(self.recur(f"gru{layer}.hidden", gates, cases.offsets))
        if shape.readout:
            states = self.rectify(self.linear("readout", self.join(states, events)))
        outputs = self.cut(self.linear("heads", states), list(shape.heads.values()))
        return dict(zip(shape.heads, outputs, strict=True))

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
    def join(self, left: Array, right: Array) -> Array: ...

    @abstractmethod
    def cut(self, values: Array, widths: list[int]) -> Sequence[Array]: ...


class Network(Layers[Singles]):
    """For predicting, which takes less time than importing torch would."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture = architecture
        self._parts = architecture.split(weights)

    def array(self, values: Singles) -> Singles:
        return values

    def embed(self, tokens: Indices) -> Singles:
        rows: Singles = self._parts["embedding.weight"][tokens].sum(axis=1)
        return rows

    def linear(self, name: str, inputs: Singles) -> Singles:
        weight, bias = self._parts[f"{name}.weight"], self._parts[f"{name}.bias"]
        outputs = np.empty((len(inputs), len(bias)), np.float32)
        affine(inputs, weight, bias, outputs)
        return outputs

    def recur(self, name: str, gates: Singles, offsets: Indices) -> Singles:
        return Walk(
            gates, self._parts[f"{name}.weight"], self._parts[f"{name}.bias"], offsets
        ).states

    def rectify(self, values: Singles) -> Singles:
        return np.maximum(values, 0)

    def join(self, left: Singles, right: Singles) -> Singles:
        return np.hstack([left, right])

    def cut(self, values: Singles, widths: list[int]) -> Sequence[Singles]:
        return np.hsplit(values, np.cumsum(widths)[:-1])
