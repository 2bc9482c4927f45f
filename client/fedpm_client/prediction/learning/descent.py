"""Gradient descent on a flat vector of weights."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.stopping import stop_if_asked

_MOMENTUM, _MEMORY = 0.9, 0.99

Factor = NDArray[np.floating] | float


@dataclass(frozen=True)
class Descent:
    """AdamW. torch.optim would load torch's compiler, which takes longer than training on a small
    log. It keeps nothing between calls, so a round gives the same weights whenever it is run."""

    first_rate: float
    last_rate: float
    weight_decay: Factor = 0.0
    proximal_mu: Factor = 0.0
    """How strongly the weights are held to their start."""
    pace: Factor = 1.0
    """A factor on the rate. Like the last two, it may differ from weight to weight."""

    @classmethod
    def of_round(cls, settings: TrainSettings, number: int, weight_decay: float) -> Descent:
        first, last = (
            settings.learning_rate * (1 - settings.anneal * done / settings.rounds)
            for done in (number - 1, number)
        )
        return cls(
            first, last, weight_decay, settings.proximal_mu * (settings.strategy == "fedprox")
        )

    def run(self, weights: Tensor, steps: int, gradient_at: Callable[[Tensor], Tensor]) -> Weights:
        start, mean, square = weights.clone(), torch.zeros_like(weights), torch.zeros_like(weights)
        decay, mu, pace = (
            torch.as_tensor(factor, dtype=weights.dtype, device=weights.device)
            for factor in (self.weight_decay, self.proximal_mu, self.pace)
        )
        is_held, is_paced, scale = bool(mu.any()), bool((pace != 1).any()), torch.empty_like(mean)
        with one_thread(), torch.enable_grad():
            for step in range(steps):
                stop_if_asked()
                gradient = gradient_at(weights)
                if is_held:
                    gradient.addcmul_(weights - start, mu)
                mean.lerp_(gradient, 1 - _MOMENTUM)
                square.mul_(_MEMORY).addcmul_(gradient, gradient, value=1 - _MEMORY)
                rate = self.first_rate + (self.last_rate - self.first_rate) * step / steps
                weights.addcmul_(weights, decay, value=-rate)
                torch.sqrt(square, out=scale).add_(1e-6)
                if is_paced:
                    scale.div_(pace)
                # The mean's bias is left in. It warms the fresh optimizer up in each round.
                weights.addcdiv_(mean, scale, value=-rate * math.sqrt(1 - _MEMORY ** (step + 1)))
        return weights.cpu().numpy()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch on the calling thread. These matrices are too small to share out, simulated sites
    have a core each, and a result must not depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
