"""A duration's median: the absolute error of its logarithm is least there."""

from dataclasses import dataclass
from typing import override

import numpy as np
import polars as pl
lazy import torch

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.heads.head import ByEvent, Head
from fedpm_client.prediction.inputs.features import DAY, Seconds, from_scale, seconds_of, to_scale
from fedpm_shared.prediction.model import Description
from fedpm_shared.prediction.recurrence import Indices, Singles

_ONE_DAY = float(to_scale(np.array(DAY)))
_REMAINING_WEIGHT = 0.5


@dataclass(frozen=True)
class MedianTime(Head):
    name: str
    to_end: bool
    """Whether it runs to the end of the case, or to the next event. A case ends with its last."""

    @override
    def targets(self, log: EventLog, classes: Indices) -> Seconds:
        seconds, last = seconds_of(log), log.offsets[1:] - 1
        endings = np.where(log.finished, seconds[last], np.nan)
        following = np.repeat(endings, log.lengths) if self.to_end else np.roll(seconds, -1)
        following[last] = endings
        return (following - seconds).clip(0)

    @override
    def loss(self, outputs: torch.Tensor, targets: Seconds) -> torch.Tensor:
        expected = outputs.detach()
        actual = torch.from_numpy(to_scale(targets[:, None])).to(outputs.device)
        # Long waits make up most of the error in days. A weight that depends on the prefix alone
        # gives them more of the network's attention, and leaves the median where it is.
        weight = _REMAINING_WEIGHT if self.to_end else (expected - _ONE_DAY).clamp_(-2, 1).exp_()
        # The absolute error up to a constant: it has the same gradient, in fewer operations.
        return (outputs * (expected - actual).nan_to_num_().sign_().mul_(weight)).sum()

    @override
    def scores(self, outputs: Singles, targets: Seconds) -> ByEvent:
        return self.errors(from_scale(outputs[:, 0]), targets)

    def errors(self, expected: Seconds, targets: Seconds) -> ByEvent:
        return {f"{self.name}_mae_days": np.abs(expected - targets) / DAY}

    @override
    def columns(self, outputs: Singles, model: Description, top: int) -> dict[str, pl.Series]:
        if not model.predicts_times or (self.to_end and not model.knows_endings):
            return {}
        return {f"{self.name}_seconds": pl.Series(from_scale(outputs[:, 0]).round(3))}
