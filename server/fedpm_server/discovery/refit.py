"""The default method: refit a whole front of models to the automata that the sites released."""

from collections.abc import Sequence

import numpy as np

from fedpm_server.discovery.mending import Mending
from fedpm_server.discovery.merge import merge_all
from fedpm_server.discovery.mixture import Mixture
from fedpm_server.discovery.releases import Released, pooled_directly_follows
from fedpm_server.discovery.strategy import Choice, DiscoveryStrategy, Scored
from fedpm_shared.cores import side_by_side
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import Fitted, fit
from fedpm_shared.discovery.search.pareto import best_within, knee, pareto_front
from fedpm_shared.discovery.search.refining import falling_prices, trace_front
from fedpm_shared.errors import InputError

_PRICE_RATIOS = (0.7, 0.73, 0.76, 0.79, 0.82)
_OUTLINE_PRICE = 16
_SAMPLED_STEPS = (20_000, 100_000)
_OVERSAMPLING = 4
_COVERAGE_FLOOR = 0.8
_READABLE_SIZE = 200
_FEW_UNSEEN = 0.01
_TINY_SIZES = (3, 4, 6, 8)
_ROUND_SIZES = (10, 12, 14, 16, 18, 20, 22.5, 25, 27.5, 30, 35, 40, 45, 50, 60, 70, 80, 90)


class Refit(DiscoveryStrategy):
    def combine(self, releases: Sequence[Released]) -> list[Dffa]:
        settings, automata = self.settings, [release.automaton for release in releases]
        mixture = Mixture(automata, self.activities)
        found = _search(mixture, settings.max_size, np.random.default_rng(settings.seed))
        refitted = [(model, dffa) for model in found if (dffa := mixture.counted(model.table))]
        models = [
            *(dffa for _, dffa in refitted),
            *(
                self._mended(model, dffa.starts)
                for model, dffa in refitted
                if self._is_to_mend(dffa)
            ),
            pooled_directly_follows(automata, self.activities),
        ]
        # A merge starts from the first automaton, and each unfolded node adds at most 2 to it.
        if (nodes := (settings.max_size - automata[0].size) // (2 * len(automata))) >= 0:
            models.append(merge_all(automata, settings.unfold_depth, nodes))
        if not (small_enough := [model for model in models if model.size <= settings.max_size]):
            raise InputError(f"No model of size {settings.max_size} fits a case. Raise --max-size.")
        return small_enough

    def choose(self, scored: Sequence[Scored]) -> Choice:
        front = pareto_front([model for model in scored if model.coverage] or scored)
        floor, notes = _COVERAGE_FLOOR, []
        if (widest := max(model.coverage for model in front)) < floor:
            notes.append(
                f"No model covers {floor:.0%} of the cases; the most is {widest:.0%}. The cases "
                "are too varied for the sites' threshold or the size of the models. Showing fewer "
                "activities with --max-activities raises it."
            )
            floor = 0.9 * widest
        eligible = [model for model in scored if model.coverage >= floor]
        readable = [model for model in eligible if model.size <= _READABLE_SIZE] or eligible
        fewest = max(min(model.unseen_share for model in readable), _FEW_UNSEEN)
        sound = [model for model in readable if model.unseen_share <= fewest]
        selected = knee(front, [model for model in sound if model in front] or sound)
        return Choice(
            sorted(dict.fromkeys([*front, selected]), key=lambda m: m.size), selected, notes
        )

    def _is_to_mend(self, model: Dffa) -> bool:
        return model.size <= _READABLE_SIZE and self.unseen.share(model) > _FEW_UNSEEN

    def _mended(self, model: Fitted, cases: float) -> Dffa:
        """Changed as little as will do, or else as much as there is room for."""
        room = min(self.settings.max_size, _READABLE_SIZE)
        for mended in Mending(model, self.unseen.pairs).models(cases, room):
            if self.unseen.share(mended) <= _FEW_UNSEEN:
                break
        return mended


def _search(mixture: Mixture, max_size: int, random: np.random.Generator) -> list[Fitted]:
    """Small models come from several searches on small samples, since a search can get stuck.
    The detailed ones come from one that goes on from there, on a large sample."""
    sizes = _round_sizes(max_size)
    scale = float(np.clip(_OVERSAMPLING * mixture.steps, *_SAMPLED_STEPS)) / mixture.steps
    many = mixture.sample(scale, random)

    def outline(search: tuple[Traces, float]) -> list[Fitted]:
        few, ratio = search
        prices = falling_prices(few, ratio, lowest=_OUTLINE_PRICE)
        return [fit(model.table, many) for model in trace_front(few, prices, sizes)]

    small = _SAMPLED_STEPS[0] / mixture.steps
    found = side_by_side(outline, ((mixture.sample(small, random), r) for r in _PRICE_RATIOS))
    outlines = best_within((model for models in found for model in models if model.cases), sizes)
    # Below a bit for each real case, the search would only learn the sample's accidents.
    prices = falling_prices(many, min(_PRICE_RATIOS), lowest=max(scale, 1), late=True)
    details = trace_front(many, prices, sizes, outlines[-1] if outlines else None)
    return best_within([*outlines, *details], sizes)


def _round_sizes(max_size: int) -> list[int]:
    """Models that are closer in size than these look alike."""
    sizes = (int(size * 10**power) for power in range(4) for size in _ROUND_SIZES)
    return [*(size for size in (*_TINY_SIZES, *sizes) if size < max_size), max_size]
