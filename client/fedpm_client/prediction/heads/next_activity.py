"""The next activity, or the end of the case."""

from typing import override

import numpy as np
import polars as pl
lazy import torch

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.heads.head import ByEvent, Head
from fedpm_shared.prediction.model import Description
from fedpm_shared.prediction.recurrence import Indices, Singles

NO_TARGET = -1
"""What follows the last event of an open case."""
_OTHER = -2


class NextActivity(Head):
    @override
    def targets(self, log: EventLog, classes: Indices) -> Indices:
        return classes

    @override
    def loss(self, outputs: torch.Tensor, targets: Indices) -> torch.Tensor:
        classes = torch.from_numpy(targets).to(outputs.device)
        return torch.nn.functional.cross_entropy(
            outputs, classes, ignore_index=NO_TARGET, reduction="sum"
        )

    @override
    def scores(self, outputs: Singles, targets: Indices) -> ByEvent:
        chances = _log_softmax(outputs)
        surprise = -chances[np.arange(len(targets)), targets]
        chances[:, _OTHER] = -np.inf
        return choice_scores(chances.argmax(axis=1), surprise, targets)

    @override
    def columns(self, outputs: Singles, model: Description, top: int) -> dict[str, pl.Series]:
        """The likeliest steps. An unknown activity is never one."""
        chances, rows, columns = _log_softmax(outputs), np.arange(len(outputs)), {}
        chances[:, _OTHER] = -np.inf
        names = pl.Series([*model.vocabulary, None, None], dtype=pl.String)
        for rank in range(1, min(top, len(names) - 1) + 1):
            best, suffix = chances.argmax(axis=1), f"_{rank}" * (rank > 1)
            probability = pl.Series(np.exp(chances[rows, best]), dtype=pl.Float64)
            columns[f"next_activity{suffix}"] = names.gather(best)
            columns[f"ends{suffix}"] = pl.Series(best == model.architecture.end)
            columns[f"probability{suffix}"] = probability.round(4)
            chances[rows, best] = -np.inf
        return columns


def choice_scores(choices: Indices, surprise: Singles, targets: Indices) -> ByEvent:
    figures = {"accuracy": choices == targets, "cross_entropy": surprise}
    return {name: np.where(targets == NO_TARGET, np.nan, of) for name, of in figures.items()}


def _log_softmax(logits: Singles) -> Singles:
    scores: Singles = logits - logits.max(axis=1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return scores
