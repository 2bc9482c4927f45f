"""The scores of a list of models, as a vector that adds up over sites."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedpm_shared.discovery.arrays import Longs
from fedpm_shared.discovery.automata.relevance import RelevanceTerms
from fedpm_shared.masking.ring import Integers, from_fixed, to_fixed
from fedpm_shared.wire.federation_pb2 import Part

MAX_MODELS = 100
"""The most that `best` asks a site to score."""


@dataclass(frozen=True)
class FrontScores:
    events: int
    shown_events: int
    tallies: Sequence[RelevanceTerms]
    """One for each model, all over the same cases."""

    def to_parts(self) -> list[Longs]:
        return [
            np.array([self.tallies[0].cases, self.events, self.shown_events], np.int64),
            np.array([tally.fitting for tally in self.tallies], np.int64),
            to_fixed([tally.bits for tally in self.tallies]),
        ]


def scores_layout(models: int) -> list[Part]:
    return [Part(bits=64, length=length) for length in (3, models, models)]


def scores_from_parts(parts: Sequence[Integers]) -> FrontScores:
    """Raises ValueError for totals that no logs can have."""
    (cases, events, shown_events), fitting, bits = parts[0].tolist(), parts[1], parts[2]
    possible = (fitting >= 0) & (fitting <= cases) & (bits >= 0)
    if not (0 < cases <= events and 0 <= shown_events <= events and possible.all()):
        raise ValueError("the scores are impossible")
    terms = zip(fitting.tolist(), from_fixed(bits).tolist(), strict=True)
    return FrontScores(events, shown_events, [RelevanceTerms(cases, *term) for term in terms])
