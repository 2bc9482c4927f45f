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
_PRICE_RATIOS = (0.8, 0.6)
_OUTLINE_EVENTS = 15_000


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
    model = _refine(sample, settings, min_cases, random)
    return _best_on(variants, [model], settings, min_cases)


def _refine(
    traces: Traces, settings: DiscoverSettings, min_cases: int, random: np.random.Generator
) -> Fitted | None:
    """Find the outline on a few cases, by refining one state and GASPD's best model. Then add the
    detail on all. On a small log `min_cases` makes the search rough and each run is cheap, so it
    is repeated at other speeds."""
    if not len(traces.known()):
        return None
    few = traces.known().sample(_OUTLINE_EVENTS, random)
    limit, slowest, fastest = settings.release_size, *_PRICE_RATIOS

    def grown(log: Traces, ratio: float, start: Fitted | None = None) -> Fitted | None:
        prices = falling_prices(log, ratio, lowest=1, late=start is not None)
        return grow(log, prices, limit, min_cases, start)

    repeats = min(max(_REPEATED_EVENTS // (len(traces.codes) + 1), 1), _MOST_REPEATS)
    models = [grown(few, ratio) for ratio in np.linspace(fastest, slowest, repeats).tolist()]
    for evolved in gaspd(few, settings, min_cases, random, _PATIENCE)[-1:]:
        models += [evolved, grown(few, fastest, evolved)]
    outline = _best_on(traces, models, settings, min_cases)
    return _best_on(traces, [outline, grown(traces, fastest, outline)], settings, min_cases)


def _best_on(
    traces: Traces, models: Sequence[Fitted | None], settings: DiscoverSettings, min_cases: int
) -> Fitted | None:
    counted = (fit(model.table, traces, min_cases) for model in models if model)
    usable = [model for model in counted if model.cases and model.size <= settings.release_size]
    return min(usable, key=lambda model: model.relevance, default=None)
