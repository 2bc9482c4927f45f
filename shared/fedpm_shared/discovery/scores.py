"""The scores of a list of models, as a sum over sites."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np

from fedpm_shared.arrays import Floats
from fedpm_shared.discovery.automata.relevance import RelevanceTerms
from fedpm_shared.masking.totals import Totals

MAX_MODELS = 130
"""The most that `best` asks a site to score."""


@dataclass(frozen=True, eq=False)
class FrontScores(Totals):
    fitting: Floats
    """For each model, like the next."""
    bits: Floats
    cases: float = 0
    events: float = 0
    shown_events: float = 0

    @classmethod
    def zero(cls, models: int) -> Self:
        return cls(np.zeros(models), np.zeros(models))

    @override
    def is_possible(self) -> bool:
        each = (self.fitting >= 0) & (self.fitting <= self.cases) & (self.bits >= 0)
        sizes = 0 < self.cases <= self.events and 0 <= self.shown_events <= self.events
        return sizes and bool(each.all())

    def terms(self) -> list[RelevanceTerms]:
        pairs = zip(self.fitting.tolist(), self.bits.tolist(), strict=True)
        return [RelevanceTerms(self.cases, *pair) for pair in pairs]
