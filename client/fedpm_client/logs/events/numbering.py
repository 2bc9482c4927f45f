"""Numbering distinct values in order of first appearance, batch by batch.

polars looks its categories up one after another, so each waits for memory once millions of case
ids outgrow the processor's cache. Here a whole batch probes a hash table at once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_FREE = -1
_SLOTS_PER_VALUE = 3
_SEEDS = (0x243F6A8885A308D3, 0x13198A2E03707344)


class Numbering:
    """Rows are told apart by 128 bits of hashes."""

    def __init__(self) -> None:
        self.count = 0
        self._hashes = np.empty((0, len(_SEEDS)), np.uint64)
        self._slots = np.full(1, _FREE, np.int32)

    def add(self, rows: pl.DataFrame) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The number of each row, and the places of the rows that took new ones."""
        first = self.count
        self._make_room(first + len(rows))
        hashes = self._hashes[first : first + len(rows)]
        for column, seed in enumerate(_SEEDS):
            hashes[:, column] = rows.hash_rows(seed).to_numpy()
        trial = np.arange(first, first + len(rows), dtype=np.int32)
        numbers, slots = self._find_or_insert(hashes, trial)

        new = np.flatnonzero(numbers == trial)
        self.count += len(new)
        self._hashes[first : self.count] = hashes[new]
        self._slots[slots[new]] = trial[: len(new)]
        return self._slots.take(slots) if len(new) else numbers, new

    def _make_room(self, values: int) -> None:
        if values <= len(self._hashes):
            return
        known = self._hashes[: self.count]
        size = 1 << (values * _SLOTS_PER_VALUE).bit_length()
        self._hashes = np.empty((size // _SLOTS_PER_VALUE, len(_SEEDS)), np.uint64)
        self._hashes[: self.count] = known
        self._slots = np.full(size, _FREE, np.int32)
        if self.count:
            self._find_or_insert(known, np.arange(self.count, dtype=np.int32))

    def _find_or_insert(
        self, hashes: NDArray[np.uint64], trial: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Linear probing. An unknown value takes the `trial` number of its first row."""
        mask = len(self._slots) - 1
        slots = hashes[:, 0].view(np.int64) & mask
        numbers, taken = self._probe(slots, hashes, trial)
        waiting = np.flatnonzero(taken)
        while len(waiting):
            slots[waiting] = onward = (slots[waiting] + 1) & mask
            numbers[waiting], taken = self._probe(onward, hashes[waiting], trial[waiting])
            waiting = waiting[taken]
        return numbers, slots

    def _probe(
        self, slots: NDArray[np.int64], hashes: NDArray[np.uint64], trial: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """The number in each slot, and whether it is another value's."""
        numbers = self._slots.take(slots)
        if len(free := np.flatnonzero(numbers == _FREE)):
            # Read as unsigned, a free slot is above every number.
            np.minimum.at(self._slots.view(np.uint32), slots[free], trial[free].view(np.uint32))
            numbers[free] = self._slots[slots[free]]
        differs = self._hashes.take(numbers, axis=0) != hashes
        return numbers, differs[:, 0] | differs[:, 1]
