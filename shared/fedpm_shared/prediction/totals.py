"""The sums of a training job."""

from dataclasses import dataclass, field
from typing import override

from fedpm_shared.masking.ring import Integers
from fedpm_shared.masking.totals import Totals
from fedpm_shared.prediction.result import Scores

BAND_STARTS = (1, 2, 3, 5, 9, 17, 33)
"""The shortest prefix of each band."""

WORST_PRIVATE_LOSS = 5.0
"""Under differential privacy, a case's mean cross-entropy counts up to this."""


@dataclass(frozen=True)
class TargetCount(Totals):
    targets: int = 0
    sites_with_endings: int = 0
    """Those at which at least min_cases of the cases are finished."""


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
class Band(Totals):
    """The hits on the prefixes of some lengths."""

    model: Mean = field(default_factory=Mean)
    ngram: Mean = field(default_factory=Mean)


@dataclass(frozen=True)
class FinalTotals(Totals):
    federated: ScoreTotals = field(default_factory=ScoreTotals)
    ngram: ScoreTotals = field(default_factory=ScoreTotals)
    alone: ScoreTotals = field(default_factory=ScoreTotals)
    bands: dict[int, Band] = field(default_factory=lambda: dict.fromkeys(BAND_STARTS, Band()))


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
