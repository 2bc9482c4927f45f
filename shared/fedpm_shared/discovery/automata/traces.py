"""A log as discovery sees it: its variants, and how many cases have each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedpm_shared.arrays import NONE, Flags, Ints, Longs
from fedpm_shared.fingerprints import distinct_traces
from fedpm_shared.kernel import kernel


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

    @cached_property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    @cached_property
    def cases(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def events(self) -> int:
        return int(self.weights @ self.lengths)

    @cached_property
    def marked(self) -> tuple[Longs, Ints, Longs]:
        """Offsets, symbols and weights, with an end mark after each trace."""
        symbols = np.insert(self.codes, self.offsets[1:], len(self.activities))
        return self.offsets + np.arange(len(self.offsets)), symbols, self.weights

    def variants(self) -> Traces:
        """Each trace once, most frequent first. The order does not depend on that of the cases."""
        _, examples, numbers = distinct_traces(self.offsets, self.codes)
        cases = np.bincount(numbers, self.weights, len(examples)).astype(np.int64)
        ranked = np.argsort(-cases, kind="stable")
        offsets = np.concatenate(([0], np.cumsum(self.lengths[examples[ranked]])))
        codes = np.empty(offsets[-1], np.int32)
        source = np.require(self.codes, np.int32, ["C", "W"])
        _copy_runs(source, self.offsets[examples[ranked]], offsets, codes)
        return Traces(self.activities, offsets, codes, cases[ranked])

    def reweighted(self, weights: Longs) -> Traces:
        """With these weights, and without the traces whose weight is 0."""
        kept = weights > 0
        offsets = np.concatenate(([0], np.cumsum(self.lengths[kept])))
        codes = self.codes[np.repeat(kept, self.lengths)]
        return Traces(self.activities, offsets, codes, weights[kept])

    def only(self, kept: Flags) -> Traces:
        return self.reweighted(self.weights * kept)

    def known(self) -> Traces:
        """Without the traces that have an unknown activity, which no model can follow."""
        unknown = np.searchsorted(self.offsets, np.flatnonzero(self.codes == NONE), side="right")
        return self.only(np.bincount(unknown - 1, minlength=len(self)) == 0)

    def sample(self, events: int, random: np.random.Generator) -> Traces:
        """Random cases whose traces have about this many events, or all if they have fewer. The
        most frequent trace always stays."""
        if len(self.codes) <= events:
            return self
        weights = random.binomial(self.weights, events / len(self.codes))
        weights[0] = max(weights[0], 1)
        return self.reweighted(weights).variants()


@kernel
def _copy_runs(source: Ints, starts: Longs, offsets: Longs, target: Ints) -> None:
    """An index for each event would take several times the memory of the events."""
    for run in range(len(starts)):
        for place in range(offsets[run], offsets[run + 1]):
            target[place] = source[starts[run] + place - offsets[run]]
