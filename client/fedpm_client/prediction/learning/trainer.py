"""Passes of one network over one site's cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fedpm_client.logs.log import runs_of
from fedpm_client.prediction.inputs.examples import Examples, Lessons
from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.device import best_device
from fedpm_client.prediction.learning.gradient import batch_gradient
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.effort import weight_decay_for
from fedpm_shared.prediction.recurrence import Indices


@dataclass(frozen=True)
class Trainer:
    lessons: Lessons
    epochs: float
    batch_size: int
    seed: int

    def train(self, weights: Weights, number: int, descent: Descent | None = None) -> Weights:
        """The weights after round `number`, by default at the rates that the job has there."""
        random = self.random(number)
        runs = self.runs(random)
        batches = self.lessons.batches(runs, random)
        return (descent or self.descent(number)).run(
            torch.tensor(weights, device=self.device),
            len(runs),
            lambda weights: self.gradient(weights, next(batches), random),
        )

    def descent(self, number: int) -> Descent:
        return Descent.of_round(self.lessons.model.settings, number, self.weight_decay)

    @cached_property
    def weight_decay(self) -> float:
        model = self.lessons.model
        chosen = weight_decay_for(max(self.lessons.targets, 1), len(model.vocabulary))
        return chosen if model.settings.weight_decay is None else model.settings.weight_decay

    def random(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, number, self.lessons.log.events])

    def runs(self, random: np.random.Generator) -> Sequence[Indices]:
        """The cases of each batch of a round."""
        log = self.lessons.log
        passes = [random.permutation(log.cases) for _ in range(math.ceil(self.epochs))]
        drawn = np.concatenate(passes)[: math.ceil(self.epochs * log.cases)]
        return runs_of(drawn, log.offsets, self.batch_size)

    def gradient(self, weights: Tensor, batch: Examples, random: np.random.Generator) -> Tensor:
        model = self.lessons.model
        total = batch_gradient(model.architecture, weights, batch, model.settings.dropout, random)
        return total.div_(max(self.batch_size, batch.events))

    @cached_property
    def device(self) -> torch.device:
        def trial(device: torch.device) -> Tensor:
            random, shape = self.random(0), self.lessons.model.architecture
            batch = self.lessons.take(self.runs(random)[0])
            weights = torch.tensor(shape.initial_weights(0), device=device)
            return self.gradient(weights, batch, random)

        return best_device(trial)
