"""The sums of a training job."""

import math
from dataclasses import dataclass, field
from typing import Self, override

from fedpm_shared.masking.ring import Integers
from fedpm_shared.masking.totals import Totals
from fedpm_shared.prediction.architecture import TIMES
from fedpm_shared.prediction.result import BY_SITE, Calibration, OutcomeScores, Scores

BAND_STARTS = (1, 2, 3, 5, 9, 17, 33)
"""The shortest prefix of each band."""

CHANCE_STARTS = (0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)
"""The lowest chance in each bin of a calibration."""
OUTCOME_MODELS = ("personal", "federated", "alone")

VARIANCE_UNIT = 1e4
"""Squared days would outgrow the range of a sum."""

WORST_PRIVATE_LOSS = 5.0
"""Under differential privacy, a case's mean cross-entropy counts up to this."""


@dataclass(frozen=True)
class TargetCount(Totals):
    targets: int = 0
    sites_with_endings: int = 0
    """Those at which at least min_cases of the cases are finished."""
    sites_with_overlap: int = 0
    """Those whose training cases run on after their held-out ones began, despite --holdout time."""


@dataclass(frozen=True, eq=False)
class Update(Totals):
    levels: Integers
    """This round's coordinates of the weighted update."""
    targets: int = 0

    @override
    def is_possible(self) -> bool:
        return 0 <= self.targets < 2**40


@dataclass(frozen=True)
class Mean(Totals):
    total: float = 0
    count: float = 0

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


@dataclass(frozen=True)
class ScoreTotals(Totals):
    """One model's totals on some cases, for each field of Scores."""

    of: dict[str, Mean] = field(default_factory=lambda: dict.fromkeys(Scores.model_fields, Mean()))

    @override
    def is_possible(self) -> bool:
        positive = all(min(mean.total, mean.count) >= 0 for mean in self.of.values())
        return positive and (self.of["accuracy"].value or 0) <= 1

    def scores(self) -> Scores | None:
        means = {name: mean.value for name, mean in self.of.items()}
        return None if means["accuracy"] is None else Scores.model_validate(means)


@dataclass(frozen=True)
class RoundTotals(Totals):
    test: ScoreTotals = field(default_factory=ScoreTotals)
    validation: ScoreTotals = field(default_factory=ScoreTotals)
    percent: Mean = field(default_factory=Mean)
    """Over the sites in the spread: each one's accuracy, rounded to a whole percent."""
    percent_squared: Mean = field(default_factory=Mean)


@dataclass(frozen=True)
class RangeTotals(Totals):
    """By time head and weighted by cases: where each site would read the shared model's ranges."""

    low: dict[str, Mean] = field(default_factory=lambda: dict.fromkeys(TIMES, Mean()))
    high: dict[str, Mean] = field(default_factory=lambda: dict.fromkeys(TIMES, Mean()))

    @override
    def is_possible(self) -> bool:
        return all(0 < low < 0.5 < high < 1 for low, high in self.shares().values())

    def shares(self) -> dict[str, tuple[float, float]]:
        means = {head: (self.low[head].value, self.high[head].value) for head in TIMES}
        return {head: (low, high) for head, (low, high) in means.items() if low and high}


@dataclass(frozen=True)
class Band(Totals):
    """The hits on the prefixes of some lengths."""

    model: Mean = field(default_factory=Mean)
    ngram: Mean = field(default_factory=Mean)
    personal: Mean = field(default_factory=Mean)


@dataclass(frozen=True)
class ChanceBin(Totals):
    predicted: float = 0
    observed: float = 0
    prefixes: float = 0


@dataclass(frozen=True)
class OutcomeTotals(Totals):
    """For the fields of OutcomeScores."""

    share: Mean = field(default_factory=Mean)
    auc: dict[str, Mean] = field(default_factory=lambda: dict.fromkeys(OUTCOME_MODELS, Mean()))
    bands: dict[int, Mean] = field(default_factory=lambda: dict.fromkeys(BAND_STARTS, Mean()))
    bins: dict[float, ChanceBin] = field(
        default_factory=lambda: dict.fromkeys(CHANCE_STARTS, ChanceBin())
    )

    def scores(self, name: str) -> OutcomeScores:
        return OutcomeScores(
            name=name,
            share=self.share.value,
            auc={model: mean.value or 0 for model, mean in self.auc.items() if mean.count},
            auc_by_prefix={n: mean.value or 0 for n, mean in self.bands.items() if mean.count},
            calibration=[
                Calibration(
                    predicted=one.predicted / one.prefixes,
                    observed=one.observed / one.prefixes,
                    prefixes=round(one.prefixes),
                )
                for one in self.bins.values()
                if one.prefixes
            ],
        )


@dataclass(frozen=True)
class Variances(ScoreTotals):
    """Of the difference between two models' totals, in VARIANCE_UNIT."""

    @override
    def is_possible(self) -> bool:
        return all(min(mean.total, mean.count) >= 0 for mean in self.of.values())

    @override
    def scores(self) -> Scores | None:
        """Two standard errors of the difference between their means."""
        margins = {
            name: 2 * math.sqrt(mean.total * VARIANCE_UNIT) / mean.count
            for name, mean in self.of.items()
            if mean.count
        }
        return Scores.model_validate(margins) if margins else None


@dataclass(frozen=True)
class FinalTotals(Totals):
    federated: ScoreTotals = field(default_factory=ScoreTotals)
    ngram: ScoreTotals = field(default_factory=ScoreTotals)
    alone: ScoreTotals = field(default_factory=ScoreTotals)
    joined: ScoreTotals = field(default_factory=ScoreTotals)
    personal: ScoreTotals = field(default_factory=ScoreTotals)
    margin: Variances = field(default_factory=Variances)
    bands: dict[int, Band] = field(default_factory=lambda: dict.fromkeys(BAND_STARTS, Band()))
    outcomes: dict[int, OutcomeTotals] = field(default_factory=dict)
    """By their place in the job's settings."""

    @classmethod
    def zero(cls, outcomes: int) -> Self:
        return cls(outcomes=dict.fromkeys(range(outcomes), OutcomeTotals()))

    def scores(self) -> dict[str, Scores]:
        """By field of Metrics."""
        return {model: of for model in BY_SITE if (of := getattr(self, model).scores())}


@dataclass(frozen=True)
class PrivateTotals(Totals):
    """Noised totals, to which each held-out case adds between -1/2 and 1/2."""

    half_cases: float = 0
    accuracy: float = 0
    loss: float = 0
    timed: float = 0

    def scores(self) -> Scores:
        accuracy, loss = (
            min(max(0.5 + total / (2 * self.half_cases), 0), 1)
            for total in (self.accuracy, self.loss)
        )
        return Scores(accuracy=accuracy, cross_entropy=WORST_PRIVATE_LOSS * loss)
