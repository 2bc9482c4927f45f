"""Where a site trains: on CUDA if a small trial there is right and faster, and else on the CPU."""

import logging
import time
from collections.abc import Callable

import torch
from torch import Tensor

from fedpm_client.prediction.learning.descent import one_thread

logger = logging.getLogger("fedpm")

CPU = torch.device("cpu")
_REPEATS = 3
_TOLERANCE = 1e-3


def best_device(trial: Callable[[torch.device], Tensor]) -> torch.device:
    """`trial` gives the gradient of one batch."""
    if not torch.cuda.is_available():
        return CPU
    # With TF32, cuDNN would round the gates as it multiplies them by the identity.
    torch.backends.cudnn.rnn.fp32_precision = "ieee"  # type: ignore[attr-defined]
    return faster_of(CPU, torch.device("cuda"), trial)


def faster_of(
    trusted: torch.device, other: torch.device, trial: Callable[[torch.device], Tensor]
) -> torch.device:
    expected, seconds = _timed(trial, trusted)
    try:
        found, other_seconds = _timed(trial, other)
    except RuntimeError as error:
        logger.warning("Training on the CPU, since a trial on %s failed: %s", other, error)
        return trusted
    if not (found - expected).norm() <= _TOLERANCE * expected.norm():
        logger.warning("Training on the CPU, since a trial on %s gave other numbers.", other)
        return trusted
    return other if other_seconds < seconds else trusted


def _timed(trial: Callable[[torch.device], Tensor], device: torch.device) -> tuple[Tensor, float]:
    """The least of a few runs, since the first loads kernels."""
    seconds = []
    with one_thread(), torch.enable_grad():
        for _ in range(_REPEATS):
            start = time.perf_counter()
            gradient = trial(device).cpu()
            seconds.append(time.perf_counter() - start)
    return gradient, min(seconds)
