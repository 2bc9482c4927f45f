"""What each head of the network provides."""

from abc import ABC, abstractmethod
from typing import Any

import polars as pl
from numpy.typing import NDArray
lazy from torch import Tensor

from fedpm_client.logs.log import EventLog
from fedpm_shared.prediction.model import Description
from fedpm_shared.prediction.recurrence import Indices, Singles

ByEvent = dict[str, NDArray[Any]]
"""Arrays with a row for each event."""


class Head(ABC):
    @abstractmethod
    def targets(self, log: EventLog, classes: Indices) -> NDArray[Any]:
        """What it should predict after each event. `classes` are those of the next activities."""

    @abstractmethod
    def loss(self, outputs: Tensor, targets: NDArray[Any]) -> Tensor:
        """Summed over the events."""

    @abstractmethod
    def scores(self, outputs: Singles, targets: NDArray[Any]) -> ByEvent:
        """Its fields of Scores, which are means of these. NaN where the target is unknown."""

    @abstractmethod
    def columns(self, outputs: Singles, model: Description, top: int) -> dict[str, pl.Series]:
        """Its part of the table of predictions."""
