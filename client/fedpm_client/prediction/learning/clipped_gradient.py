"""The sum of the cases' gradients, each clipped to a norm.

Every layer is linear in its weights, so a case's gradient is the product of its events' inputs
and the gradients of their outputs. One backward pass gives those for the whole batch, where
Opacus's own GRU takes a step of Python for each event. A test checks one against the other.
"""

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fedpm_client.prediction.heads.loss import gradients
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.learning.gradient import stand_in_loss
from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.differentiable import DifferentiableNetwork
from fedpm_shared.prediction.recurrence import Indices, Singles, multiply


def clipped_gradient(
    architecture: Architecture, weights: Tensor, batch: Examples, norm: float
) -> Tensor:
    network = _RecordingNetwork(architecture, weights.detach().requires_grad_())
    outputs = network(batch)
    shifts = network.parts.get("given.shift", outputs.new_empty(0, 0))
    found = gradients(architecture, outputs.numpy(force=True), shifts.numpy(force=True), batch)
    by_outputs = torch.autograd.grad(stand_in_loss(outputs, found.by_outputs), network.outputs)
    recorded = zip(network.inputs, by_outputs, network.factors, strict=True)
    layers = [(x, by if factor is None else by * factor) for x, by, factor in recorded]
    if architecture.has_distributions:
        # The table is a layer from the next activity to the time heads, which come last. What
        # follows an open case has no known time here, and so no gradient.
        given = functional.one_hot(network.array(batch.classes.clip(0)), len(shifts))
        layers.append((given.float(), network.array(found.by_outputs[:, architecture.classes :])))
    on_cpu = ((x.numpy(force=True), by.contiguous().numpy(force=True)) for x, by in layers)
    squares = np.sum([_squared_norms(*layer, batch.offsets) for layer in on_cpu], axis=0)
    # A case whose gradient overflows adds nothing, so that it cannot spoil the others'.
    factors = np.nan_to_num(norm / np.sqrt(squares).clip(norm)).astype(np.float32)
    by_event = network.array(factors.repeat(np.diff(batch.offsets)))[:, None]
    return torch.cat([(x.T @ (by * by_event).nan_to_num_()).ravel() for x, by in layers])


class _RecordingNetwork(DifferentiableNetwork):
    """Notes each layer's inputs and outputs, in the order of the weights. An input of ones stands
    for the bias, which follows its weight in the flat vector."""

    def __init__(self, architecture: Architecture, weights: Tensor) -> None:
        super().__init__(architecture, weights)
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self.factors: list[Tensor | None] = []
        """What turns the gradient by the noted output into that by the layer's own."""

    def embed(self, tokens: Indices) -> Tensor:
        rows = self.weights.new_zeros(len(tokens), len(self.parts["embedding.weight"]))
        self._note(rows.scatter_(1, self.array(tokens), 1), outputs := super().embed(tokens))
        return outputs

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        self._note(_with_ones(inputs), outputs := super().linear(name, inputs))
        return outputs

    def recur(self, name: str, gates: Tensor, offsets: Indices) -> Tensor:
        """The state's part of the gates has the gradient of the input's part, but for the new
        gate, where the reset gate scales it."""
        states = super().recur(name, gates, offsets)
        with torch.no_grad():
            previous = states.roll(1, dims=0).index_fill_(0, self.array(offsets[:-1]), 0)
            given, weight, bias = (
                part[..., : states.shape[1]]
                for part in (gates, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"])
            )
            reset = torch.addmm(given + bias, previous, weight).sigmoid_()
        factor = functional.pad(reset, (2 * states.shape[1], 0), value=1)
        self._note(_with_ones(previous), gates, factor)
        return states

    def _note(self, inputs: Tensor, outputs: Tensor, factor: Tensor | None = None) -> None:
        self.inputs.append(inputs)
        self.outputs.append(outputs)
        self.factors.append(factor)


def _with_ones(inputs: Tensor) -> Tensor:
    return functional.pad(inputs.detach().nan_to_num(), (0, 1), value=1)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _squared_norms(inputs: Singles, by_outputs: Singles, offsets: Indices) -> NDArray[np.float64]:
    """For each case, the squared norm of its gradient in one layer."""
    squares = np.zeros(len(offsets) - 1)
    gradient = np.empty((inputs.shape[1], by_outputs.shape[1]), np.float32)
    for case in range(len(squares)):
        first, last = offsets[case], offsets[case + 1]
        multiply(inputs[first:last].T.copy(), by_outputs[first:last], gradient)
        total = 0.0
        for value in gradient.ravel():
            total += np.float64(value) ** 2
        squares[case] = total
    return squares
