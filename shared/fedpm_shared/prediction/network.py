"""One GRU with three heads: the next activity, the time to it, and the time remaining."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.recurrence import Indices, recur


class Traces(Protocol):
    """Events, case by case. Case i has the events `offsets[i]:offsets[i + 1]`."""

    @property
    def offsets(self) -> Indices: ...
    @property
    def tokens(self) -> Indices: ...
    @property
    def features(self) -> NDArray[np.float32]: ...


@dataclass(frozen=True)
class Outputs:
    """For each event, what is expected of the prefix that ends with it."""

    logits: Tensor
    times: Tensor
    """The time to the next event and to the end, transformed. No columns without these heads."""


class Network:
    """The layers over one flat tensor of weights. It is causal, so a single pass over a trace
    predicts all its prefixes."""

    def __init__(self, architecture: Architecture, weights: Tensor) -> None:
        self.architecture = architecture
        self.device = weights.device
        parts = weights.split_with_sizes(architecture.sizes)
        self.parts = {
            name: part.view(shape)
            for (name, shape), part in zip(architecture.shapes.items(), parts, strict=True)
        }

    def __call__(self, traces: Traces, drop: Callable[[Tensor], Tensor] = lambda x: x) -> Outputs:
        shape = self.architecture
        events = self.embed(self.tensor(traces.tokens))
        if shape.times:
            events = events + self.linear("features", self.tensor(traces.features))
        states = events
        for layer in range(shape.layers):
            gates = self.linear(f"gru{layer}.input", states)
            states = drop(self.recur(f"gru{layer}.hidden", gates, traces.offsets))
        if shape.readout:
            states = self.linear("readout", torch.cat([states, events], dim=1)).relu()
        outputs = self.linear("heads", states)
        return Outputs(*outputs.split_with_sizes([shape.classes, 2 * shape.times], dim=1))

    def tensor(self, values: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def embed(self, tokens: Tensor) -> Tensor:
        """The sum of the rows for an event's activity and attributes."""
        return functional.embedding(tokens, self.parts["embedding.weight"]).sum(dim=1)

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return torch.addmm(self.parts[f"{name}.bias"], inputs, self.parts[f"{name}.weight"])

    def recur(self, name: str, gates: Tensor, offsets: Indices) -> Tensor:
        return recur(gates, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"], offsets)
