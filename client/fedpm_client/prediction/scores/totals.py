"""From each event's scores to totals. A figure that rests on too few cases is zero."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.inputs.features import positions_of
from fedpm_client.prediction.scores.events import ByEvent
from fedpm_client.privacy.sampling import OUTLYING
from fedpm_shared.prediction.recurrence import Indices
from fedpm_shared.prediction.totals import (
    BAND_STARTS,
    VARIANCE_UNIT,
    Band,
    Mean,
    ScoreTotals,
    Variances,
)

Floats = NDArray[np.float64]

_MOST_VARIANCE = 1e9


@dataclass(frozen=True)
class Tally:
    """Adds up the scores of the cases with these offsets."""

    offsets: Indices
    min_cases: int = 1
    caps_errors: bool = False
    """Whether a case's time errors count for no more than OUTLYING times the third largest."""

    def totals(self, scores: ByEvent) -> ScoreTotals:
        cases = self._by_case(scores).items()
        means = {name: Mean(sums.sum(), counts.sum()) for name, (sums, counts) in cases}
        return ScoreTotals(ScoreTotals().of | means)

    def variances(self, scores: ByEvent, rival: ByEvent | None = None) -> Variances:
        """Of the totals less the rival's. Cases are drawn, and not prefixes, which resemble the
        others of their case."""
        means, theirs = {}, self._by_case(rival or {})
        for name, (sums, counts) in self._by_case(scores).items():
            gains = sums - theirs.get(name, (0, 0))[0]
            squares = np.square(gains - counts * gains.sum() / counts.sum()).sum()
            means[name] = Mean(min(squares / VARIANCE_UNIT, _MOST_VARIANCE), counts.sum())
        return Variances(Variances().of | means)

    def bands(self, model: ByEvent, ngram: ByEvent, personal: ByEvent) -> dict[int, Band]:
        """The hits of each by length of prefix. Prefixes in bands that too few cases reach join
        the last band that enough do. Left out, they would show as the total minus the bands."""
        positions, bands = positions_of(self.offsets), dict.fromkeys(BAND_STARTS, Band())
        left = ~np.isnan(ngram["accuracy"])
        for start in reversed(BAND_STARTS):
            if np.count_nonzero(left & (positions == start)) >= self.min_cases:
                within = left & (positions >= start)
                hits = (of["accuracy"][within] for of in (model, ngram, personal) if of)
                bands[start] = Band(*(Mean(of.sum(dtype=np.float64), len(of)) for of in hits))
                left &= ~within
        return bands

    def fewest_cases(self, scores: ByEvent) -> int | None:
        """The fewest cases behind any figure of these totals, or None if all are zero."""
        counts = [np.count_nonzero(counts) for _, counts in self._by_case(scores).values()]
        if not counts:
            return None
        scored = positions_of(self.offsets)[~np.isnan(scores["accuracy"])]
        counts += [np.count_nonzero(scored == start) for start in BAND_STARTS]
        return int(min(count for count in counts if count >= self.min_cases))

    def _by_case(self, scores: ByEvent) -> dict[str, tuple[Floats, Floats]]:
        enough = {}
        for name, values in scores.items():
            sums, counts = by_case(values, self.offsets)
            if np.count_nonzero(counts) >= self.min_cases:
                if self.caps_errors and name.endswith("_days"):
                    sums = sums.clip(max=OUTLYING * np.sort(sums)[-3:][0])
                enough[name] = sums, counts
        return enough if "accuracy" in enough else {}


def by_case(values: NDArray[np.floating], offsets: Indices) -> tuple[Floats, Floats]:
    """Each case's sum of the figures that are known, and their number."""
    cases, known = len(offsets) - 1, ~np.isnan(values)
    case_of_event = np.repeat(np.arange(cases), np.diff(offsets))[known]
    sums = np.bincount(case_of_event, values[known], cases).astype(np.float64)
    return sums, np.bincount(case_of_event, minlength=cases).astype(np.float64)
