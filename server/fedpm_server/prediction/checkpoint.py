"""Where training stands after a round: all that the next one needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load, save

from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.description import Attribute
from fedpm_shared.prediction.result import Round


class TrainingHistory(BaseModel):
    targets: int
    """The training targets of all sites."""
    shows_endings: bool
    """Whether any site has enough finished cases."""
    overlaps: bool = False
    """Whether any site's training cases run on after its held-out ones began."""
    attributes: tuple[Attribute, ...] = ()
    """Those that the sites share."""
    span: float
    """Of the next round's updates."""
    rounds: list[Round] = []
    selected_round: int = 0
    holders: list[str] = []
    """The sites that have the current model."""


@dataclass
class Checkpoint:
    history: TrainingHistory
    weights: Weights
    selected: Weights
    moments: dict[str, Weights]
    """The server optimizer's."""

    def to_bytes(self) -> bytes:
        history = np.frombuffer(self.history.model_dump_json().encode(), np.uint8)
        models = {"weights": self.weights, "selected": self.selected}
        return save({"history": history, **models, **self.moments})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        history = TrainingHistory.model_validate_json(arrays.pop("history").tobytes())
        return cls(history, arrays.pop("weights"), arrays.pop("selected"), arrays)
