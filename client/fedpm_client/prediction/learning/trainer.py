"""One round of training on one site's examples."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fedpm_client.logs.log import runs_of
from fedpm_client.prediction.heads.catalogue import HEADS
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.differentiable import DifferentiableNetwork
from fedpm_shared.prediction.recurrence import Indices
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.stopping import stop_if_asked

_MOMENTUM, _MEMORY = 0.9, 0.99

Gradient = Callable[[Tensor], Tensor]
"""From the weights to one step's gradient."""


@dataclass(frozen=True)
class Trainer:
    """It keeps nothing between rounds, so a round gives the same weights whenever it is run."""

    architecture: Architecture
    settings: TrainSettings
    examples: Examples
    epochs: float
    batch_size: int
    pace: Weights | float = 1.0
    """A factor on the learning rate, which may differ from weight to weight."""

    def train(self, weights: Weights, number: int) -> Weights:
        """The weights after round `number`."""
        random = np.random.default_rng([self.settings.seed, number, self.examples.events])
        drop = partial(_drop, share=self.settings.dropout, random=random)
        steps = [partial(self._gradient, cases, drop) for cases in self._batches(random)]
        return descend(
            torch.tensor(weights, device=best_device()), steps, self.settings, number, self.pace
        )

    def _batches(self, random: np.random.Generator) -> list[Indices]:
        cases = self.examples.cases
        order = np.concatenate([random.permutation(cases) for _ in range(math.ceil(self.epochs))])
        drawn = order[: math.ceil(self.epochs * cases)]
        return runs_of(drawn, self.examples.offsets, self.batch_size)

    def _gradient(
        self, cases: Indices, drop: Callable[[Tensor], Tensor], weights: Tensor
    ) -> Tensor:
        batch = self.examples.take(cases)
        network = DifferentiableNetwork(self.architecture, weights)
        (gradient,) = torch.autograd.grad(summed_loss(network(batch, drop), batch), weights)
        return gradient.div_(max(self.batch_size, batch.events))


def summed_loss(outputs: dict[str, Tensor], batch: Examples, side_weight: float = 1.0) -> Tensor:
    """`side_weight` is that of every head after the first."""
    first, *others = (HEADS[head].loss(of, batch.targets[head]) for head, of in outputs.items())
    return sum((side_weight * loss for loss in others), first)


def descend(
    weights: Tensor,
    steps: Sequence[Gradient],
    settings: TrainSettings,
    number: int,
    pace: Weights | float = 1.0,
) -> Weights:
    """AdamW on the flat vector. torch.optim would load torch's compiler, which takes longer than
    training on a small log."""
    start, mean, square = weights.clone(), torch.zeros_like(weights), torch.zeros_like(weights)
    paces = torch.as_tensor(pace, device=weights.device)
    with one_thread(), torch.enable_grad():
        for step, gradient_at in enumerate(steps, start=1):
            stop_if_asked()
            gradient = gradient_at(weights.detach().requires_grad_())
            if settings.strategy == "fedprox":
                gradient.add_(weights - start, alpha=settings.proximal_mu)
            mean.lerp_(gradient, 1 - _MOMENTUM)
            square.mul_(_MEMORY).addcmul_(gradient, gradient, value=1 - _MEMORY)
            done = (number - 1 + (step - 1) / len(steps)) / settings.rounds
            rate = settings.learning_rate * (1 - done if settings.anneal else 1)
            weights.mul_(1 - rate * settings.weight_decay)
            # The mean's bias is left in. It warms the fresh optimizer up in each round.
            scale = square.sqrt().add_(1e-6).div_(paces)
            weights.addcdiv_(mean, scale, value=-rate * math.sqrt(1 - _MEMORY**step))
    return weights.cpu().numpy()


def _drop(states: Tensor, share: float, random: np.random.Generator) -> Tensor:
    """Dropout from the site's own generator. torch's draws on one that all threads share."""
    if not (dropped := round(share * 256)):
        return states
    words = random.bit_generator.random_raw(math.ceil(states.numel() / 8))
    kept = words.view(np.uint8)[: states.numel()] >= dropped
    mask = kept.reshape(states.shape) * np.float32(256 / (256 - dropped))
    return states * torch.from_numpy(mask).to(states.device)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
