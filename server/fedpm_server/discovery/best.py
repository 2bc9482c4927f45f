"""The default method: refit a whole front of models to the automata that the sites released."""

from collections.abc import Sequence

import numpy as np

from fedpm_server.discovery.merge import merge_all
from fedpm_server.discovery.mixture import Mixture
from fedpm_server.discovery.releases import Released, pooled_directly_follows
from fedpm_server.discovery.strategy import Choice, DiscoveryStrategy, Scored
from fedpm_shared.discovery.dffa import Dffa
from fedpm_shared.discovery.fitting import Fitted
from fedpm_shared.discovery.pareto import knee, pareto_front
from fedpm_shared.discovery.refining import falling_prices, trace_front
from fedpm_shared.errors import InputError

_PRICE_RATIO = 0.75
_SAMPLED_STEPS = (20_000, 100_000)
_OVERSAMPLING = 4
_COVERAGE_FLOOR = 0.8
_ROUND_SIZES = (10, 12, 14, 16, 18, 20, 22.5, 25, 27.5, 30, 35, 40, 45, 50, 60, 70, 80, 90)


class Refit(DiscoveryStrategy):
    def combine(self, releases: Sequence[Released]) -> list[Dffa]:
        settings, automata = self.settings, [release.automaton for release in releases]
        mixture = Mixture(automata, self.activities)
        scale = float(np.clip(_OVERSAMPLING * mixture.steps, *_SAMPLED_STEPS)) / mixture.steps
        sample = mixture.sample(scale, np.random.default_rng(settings.seed))
        # Below a bit for each real case, the search would only learn the sample's accidents.
        prices = falling_prices(sample, _PRICE_RATIO, lowest=max(scale, 1))
        front = _at_round_sizes(trace_front(sample, prices, settings.max_size), settings.max_size)
        refitted = (mixture.counted(model.table) for model in front)

        models = [*filter(None, refitted), pooled_directly_follows(automata, self.activities)]
        # A merge is never smaller than the automaton that it starts from.
        if automata[0].size <= settings.max_size:
            models.append(merge_all(automata, settings.unfold_depth, settings.unfold_nodes))
        if not (small_enough := [model for model in models if model.size <= settings.max_size]):
            raise InputError(f"No model of size {settings.max_size} fits a case. Raise --max-size.")
        return small_enough

    def choose(self, scored: Sequence[Scored]) -> Choice:
        front = pareto_front(scored)
        widest = max(model.coverage for model in front)
        if widest >= _COVERAGE_FLOOR:
            return Choice(front, knee(front, lambda model: model.coverage >= _COVERAGE_FLOOR))
        note = (
            f"No model covers {_COVERAGE_FLOOR:.0%} of the cases; the most is {widest:.0%}. The "
            "cases are too varied for the sites' min_cases or for --max-size. Showing fewer "
            "activities with --max-activities raises it."
        )
        return Choice(front, knee(front, lambda model: model.coverage >= 0.9 * widest), [note])


def _at_round_sizes(front: Sequence[Fitted], max_size: int) -> list[Fitted]:
    """The best model within each round size. Neighbours closer than that look alike."""
    limits = [size * 10**power for power in range(4) for size in _ROUND_SIZES]
    places = np.searchsorted([model.size for model in front], [*limits, max_size], side="right")
    return [front[place - 1] for place in np.unique(places) if place]
