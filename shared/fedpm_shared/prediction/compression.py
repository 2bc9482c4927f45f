"""Weights on the wire. The coordinator sees only a sum, so all sites use one scale and one
choice of coordinates, and neither comes from any site's current update."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.masking.ring import Integers, allowance
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.totals import Update
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import Model, Quantized

LARGEST_UPDATE = 16.0
"""No site moves a weight by more than this in a round, so a larger mean is corrupt."""

_BLOCK = 128
_FULL_SPAN = 128.0
_FIRST_SPAN = 1.0
_HEADROOM = 2.0


def encode_model(weights: Weights, bits: int) -> Model:
    if bits == 32:
        return Model(exact=weights.astype("<f4").tobytes())
    largest = np.maximum.reduceat(np.abs(weights), np.arange(0, len(weights), _BLOCK))
    scales = (largest.clip(1e-12) / allowance(bits, 1)).astype("<f4")
    levels = np.rint(weights / scales.repeat(_BLOCK)[: len(weights)]).astype(f"<i{bits // 8}")
    return Model(quantized=Quantized(levels=levels.tobytes(), scales=scales.tobytes()))


def decode_model(model: Model, bits: int, parameters: int) -> Weights:
    """Raises ValueError for anything but this many finite weights."""
    if model.HasField("quantized"):
        levels = np.frombuffer(model.quantized.levels, f"<i{bits // 8}")
        scales = np.frombuffer(model.quantized.scales, "<f4")
        if len(scales) != math.ceil(len(levels) / _BLOCK):
            raise ValueError("The model's scales do not match its weights.")
        weights = levels * scales.repeat(_BLOCK)[: len(levels)]
    else:
        weights = np.frombuffer(model.exact, "<f4")
    if len(weights) != parameters or not np.isfinite(weights).all():
        raise ValueError(f"The model is not made of {parameters} finite weights.")
    return np.array(weights, np.float32)


def digest_of(model: Model) -> bytes:
    return hashlib.sha256(model.SerializeToString(deterministic=True)).digest()


@dataclass(frozen=True)
class UpdateCode:
    """How the updates of one round become integers that can be summed."""

    bits: int
    span: float
    """The value of the largest integer."""
    coordinates: NDArray[np.int64]

    @classmethod
    def of(cls, settings: TrainSettings, parameters: int, number: int, span: float) -> UpdateCode:
        """A sparse job takes turns through the weights, in an order that the seed gives."""
        if settings.send_share == 1:
            return cls(settings.bits, span, np.arange(parameters))
        order = np.random.default_rng(settings.seed).permutation(parameters)
        count = math.ceil(settings.send_share * parameters)
        turn = np.arange((number - 1) * count, number * count)
        return cls(settings.bits, span, order[turn % parameters])

    def zero(self) -> Update:
        return Update(np.zeros(len(self.coordinates), f"i{self.bits // 8}"))

    @property
    def step(self) -> float:
        return self.span / 2.0 ** (self.bits - 1)

    def encode(self, update: Weights, weight: float, share: float) -> tuple[Integers, Weights]:
        """The weighted update within this share of the range, and what is left of it unsent."""
        chosen = update[self.coordinates].astype(np.float64).clip(-LARGEST_UPDATE, LARGEST_UPDATE)
        limit = allowance(self.bits, share)
        levels = (
            np.rint(chosen * weight / self.step).clip(-limit, limit).astype(f"i{self.bits // 8}")
        )
        return levels, update - self.decode(levels, weight or 1, len(update))

    def decode(self, levels: Integers, weight: float, parameters: int) -> Weights:
        """From a sum of encoded updates and of their weights, to their weighted mean."""
        update = np.zeros(parameters, np.float32)
        update[self.coordinates] = levels * (self.step / weight)
        return update

    def next_span(self, levels: Integers) -> float:
        """Twice what this sum needed, so a span that was too tight doubles."""
        if self.bits == 32:
            return self.span
        needed = float(np.abs(levels.astype(np.float64)).max()) * self.step
        return min(max(_HEADROOM * needed, self.span / 8), _FULL_SPAN)


def first_span(bits: int) -> float:
    return _FULL_SPAN if bits == 32 else _FIRST_SPAN
