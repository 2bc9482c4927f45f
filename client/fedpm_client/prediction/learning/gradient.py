"""The gradient of one batch."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fedpm_client.prediction.heads.loss import gradients
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.differentiable import DifferentiableNetwork
from fedpm_shared.prediction.recurrence import Singles


def batch_gradient(
    shape: Architecture,
    weights: Tensor,
    batch: Examples,
    dropout: float,
    random: np.random.Generator,
) -> Tensor:
    """Of the loss summed over the batch's events, so the gradients of its parts add up."""
    network = DifferentiableNetwork(shape, weights.detach().requires_grad_())
    outputs = network(batch, partial(_drop, share=dropout, random=random))
    shifts = network.parts.get("given.shift", outputs.new_empty(0))
    found = gradients(shape, outputs.numpy(force=True), shifts.numpy(force=True), batch)
    (gradient,) = torch.autograd.grad(stand_in_loss(outputs, found.by_outputs), network.weights)
    # The table is the last of the weights.
    gradient[len(gradient) - shifts.numel() :] = network.array(found.by_shifts.ravel())
    return gradient


def stand_in_loss(outputs: Tensor, by_outputs: Singles) -> Tensor:
    """A number with this gradient. Given the gradient itself, torch would import sympy."""
    return outputs.ravel().dot(torch.from_numpy(by_outputs.ravel()).to(outputs.device))


def _drop(states: Tensor, share: float, random: np.random.Generator) -> Tensor:
    """Dropout from the site's own generator. torch's draws on one that all threads share."""
    if not (dropped := round(share * 256)):
        return states
    words = random.bit_generator.random_raw(math.ceil(states.numel() / 8))
    kept = words.view(np.uint8)[: states.numel()] >= dropped
    mask = kept.reshape(states.shape) * np.float32(256 / (256 - dropped))
    return states * torch.from_numpy(mask).to(states.device)
