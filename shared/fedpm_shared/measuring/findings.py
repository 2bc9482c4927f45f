"""The differences between one group of cases and the others, less those that chance explains."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fedpm_shared.arrays import Floats
from fedpm_shared.measuring.histograms import (
    chance_of_longer,
    lead_at_the_median,
    middles,
    percentiles,
)
from fedpm_shared.measuring.result import Finding, Subject
from fedpm_shared.measuring.totals import Table

_FALSE_ALARMS = 0.002
"""The chance of any finding for one subject, between two random parts of one log."""
_FEWEST_CASES = 15
_LEAST_RATIO, _LEAST_SHARE = 1.1, 0.02
_NOISE = 1.15
"""Samples and joined bins add this much to the variance."""
_BEHIND_THE_GAP = 2.5
"""Standard errors for a step that only explains a gap which is certain already."""
_MOST = 200


@dataclass(frozen=True)
class Comparison:
    """Both have the same rows."""

    own: Mapping[str, Table]
    others: Mapping[str, Table]
    min_cases: int
    unseen_cases: int
    """The most cases that the sites may have withheld from any one cell."""

    def findings(self) -> list[Finding]:
        gap = self._durations("throughput", "throughput")
        return [
            *gap,
            *self._rates("rule", "met", "broken"),
            *self._rates("norm", "norm", "norm"),
            *self._times(gap[0].own - gap[0].others if gap else 0),
            *self._durations("wait", "steps"),
            *self._activities(),
        ]

    def _durations(self, subject: Subject, name: str) -> list[Finding]:
        """By the test of Mann and Whitney or, for groups that differ more in the middle than at
        their ends, by Mood's. A case counts once, however often it repeats a step."""
        ours, theirs = self.own[name].totals, self.others[name].totals
        sizes = [np.minimum(one.cases, one.histograms.sum(axis=1))[:-1] for one in (ours, theirs)]
        rows, found = np.flatnonzero(np.minimum(*sizes) >= _FEWEST_CASES), []
        for row in rows.tolist():
            pair = np.stack([ours.histograms[row], theirs.histograms[row]])
            own, others = percentiles(pair, (0.5,), self.min_cases)[:, 0].tolist()
            error = math.copysign(
                math.sqrt(_NOISE * sum(1 / size[row] for size in sizes)), own - others
            )
            leads = (chance_of_longer(*pair) - 0.5) * math.sqrt(12), lead_at_the_median(*pair) * 2
            is_certain = max(lead / error for lead in leads) > _certain(len(leads) * len(rows))
            if is_certain and max(own, others) > _LEAST_RATIO * min(own, others):
                found.append(
                    (
                        abs(own - others) * sizes[0][row],
                        self._finding(subject, name, row, own, others),
                    )
                )
        return _largest_first(found)

    def _times(self, gap: float) -> list[Finding]:
        """Time for each finished case. Unlike medians, it adds up to the mean throughput."""
        sides = self.own, self.others
        cases = [side["throughput"].totals.cases[0] for side in sides]
        if min(cases) < _FEWEST_CASES:
            return []
        means = [
            side["finished_steps"].totals.time[:-1] / n
            for side, n in zip(sides, cases, strict=True)
        ]
        # The side with more time may owe it to a few cases, so the larger variance counts.
        squares = [_sum_of_squares(side["steps"]) for side in sides]
        apart = squares[0] / cases[0] ** 2 + squares[1] / cases[1] ** 2
        variance = np.maximum(apart, (squares[0] + squares[1]) / cases[0] / cases[1])
        change = means[0] - means[1]
        # The others may have withheld cases that are like ours.
        ours, theirs = (side["finished_steps"].totals for side in sides)
        doubt = self.unseen_cases * ours.time[:-1] / ours.cases[:-1].clip(1) / cases[1]
        scores = np.where(change > 0, change - doubt, -change) / np.sqrt(_NOISE * variance + 1e-12)
        scores *= np.where(change > 0, ours.cases[:-1], theirs.cases[:-1]) >= _FEWEST_CASES
        needed = np.where(change * gap > 0, _BEHIND_THE_GAP, _certain(len(change)))
        notable = np.abs(change) > _LEAST_SHARE / 2 * max(mean.sum() for mean in means)
        return _largest_first(
            [
                (
                    abs(change[row]),
                    self._finding("time", "steps", row, means[0][row], means[1][row]),
                )
                for row in np.flatnonzero((scores > needed) & notable).tolist()
            ]
        )

    def _rates(self, subject: Subject, kept: str, broken: str) -> list[Finding]:
        if kept not in self.own:
            return []
        # The norm's one table has its fitting cases first, and the deviating ones last.
        good, bad = (slice(0, 1), slice(2, 3)) if kept == broken else (slice(-1),) * 2
        sides = [
            (side[kept].totals.cases[good], side[broken].totals.cases[bad])
            for side in (self.own, self.others)
        ]
        return self._shares(subject, kept, *((met, met + missed) for met, missed in sides))

    def _activities(self) -> Iterator[Finding]:
        totals = [side["activities"].totals for side in (self.own, self.others)]
        cases = [
            np.full(len(totals[0].cases) - 1, side["cases"].totals.cases[0])
            for side in (self.own, self.others)
        ]
        yield from self._shares(
            "activity", "activities", *zip((one.cases[:-1] for one in totals), cases, strict=True)
        )
        yield from self._shares(
            "rework", "activities", *zip((one.repeating[:-1] for one in totals), cases, strict=True)
        )

    def _shares(
        self,
        subject: Subject,
        name: str,
        ours: tuple[Floats, Floats],
        theirs: tuple[Floats, Floats],
    ) -> list[Finding]:
        """Each side is some cases, and the cases that they are a share of."""
        (own_cases, own_size), (other_cases, other_size) = ours, theirs
        own_size, other_size = own_size.clip(1), other_size.clip(1)
        own, others = (own_cases / own_size).clip(0, 1), (other_cases / other_size).clip(0, 1)
        pooled = (own * own_size + others * other_size) / (own_size + other_size)
        variance = pooled * (1 - pooled) * (1 / own_size + 1 / other_size)
        # Counts from different samples differ by chance even where every case has the activity.
        variance += (_NOISE - 1) * 2 * pooled / np.minimum(own_size, other_size)
        change = np.abs(own - others)
        scores = (change - self.unseen_cases / other_size) / np.sqrt(variance + 1e-12)
        certain = (scores > _certain(len(own))) & (
            np.minimum(own_size, other_size) >= _FEWEST_CASES
        )
        return _largest_first(
            [
                (change[row], self._finding(subject, name, row, own[row], others[row]))
                for row in np.flatnonzero(certain & (change > _LEAST_SHARE)).tolist()
            ]
        )

    def _finding(
        self, subject: Subject, table: str, row: int, own: float, others: float
    ) -> Finding:
        names = [] if subject == "norm" else list(self.own[table].keys[row])
        return Finding(
            subject=subject, names=names, own=float(f"{own:.6g}"), others=float(f"{others:.6g}")
        )


def _certain(tests: int) -> float:
    """The standard errors that one of this many tests must reach (Bonferroni)."""
    return NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(tests, 1))


def _sum_of_squares(steps: Table) -> Floats:
    """Of each case's time in a step, about."""
    totals = steps.totals
    squares = totals.histograms @ middles(totals.histograms.shape[1]) ** 2
    scaled: Floats = squares * totals.counts / totals.cases.clip(1)
    return scaled[:-1]


def _largest_first(found: list[tuple[float, Finding]]) -> list[Finding]:
    return [finding for _, finding in sorted(found, key=lambda pair: -pair[0])[:_MOST]]
