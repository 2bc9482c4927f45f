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
from fedpm_shared.prediction.differentiable import DifferentiableNetwork, recur
from fedpm_shared.prediction.recurrence import Indices, Singles, multiply, previous_states


def clipped_gradient(
    architecture: Architecture, weights: Tensor, batch: Examples, norm: float
) -> Tensor:
    network = _RecordingNetwork(architecture, weights.detach().requires_grad_())
    outputs = network(batch)
    shifts = network.parts.get("given.shift", outputs.new_empty(0, 0))
    found = gradients(architecture, outputs.detach().numpy(), shifts.detach().numpy(), batch)
    by_heads = torch.from_numpy(found.by_outputs)
    by_outputs = torch.autograd.grad(stand_in_loss(outputs, found.by_outputs), network.outputs)
    layers = list(zip(network.inputs, by_outputs, strict=True))
    if architecture.has_distributions:
        # The table is a layer from the next activity to the time heads, which come last. What
        # follows an open case has no known time here, and so no gradient.
        given = functional.one_hot(torch.from_numpy(batch.classes.clip(0)), len(shifts))
        layers.append((given.float(), by_heads[:, architecture.classes :]))
    squares = np.sum(
        [_squared_norms(x.numpy(), by.contiguous().numpy(), batch.offsets) for x, by in layers],
        axis=0,
    )
    # A case whose gradient overflows adds nothing, so that it cannot spoil the others'.
    factors = np.nan_to_num(norm / np.sqrt(squares).clip(norm)).astype(np.float32)
    by_event = torch.from_numpy(factors.repeat(np.diff(batch.offsets)))[:, None]
    return torch.cat([(x.T @ (by * by_event).nan_to_num_()).ravel() for x, by in layers])


class _RecordingNetwork(DifferentiableNetwork):
    """Notes each layer's inputs and outputs, in the order of the weights. An input of ones stands
    for the bias, which follows its weight in the flat vector."""

    def __init__(self, architecture: Architecture, weights: Tensor) -> None:
        super().__init__(architecture, weights)
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []

    def embed(self, tokens: Indices) -> Tensor:
        rows = len(self.parts["embedding.weight"])
        self.inputs.append(torch.zeros(len(tokens), rows).scatter_(1, self.array(tokens), 1))
        self.outputs.append(super().embed(tokens))
        return self.outputs[-1]

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        outputs = super().linear(name, inputs)
        self._note(inputs, outputs)
        return outputs

    def recur(self, name: str, gates: Tensor, offsets: Indices) -> Tensor:
        # With a row of bias for each event, its gradient is that of the layer's output there.
        bias = self.parts[f"{name}.bias"].expand_as(gates)
        states = recur(gates, self.parts[f"{name}.weight"], bias, offsets)
        self._note(self.array(previous_states(states.detach().numpy(), offsets)), bias)
        return states

    def _note(self, inputs: Tensor, outputs: Tensor) -> None:
        self.inputs.append(functional.pad(inputs.detach().nan_to_num(), (0, 1), value=1))
        self.outputs.append(outputs)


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
