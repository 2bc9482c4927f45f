"""A trained predictor and its file: safetensors, with all else that it needs as metadata."""

import json
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.settings.training import TrainSettings

FORMAT = 2


class Description(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[2] = 2
    architecture: Architecture
    vocabulary: tuple[str, ...]
    settings: TrainSettings
    """The job's: they give the preparation of events and the holdout."""
    predicts_times: bool
    """Whether the time heads exist and had timestamps to learn from."""
    knows_endings: bool = True
    """False if next to all of its training cases were open."""
    attributes: dict[str, tuple[str, ...]] = {}
    """In a personalized model: each attribute, with the values that it knows."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """It had no architecture, and always the same inputs and heads."""
        if stored.get("format") != 1:
            return stored
        job, activities = stored["settings"], len(stored["vocabulary"])
        times = {"next_time": 1, "remaining_time": 1} if job["times"] else {}
        architecture = {
            **{name: job[name] for name in ("embedding", "hidden", "layers", "readout")},
            "activities": activities,
            "features": 26 if times else 0,
            "heads": {"next_activity": activities + 2, **times},
            "attribute_values": sum(1 + len(known) for known in stored["attributes"].values()),
        }
        return {**stored, "format": FORMAT, "architecture": architecture}


@dataclass(frozen=True, eq=False)
class TrainedModel:
    description: Description
    weights: Weights

    def to_bytes(self) -> bytes:
        # A single key, because safetensors writes several in no fixed order.
        metadata = {"fedpm": self.description.model_dump_json()}
        return save(self.description.architecture.split(self.weights), metadata)

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        try:
            tensors = load(data)
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            text = header["__metadata__"]["fedpm"]
            if json.loads(text)["format"] > FORMAT:
                raise InputError(f"{name} was written by a newer fedpm. Upgrade to open it.")
            description = Description.model_validate_json(text)
            if description.architecture.layers > len(tensors):
                raise ValueError("layers are missing")
            shapes = description.architecture.shapes
            if {part: tensor.shape for part, tensor in tensors.items()} != shapes:
                raise ValueError("the tensors do not match the architecture")
            weights = np.concatenate([tensors[part].ravel() for part in shapes], dtype=np.float32)
            if not np.isfinite(weights).all():
                raise ValueError("a weight is not finite")
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{name} is damaged, or is not a predictor of fedpm. Give the --out folder of a "
                "training job first, and then the log."
            ) from error
        return cls(description, weights)
