"""Training and scoring with differential privacy for each case (Abadi et al., 2016).

Each site adds all the noise that its own guarantee needs. A case's id alone decides whether it
trains or is held out, so training and scoring touch disjoint cases, and each may spend the whole
budget. Nothing here draws on the job's seed.
"""

import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import ndtri
from torch import Tensor

from fedpm_client.logs.log import runs_of
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.learning.clipped_gradient import clipped_gradient
from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.device import CPU, best_device
from fedpm_client.prediction.scores.events import event_scores
from fedpm_client.prediction.scores.totals import by_case
from fedpm_client.privacy.outgoing import Summand
from fedpm_shared.prediction.accounting import NoisePlan
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.totals import WORST_PRIVATE_LOSS, PrivateTotals
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

CLIPPING_NORM = 4.0
_BATCH_SIZE = 4096


@dataclass(frozen=True)
class PrivateTraining:
    """What it has noised is on disk before it leaves, and is sent again if asked again."""

    lessons: Lessons
    store: Store

    def train(self, weights: Weights, number: int) -> Weights:
        """Rounds only go forwards, so each is paid for once."""
        last, _, trained = (self.store.get("round") or b"0").partition(b"\n")
        if number < int(last):
            raise RefusalError(Rule.ONCE)
        if number > int(last):
            settings = self.lessons.model.settings
            descent = Descent.of_round(settings, number, settings.weight_decay or 0)
            start, steps = torch.tensor(weights, device=self._device), self._plan.steps_per_round
            trained = descent.run(start, steps, self._noisy_gradient).tobytes()
            self.store.put("round", b"%d\n%b" % (number, trained))
        return np.frombuffer(trained, np.float32)

    def assess(self, weights: Weights, test: Lessons) -> Summand:
        if (stored := self.store.get("scores")) is None:
            spread = self._plan.score_noise
            totals = self._case_scores(weights, test).sum(axis=1)
            stored = (totals + spread * _normal(len(totals))).tobytes()
            self.store.put("scores", stored)
        return Summand("noised score totals", PrivateTotals(*np.frombuffer(stored)), support=None)

    @property
    def _plan(self) -> NoisePlan:
        return NoisePlan.of(self.lessons.model.settings)

    @cached_property
    def _device(self) -> torch.device:
        def trial(device: torch.device) -> Tensor:
            log, shape = self.lessons.log, self.lessons.model.architecture
            cases = np.arange(0, log.cases, round(1 / self._plan.sample_rate))
            batch = self.lessons.take(runs_of(cases, log.offsets, _BATCH_SIZE)[0])
            weights = torch.tensor(shape.initial_weights(0), device=device)
            return clipped_gradient(shape, weights, batch, CLIPPING_NORM)

        # A site with no training case must answer like any other.
        return best_device(trial) if self.lessons.log.cases else CPU

    def _noisy_gradient(self, weights: Tensor) -> Tensor:
        """It is not divided by the size of the batch, which is secret. Adam needs no scale."""
        plan, log, shape = self._plan, self.lessons.log, self.lessons.model.architecture
        drawn = np.flatnonzero(_uniform(log.cases) < plan.sample_rate)
        gradient = torch.from_numpy(plan.gradient_noise * CLIPPING_NORM * _normal(len(weights)))
        for batch in self.lessons.batches(runs_of(drawn, log.offsets, _BATCH_SIZE)):
            gradient += clipped_gradient(shape, weights, batch, CLIPPING_NORM).cpu()
        return gradient.float().to(weights.device)

    def _case_scores(self, weights: Weights, test: Lessons) -> NDArray[np.float64]:
        """The fields of PrivateTotals, with a column for each case that has a target."""
        scores = event_scores(TrainedModel(test.model, weights), test).figures
        nothing = np.full(test.log.events, np.nan)
        (hits, prefixes), (losses, _), (_, timed) = (
            by_case(scores.get(name, nothing), test.log.offsets)
            for name in ("accuracy", "cross_entropy", "next_time_mae_days")
        )
        totals = np.stack([prefixes, hits, losses / WORST_PRIVATE_LOSS, timed])
        means = totals[:, prefixes > 0] / prefixes[prefixes > 0]
        return np.asarray(np.nan_to_num(means).clip(0, 1) - 0.5)


def _uniform(count: int) -> NDArray[np.float64]:
    """Numbers in (0, 1) from the operating system's entropy."""
    return ((np.frombuffer(os.urandom(8 * count), np.uint64) >> np.uint64(12)) + 0.5) / 2.0**52


def _normal(count: int) -> NDArray[np.float64]:
    return np.asarray(ndtri(_uniform(count)))
