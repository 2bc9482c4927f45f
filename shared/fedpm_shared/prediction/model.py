"""A trained predictor and its file: safetensors, with all else that it needs as metadata."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.description import FORMAT, Description
lazy from fedpm_shared.prediction.network import Network

_ALONE = "alone."


@dataclass(frozen=True, eq=False)
class TrainedModel:
    description: Description
    weights: Weights
    alone: Weights | None = None
    """In a site's own model: the same network trained alone, which its description mixes in."""

    @cached_property
    def networks(self) -> list[Network]:
        members = (self.weights, self.alone)
        return [Network(self.description.architecture, one) for one in members if one is not None]

    def changed(self, **description: object) -> Self:
        return replace(self, description=self.description.model_copy(update=description))

    def to_bytes(self) -> bytes:
        split = self.description.architecture.split
        tensors = split(self.weights)
        if self.alone is not None:
            tensors |= {_ALONE + name: part for name, part in split(self.alone).items()}
        # A single key, because safetensors writes several in no fixed order.
        return save(tensors, {"fedpm": self.description.model_dump_json()})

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
            networks = ["", _ALONE] if description.alone_shares else [""]
            parts = description.architecture.shapes.items()
            shapes = {network + part: shape for network in networks for part, shape in parts}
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
        return cls(description, *np.split(weights, len(networks)))
