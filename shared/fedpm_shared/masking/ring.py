"""Vectors of fixed-point integers, added modulo a power of two."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fedpm_shared.wire.federation_pb2 import Part

Integers = NDArray[np.signedinteger]

STEP = 2.0**-24
"""The resolution of scores and totals. With 64 bits, they can reach 5e11."""

# Every site appends the total of its numbers. No sum overflows, so these totals add up too.
_CHECK = Part(bits=64, length=1)


def to_fixed(values: ArrayLike) -> NDArray[np.int64]:
    """Real numbers as multiples of STEP. Raises ValueError for what does not fit."""
    scaled = np.rint(np.asarray(values, np.float64).ravel() / STEP)
    if not np.all(np.abs(scaled) < 2.0**62):
        raise ValueError("a value is not finite, or too large to sum")
    return scaled.astype(np.int64)


def from_fixed(values: Integers) -> NDArray[np.float64]:
    return values.astype(np.float64) * STEP


def allowance(bits: int, share: float) -> int:
    """The largest magnitude that a site with this share of the range may add. While the shares
    total at most 1, no sum overflows."""
    margin_for_rounding = 1 - 1e-12
    return int(2.0 ** (bits - 1) * share * margin_for_rounding)


class RingVector:
    """The parts of a layout and a check word, in one buffer. Arithmetic wraps around."""

    def __init__(self, layout: Sequence[Part], data: bytes | None = None) -> None:
        self._layout = [(part.bits, part.length) for part in (*layout, _CHECK)]
        if any(part.bits not in (8, 16, 32, 64) for part in layout):
            raise ValueError("parts have 8, 16, 32 or 64 bits")
        self.nbytes = sum(bits // 8 * length for bits, length in self._layout)
        if data is not None and len(data) != self.nbytes:
            raise ValueError(f"a vector of {len(data)} bytes where {self.nbytes} are due")
        self._buffer = bytearray(self.nbytes if data is None else data)
        self._views = _split(self._buffer, self._layout)

    @property
    def parts(self) -> list[Integers]:
        """Writable views of the layout's parts."""
        return self._views[:-1]

    @property
    def is_intact(self) -> bool:
        """False while a mask is on it, and if any byte of it was damaged."""
        return bool(self._views[-1][0] == self._checksum())

    def seal(self) -> None:
        """Write the check word, once the parts are filled."""
        self._views[-1][0] = self._checksum()

    def add(self, vectors: Iterable[bytes]) -> None:
        self._apply(np.add, vectors)

    def subtract(self, vectors: Iterable[bytes]) -> None:
        self._apply(np.subtract, vectors)

    def __bytes__(self) -> bytes:
        return bytes(self._buffer)

    def _apply(self, operation: np.ufunc, vectors: Iterable[bytes]) -> None:
        # Neighbouring parts of one width are one array here, since a sum may have hundreds.
        runs = [
            (bits, sum(length for _, length in parts))
            for bits, parts in groupby(self._layout, key=itemgetter(0))
        ]
        views = _split(self._buffer, runs)
        for data in vectors:
            for ours, theirs in zip(views, _split(data, runs), strict=True):
                operation(ours, theirs, out=ours)

    def _checksum(self) -> int:
        totals = [part.sum(dtype=np.int64) for part in self.parts]
        return int(np.array(totals, np.int64).sum())


def _split(data: bytes | bytearray, layout: Iterable[tuple[int, int]]) -> list[Integers]:
    views, offset = [], 0
    for bits, length in layout:
        views.append(np.frombuffer(data, f"<i{bits // 8}", length, offset))
        offset += views[-1].nbytes
    return views
