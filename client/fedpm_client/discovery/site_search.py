"""The search at a site, which ends in the one model that it releases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call

import numpy as np

from fedpm_client.discovery.gaspd import gaspd
from fedpm_shared.arrays import Flags
from fedpm_shared.cores import side_by_side
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import Fitted, fit
from fedpm_shared.discovery.search.pareto import pareto_front, select_dffa
from fedpm_shared.discovery.search.pruning import Pruning
from fedpm_shared.discovery.search.refining import Search, falling_prices, grow
from fedpm_shared.settings.discovery import DiscoverSettings

# The search sees a sample of a larger log. What it finds is then counted on every case.
_SEARCHED_EVENTS = 400_000
_OUTLINE_EVENTS, _EXTENDING_EVENTS = 15_000, 5_000_000
_PATIENCE = 2
_REPEATED_EVENTS, _MOST_REPEATS = 50_000, 10
_FAST, _SLOW = 0.6, 0.8
"""Each price, as a share of the one before."""


@dataclass(frozen=True)
class SiteSearch:
    settings: DiscoverSettings
    min_cases: int
    random: np.random.Generator

    def choose(self, cases: Traces, finished: Flags) -> Fitted | None:
        """None if too few cases share any behaviour."""
        variants = cases.variants()
        if self.settings.method != "best":
            sample = variants.sample(_SEARCHED_EVENTS, self.random)
            found = gaspd(sample, self.settings, self.min_cases, self.random)
            front = pareto_front(fit(model.table, variants, self.min_cases) for model in found)
            return select_dffa(front) if front else None

        # Open cases stop anywhere. To keep them, the search would join their states with real
        # endings, and the map would show steps after the end. So they are only counted.
        shaping = cases.only(finished).variants() if 0.5 <= finished.mean() < 1 else variants
        if not len(shaping := shaping.known()):
            return None
        refined = self._refine(shaping.sample(_SEARCHED_EVENTS, self.random))
        limit = self.settings.release_size
        seen = variants.sample(_EXTENDING_EVENTS, self.random)
        table = Search(seen, limit, self.min_cases, refined).model().table
        extended = fit(table, variants, self.min_cases)
        fitting = Pruning(extended).at_sizes([limit]) if extended.size > limit else [extended]
        return self._best_on(variants, [refined, *fitting])

    def _refine(self, traces: Traces) -> Fitted | None:
        """Find the outline on a few cases, by refining one state and GASPD's best model. Then add
        the detail on all. On a small log `min_cases` makes the search rough and each run is cheap,
        so it is repeated at other speeds."""
        few = traces.sample(_OUTLINE_EVENTS, self.random)
        repeats = min(max(_REPEATED_EVENTS // (len(traces.codes) + 1), 1), _MOST_REPEATS)
        ratios = np.linspace(_FAST, _SLOW, repeats).tolist()
        searches = [
            partial(self._evolve, few),
            *(partial(self._from_nothing, few, r) for r in ratios),
        ]
        evolved, *grown = side_by_side(call, searches)
        models = [*chain(*grown), *evolved]
        outline = self._best_on(traces, models)
        return self._best_on(traces, [outline, self._grow(traces, _FAST, outline)])

    def _evolve(self, traces: Traces) -> list[Fitted | None]:
        front = gaspd(traces, self.settings, self.min_cases, self.random, _PATIENCE)
        return [front[-1], self._grow(traces, _FAST, front[-1])] if front else []

    def _from_nothing(self, traces: Traces, ratio: float) -> list[Fitted | None]:
        return [self._grow(traces, ratio)]

    def _grow(self, traces: Traces, ratio: float, start: Fitted | None = None) -> Fitted | None:
        prices = falling_prices(traces, ratio, lowest=1, late=start is not None)
        return grow(traces, prices, self.settings.release_size, self.min_cases, start)

    def _best_on(self, traces: Traces, models: Sequence[Fitted | None]) -> Fitted | None:
        counted = (fit(model.table, traces, self.min_cases) for model in models if model)
        usable = [m for m in counted if m.cases and m.size <= self.settings.release_size]
        return min(usable, key=lambda model: model.relevance, default=None)
