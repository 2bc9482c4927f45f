"""A log as discovery sees it: its variants, and how many cases have each."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fedpm_shared.discovery.kernel import Flags, Ints, Longs


@dataclass(frozen=True, eq=False)
class Traces:
    """Trace i is `codes[offsets[i]:offsets[i + 1]]`, may be empty, and stands for `weights[i]`
    cases. A code is an index in `activities`, or NONE."""

    activities: tuple[str, ...]
    offsets: Longs
    codes: Ints
    weights: Longs

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    @property
    def cases(self) -> int:
        return int(self.weights.sum())

    @property
    def events(self) -> int:
        return int(self.weights @ self.lengths)

    def variants(self) -> "Traces":
        """Each trace once, most frequent first. The order does not depend on that of the cases."""
        data, width = self.codes.astype(">i4").tobytes(), self.codes.itemsize
        spans = pairwise((self.offsets * width).tolist())
        cases: Counter[bytes] = Counter()
        for (start, end), weight in zip(spans, self.weights.tolist(), strict=True):
            cases[data[start:end]] += weight
        ranked = sorted(sorted(cases), key=cases.__getitem__, reverse=True)
        return Traces(
            self.activities,
            np.cumsum([0, *(len(trace) // width for trace in ranked)]),
            np.frombuffer(b"".join(ranked), ">i4").astype(np.int32),
            np.array([cases[trace] for trace in ranked], np.int64),
        )

    def reweighted(self, weights: Longs) -> "Traces":
        """With these weights, and without the traces whose weight is 0."""
        kept = weights > 0
        offsets = np.concatenate(([0], np.cumsum(self.lengths[kept])))
        codes = self.codes[np.repeat(kept, self.lengths)]
        return Traces(self.activities, offsets, codes, weights[kept])

    def only(self, kept: Flags) -> "Traces":
        return self.reweighted(self.weights * kept)

    def having(self, events: Flags) -> Flags:
        """For each trace, whether it has one of these events."""
        owners = np.searchsorted(self.offsets, np.flatnonzero(events), side="right") - 1
        return np.bincount(owners, minlength=len(self)) > 0
