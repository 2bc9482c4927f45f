"""A discovery job, from the sites' releases to the result."""

import math
from collections.abc import Iterator

from google.protobuf.any_pb2 import Any

from fedpm_server.discovery.fedgaspd import FedCGaspd, FedGaspd
from fedpm_server.discovery.refit import Refit
from fedpm_server.discovery.strategy import DiscoveryStrategy, Scored
from fedpm_server.federation.federation import Federation
from fedpm_server.federation.record import job_record
from fedpm_server.measuring.summing import sum_cells
from fedpm_shared.discovery.automata.formats import dffa_to_bytes, dffa_to_message, to_sdfa
from fedpm_shared.discovery.result import DiscoverResult, Score, ScoredModel, SiteFit, Wait
from fedpm_shared.flower import ArrayRecord
from fedpm_shared.measuring.reading import figures_of, steps_of
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.discovery_pb2 import Fit, ScoreSelected
from fedpm_shared.wire.packing import unpack

_STRATEGIES: dict[str, type[DiscoveryStrategy]] = {
    "best": Refit,
    "fedgaspd": FedGaspd,
    "fedcgaspd": FedCGaspd,
}
_LITTLE_RELEASED = 0.7


def discover(federation: Federation, settings: DiscoverSettings) -> Outcome[DiscoverResult]:
    measured = sum_cells(federation)
    tables = measured.tables()
    is_projected = "shown_steps" in tables
    steps = steps_of(tables["shown_steps" if is_projected else "steps"], measured.min_cases)
    reported = [(step.source, step.target) for step in steps]
    strategy = _STRATEGIES[settings.method](federation, settings, reported)
    strategy.start(federation.grid, ArrayRecord(), num_rounds=1)
    choice = strategy.choose(strategy.scored)
    site_fits = _site_fits(strategy, choice.selected)
    stems = {scored: f"models/{place:02}" for place, scored in enumerate(choice.models, start=1)}
    result = DiscoverResult(
        **job_record(federation, [*measured.notes, *_notes(strategy), *choice.notes]),
        selected=f"{stems[choice.selected]}.sdfa",
        models=[ScoredModel(file=f"{stem}.sdfa", **dict(_score(s))) for s, stem in stems.items()],
        directly_follows=_score(strategy.directly_follows),
        shown_activities=list(strategy.activities),
        shown_share=round(strategy.shown_share, 2),
        site_fits=site_fits,
        observed=figures_of(tables, measured.min_cases),
        shown_steps=reported if is_projected else None,
        waits=[
            Wait(source=step.source, target=step.target, seconds=step.wait_seconds.mean)
            for step in steps
            if step.wait_seconds
        ],
    )
    files = {f"{stem}.sdfa": to_sdfa(scored.model).encode() for scored, stem in stems.items()}
    files |= {f"{stem}.dffa": dffa_to_bytes(scored.model) for scored, stem in stems.items()}
    return Outcome(result, files)


def _score(scored: Scored) -> Score:
    return Score(**{name: getattr(scored, name) for name in Score.model_fields})


def _site_fits(strategy: DiscoveryStrategy, selected: Scored) -> dict[str, SiteFit]:
    question = ScoreSelected(model=dffa_to_message(selected.model))
    fits = strategy.federation.ask("fit", question, _read_fit, optional=True)
    return {
        site: SiteFit(
            relevance=fit.relevance,
            coverage=fit.coverage,
            released_share=round(_released_share(strategy, site), 2),
        )
        for site, fit in fits.items()
    }


def _read_fit(_site: str, answer: Any) -> Fit:
    fit = unpack(Fit, answer)
    if not (0 <= fit.relevance < math.inf and 0 <= fit.coverage <= 1):
        raise ValueError("its scores are impossible")
    return fit


def _released_share(strategy: DiscoveryStrategy, site: str) -> float:
    if site not in strategy.releases:
        return 0
    cases = strategy.federation.introductions[site].profile.cases
    return min(strategy.releases[site].automaton.starts / cases, 1)


def _notes(strategy: DiscoveryStrategy) -> Iterator[str]:
    """Every site receives them, so they name none."""
    federation = strategy.federation
    if len(strategy.activities) < len(federation.vocabulary):
        yield (
            f"The models show the {len(strategy.activities)} most common of "
            f"{len(federation.vocabulary)} activities, which make up {strategy.shown_share:.0%} of "
            "the events, and are scored on those events. Change this with --max-activities."
        )
    if few := sum(_released_share(strategy, site) < _LITTLE_RELEASED for site in strategy.answered):
        yield (
            f"At {few} of {len(strategy.answered)} sites the released model counts under "
            f"{_LITTLE_RELEASED:.0%} of the cases, so the result says little of rarer behaviour."
        )
    if len(strategy.scorers) < len(federation.introductions):
        yield (
            f"Relevance and coverage are over the cases of the {len(strategy.scorers)} sites that "
            f"scored the models, of {len(federation.introductions)} that joined."
        )
