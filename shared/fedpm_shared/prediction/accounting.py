"""How much noise a private job adds. It follows from the settings alone, and never from a log."""

import logging
import math
import warnings
from dataclasses import dataclass
from functools import lru_cache

from fedpm_shared.prediction.totals import PrivateTotals
from fedpm_shared.settings.training import PRIVATE_EPOCHS, TrainSettings

STEPS_PER_EPOCH = 32


@dataclass(frozen=True)
class NoisePlan:
    sample_rate: float
    """The chance of each case to be in a step's batch."""
    steps_per_round: int
    gradient_noise: float
    """The standard deviation, in multiples of the clipping norm."""
    score_noise: float
    """The standard deviation on each figure of a site's PrivateTotals."""

    @staticmethod
    def of(settings: TrainSettings) -> NoisePlan:
        cost = settings.privacy_cost()
        if cost is None:
            raise ValueError("The job has no differential privacy.")
        steps = math.ceil((settings.epochs or PRIVATE_EPOCHS) * STEPS_PER_EPOCH)
        rate = 1 / STEPS_PER_EPOCH
        gradient_noise = _noise(*cost, rate, steps * settings.rounds)
        one_case = math.sqrt(len(PrivateTotals().parts())) / 2
        return NoisePlan(rate, steps, gradient_noise, one_case * _noise(*cost, 1.0, 1))


@lru_cache(maxsize=16)
def _noise(epsilon: float, delta: float, sample_rate: float, steps: int) -> float:
    # Opacus takes over a second to import, and then takes over a root logger with no handler.
    logging.root.addHandler(placeholder := logging.NullHandler())
    from opacus.accountants import RDPAccountant
    from opacus.accountants.utils import get_noise_multiplier

    logging.root.removeHandler(placeholder)

    with warnings.catch_warnings():
        # The search passes through noise levels whose best order lies at an end of the list.
        warnings.filterwarnings("ignore", "Optimal order is the")
        noise = get_noise_multiplier(
            target_epsilon=epsilon,
            target_delta=delta,
            sample_rate=sample_rate,
            steps=steps,
            accountant="rdp",
            epsilon_tolerance=epsilon / 200,
            alphas=[*RDPAccountant.DEFAULT_ALPHAS, 96, 128, 256, 512],
        )
    return float(noise)
