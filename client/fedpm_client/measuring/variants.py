"""The variants of a log, as the keys of a table. Nearly every case may have a variant of its own,
so they are known by fingerprints, and spelled out only when asked for."""

from collections.abc import Sequence

import numpy as np

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_shared.arrays import Longs
from fedpm_shared.fingerprints import distinct_traces, fingerprints
from fedpm_shared.measuring.totals import Key


class Variants(Sequence[Key]):
    def __init__(self, log: EventLog) -> None:
        self._log, self._codes = log, {name: code for code, name in enumerate(log.activities)}
        self._prints, self._examples, numbers = distinct_traces(log.offsets, log.codes)
        self.of_cases = numbers.astype(np.int32)

    def __len__(self) -> int:
        return len(self._prints)

    def __getitem__(self, index: int) -> Key:  # type: ignore[override]
        first, last = self._log.offsets[self._examples[index] : self._examples[index] + 2]
        return tuple(self._log.activities[code] for code in self._log.codes[first:last].tolist())

    def places_of(self, keys: Sequence[Key]) -> Longs:
        """UNKNOWN for one that no case follows."""
        codes = np.array([self._codes.get(name, UNKNOWN) for key in keys for name in key], np.int32)
        prints = fingerprints(np.cumsum([0, *map(len, keys)]), codes)
        places = self._prints.searchsorted(prints)
        return np.where(places < self._prints.searchsorted(prints, "right"), places, UNKNOWN)
