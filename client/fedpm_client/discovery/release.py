"""The one automaton that a site lets out in a job."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedpm_client.discovery.gaspd import gaspd
from fedpm_client.discovery.projection import job_traces
from fedpm_client.discovery.waits import mean_waits
from fedpm_client.logs.log import EventLog
from fedpm_shared.discovery.dffa import Dffa
from fedpm_shared.discovery.fitting import Fitted, fit, table_of
from fedpm_shared.discovery.pareto import pareto_front, select_dffa
from fedpm_shared.discovery.refining import falling_prices, grow
from fedpm_shared.discovery.traces import Traces
from fedpm_shared.results.discovery import Wait
from fedpm_shared.settings.discovery import DiscoverSettings

# The search sees a sample of a larger log. What it finds is then counted on every case.
_SEARCHED_EVENTS = 400_000
_PATIENCE = 2
_REPEATED_EVENTS, _MOST_REPEATS = 50_000, 10
_PRICE_RATIOS = (0.6, 0.8)


@dataclass(frozen=True, eq=False)
class SiteRelease:
    automaton: Dffa | None
    """None if too few cases share any behaviour."""
    waits: list[Wait]
    support: int | None
    """The fewest distinct cases behind any transition, stop or wait."""
    held_back: dict[str, int]
    """How many cases, activities and waits it leaves out."""


def make_release(
    site: str, log: EventLog, vocabulary: Sequence[str], settings: DiscoverSettings, min_cases: int
) -> SiteRelease:
    """The same arguments give the same release."""
    cases = job_traces(log, vocabulary, settings)
    random = np.random.default_rng([settings.seed, *site.encode()])
    model = _choose(cases.variants(), settings, min_cases, random)
    if model is None:
        return SiteRelease(None, [], None, {"cases": log.cases, "activities": len(log.activities)})
    automaton = model.to_dffa()
    # The gate must not rely on the search's bookkeeping, so replay what leaves, case by case.
    replayed = fit(table_of(automaton, cases.activities), cases)
    waits = mean_waits(log, replayed.kept, automaton.activities, min_cases)
    held_back = {
        "cases": log.cases - replayed.cases,
        "activities": len(log.activities) - len(automaton.activities),
        "waits": waits.held_back,
    }
    support = min(replayed.support, waits.support or replayed.support)
    return SiteRelease(automaton, waits.means, support, held_back)


def _choose(
    variants: Traces, settings: DiscoverSettings, min_cases: int, random: np.random.Generator
) -> Fitted | None:
    sample = variants.sample(_SEARCHED_EVENTS, random)
    if settings.method != "best":
        found = gaspd(sample, settings, min_cases, random)
        front = pareto_front(fit(model.table, variants, min_cases) for model in found)
        return select_dffa(front) if front else None
    refitted = [
        fit(model.table, variants, min_cases)
        for model in _refine(sample, settings, min_cases, random)
    ]
    front = pareto_front(m for m in refitted if m.cases and m.size <= settings.release_size)
    return front[-1] if front else None


def _refine(
    sample: Traces, settings: DiscoverSettings, min_cases: int, random: np.random.Generator
) -> list[Fitted]:
    """Refine one state, and the best model of GASPD. On a small log, where `min_cases` makes the
    search rough and each run is cheap, run it again at other speeds."""
    if not len(sample.known()):
        return []
    evolved = gaspd(sample, settings, min_cases, random, _PATIENCE)[-1:]
    repeats = min(max(_REPEATED_EVENTS // (len(sample.codes) + 1), 1), _MOST_REPEATS)
    runs: list[tuple[float, Fitted | None]]
    runs = [(ratio, None) for ratio in np.linspace(*_PRICE_RATIOS, repeats).tolist()]
    runs += [(_PRICE_RATIOS[0], start) for start in evolved]
    grown = []
    for ratio, start in runs:
        prices = falling_prices(sample, ratio, lowest=1)
        # At a high price, what GASPD found would be merged away at once.
        prices = prices[len(prices) // 2 :] if start else prices
        grown.append(grow(sample, prices, settings.release_size, min_cases, start))
    return [*evolved, *filter(None, grown)]
