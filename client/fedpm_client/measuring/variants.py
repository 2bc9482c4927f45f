"""The variants of a log, as the keys of a table. Nearly every case may have a variant of its own,
so they are known by fingerprints, and spelled out only when asked for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.measuring.mixing import mixed
from fedpm_shared.arrays import Ints, Longs
from fedpm_shared.kernel import kernel
from fedpm_shared.measuring.totals import Key


class Variants(Sequence[Key]):
    def __init__(self, log: EventLog) -> None:
        self._log, self._codes = log, {name: code for code, name in enumerate(log.activities)}
        prints = _fingerprints(log.offsets, log.codes)
        self._prints, numbers = np.unique(prints, return_inverse=True)
        self.of_cases = numbers.astype(np.int32)
        self._examples = np.empty(len(self._prints), np.int64)
        self._examples[numbers] = np.arange(log.cases)

    def __len__(self) -> int:
        return len(self._prints)

    def __getitem__(self, index: int) -> Key:  # type: ignore[override]
        first, last = self._log.offsets[self._examples[index] : self._examples[index] + 2]
        return tuple(self._log.activities[code] for code in self._log.codes[first:last].tolist())

    def places_of(self, keys: Sequence[Key]) -> Longs:
        """UNKNOWN for one that no case follows."""
        codes = np.array([self._codes.get(name, UNKNOWN) for key in keys for name in key], np.int32)
        prints = _fingerprints(np.cumsum([0, *map(len, keys)]), codes)
        places = self._prints.searchsorted(prints)
        return np.where(places < self._prints.searchsorted(prints, "right"), places, UNKNOWN)


def _fingerprints(offsets: Longs, codes: Ints) -> NDArray[np.uint64]:
    prints = np.zeros(len(offsets) - 1, np.uint64)
    _fold(offsets, np.require(codes, np.int32, ["C", "W"]), prints)
    return prints


@kernel
def _fold(offsets: Longs, codes: Ints, prints: NDArray[np.uint64]) -> None:
    for case in range(len(prints)):
        for event in range(offsets[case], offsets[case + 1]):
            prints[case] = mixed(prints[case] + np.uint64(codes[event] + 2))
