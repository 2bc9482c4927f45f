"""The network in torch, which finds its gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.network import Layers
from fedpm_shared.prediction.recurrence import Indices, Singles, Walk, schedule


class DifferentiableNetwork(Layers[Tensor]):
    """The layers over one flat tensor of weights."""

    def __init__(self, architecture: Architecture, weights: Tensor) -> None:
        self.architecture = architecture
        self.weights, self.device = weights, weights.device
        parts = weights.split_with_sizes(architecture.sizes)
        self.parts = {
            name: part.view(shape)
            for (name, shape), part in zip(architecture.shapes.items(), parts, strict=True)
        }

    def array(self, values: Singles | Indices) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def embed(self, tokens: Indices) -> Tensor:
        return functional.embedding(self.array(tokens), self.parts["embedding.weight"]).sum(dim=1)

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return torch.addmm(self.parts[f"{name}.bias"], inputs, self.parts[f"{name}.weight"])

    def recur(self, name: str, gates: Tensor, offsets: Indices) -> Tensor:
        return recur(gates, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"], offsets)

    def rectify(self, values: Tensor) -> Tensor:
        return values.relu()

    def join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts, dim=1)


def recur(gates: Tensor, weight: Tensor, bias: Tensor, offsets: Indices) -> Tensor:
    """The states of a `Walk`."""
    if gates.is_cpu:
        walk: Callable[..., Tensor] = _Recurrence.apply
        return walk(gates, weight, bias, offsets)
    return recur_with_torch(gates, weight, bias, offsets)


def recur_with_torch(gates: Tensor, weight: Tensor, bias: Tensor, offsets: Indices) -> Tensor:
    """The same on any device, with cuDNN on CUDA."""
    starts, active = schedule(offsets)
    events = np.concatenate([starts[:count] + step for step, count in enumerate(active)])
    order = torch.from_numpy(events).to(gates.device)
    identity = torch.eye(len(bias), device=gates.device)
    parts = identity, weight.T, torch.zeros_like(bias), bias
    # cuDNN wants them end to end in one buffer, and otherwise warns and copies.
    buffer = torch.cat([part.ravel() for part in parts])
    packed = buffer.split_with_sizes([part.numel() for part in parts])
    states, _ = torch.gru(
        gates[order],
        torch.from_numpy(active),
        gates.new_zeros(1, len(starts), len(weight)),
        [flat.view(part.shape) for flat, part in zip(packed, parts, strict=True)],
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
    )
    return states[order.argsort()]


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gates: Tensor, weight: Tensor, bias: Tensor, offsets: Indices) -> Tensor:
        given, matrix, biases = (part.detach().numpy() for part in (gates, weight, bias))
        ctx.walk = Walk(given, matrix, biases, offsets)
        return torch.from_numpy(ctx.walk.states)

    @staticmethod
    def backward(ctx: Any, by_state: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        by_gates, by_hidden = torch.from_numpy(ctx.walk.gradients(by_state.contiguous().numpy()))
        by_weight = torch.from_numpy(ctx.walk.previous).T @ by_hidden
        return by_gates, by_weight, by_hidden.sum(dim=0), None
