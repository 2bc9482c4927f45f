"""Training the shared network together with parts that stay at the site.

The site's network is wider than the shared one: it knows the site's rare activities, its
attributes and the date. Each of its weights is the sum of a shared weight, if one has the same
meaning, and a local part.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.inheritance import NEW, shared_out, sources
from fedpm_shared.prediction.recurrence import Indices

NEWCOMER_STEPS = 4
"""One step in so many does without the local parts, so that the shared network works alone."""
TABLES = ("embedding.weight", "heads.weight", "seen.shift", "given.shift")
LOCAL_DECAY, LOCAL_PACE = 10, 0.4
"""What a site adds to a shared weight fades faster and learns more slowly, so it holds only what
the site's cases keep showing."""


@dataclass(frozen=True)
class JointTrainer:
    """Both trainers have the same cases and effort."""

    shared: Trainer
    own: Trainer

    @cached_property
    def no_parts(self) -> Weights:
        """With these, the site's network expects what the shared one does."""
        return shared_out(self.own.lessons.model, self.shared.lessons.model)[self._local]

    def joined(self, shared: Weights, parts: Weights) -> Weights:
        """The weights of the site's network."""
        weights: Weights = np.append(shared, np.float32(0))[self._sources]
        weights[self._local] += parts
        return weights

    def train(self, shared: Weights, parts: Weights, number: int) -> tuple[Weights, Weights]:
        """Both after round `number`."""
        random, device, count = self.own.random(number), self.own.device, len(shared)
        runs = self.own.runs(random)
        is_plain = (np.arange(len(runs)) + number) % NEWCOMER_STEPS == 0
        plain, full = (
            trainer.lessons.batches(list(compress(runs, turns)), random)
            for trainer, turns in ((self.shared, is_plain), (self.own, ~is_plain))
        )
        turns = iter(is_plain)
        # What has no shared weight reads one more that stays at zero, between the two vectors.
        places = torch.from_numpy(np.where(self._sources == NEW, count, self._sources)).to(device)
        local = torch.from_numpy(self._local).to(device)

        def gradient_at(weights: Tensor) -> Tensor:
            gradient = torch.zeros_like(weights)
            if next(turns):
                gradient[:count] = self.shared.gradient(weights[:count], next(plain), random)
                return gradient
            joined = weights.index_select(0, places).index_add_(0, local, weights[count + 1 :])
            by_joined = self.own.gradient(joined, next(full), random)
            gradient.index_add_(0, places, by_joined)[count] = 0
            gradient[count + 1 :] = by_joined.index_select(0, local)
            return gradient

        start = torch.from_numpy(np.concatenate([shared, [0], parts], dtype=np.float32))
        weights = self._descent(number, count).run(start.to(device), len(runs), gradient_at)
        return weights[:count], weights[count + 1 :]

    def _descent(self, number: int, count: int) -> Descent:
        usual = self.own.descent(number)
        is_part = np.arange(count + 1 + len(self._local)) > count
        is_added = np.append(np.zeros(count + 1, bool), self._sources[self._local] != NEW)
        return replace(
            usual,
            weight_decay=np.where(is_added, LOCAL_DECAY, 1) * usual.weight_decay,
            proximal_mu=np.where(is_part, 0, usual.proximal_mu),
            pace=np.where(is_added, LOCAL_PACE, 1),
        )

    @cached_property
    def _sources(self) -> Indices:
        return sources(self.own.lessons.model, self.shared.lessons.model)

    @cached_property
    def _local(self) -> Indices:
        """The weights that have a local part: all new ones, the biases and the tables."""
        is_local = self._sources == NEW
        for name, part in self.own.lessons.model.architecture.split(is_local).items():
            part |= name in TABLES or name.endswith(".bias")
        return np.flatnonzero(is_local)
