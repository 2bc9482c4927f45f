"""The last steps of a training job: the sites score the selected model and their baselines."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

from google.protobuf.any_pb2 import Any

from fedpm_server.federation.federation import Federation, VoidSumError
from fedpm_shared.prediction.accounting import NoisePlan
from fedpm_shared.prediction.result import BY_SITE, Metrics, OutcomeScores, PrefixBand, Scores
from fedpm_shared.prediction.totals import FinalTotals, PrivateTotals, RangeTotals
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.packing import unpack
from fedpm_shared.wire.prediction_pb2 import AssessModel, ReportScores, SetRanges, SiteScores

_CLEAR_OF_NOISE = 5
_TOO_FEW_CASES = (
    "The model has no scores, because no site has enough held-out cases. A site needs twice "
    "min_cases cases, and --test-share above 0."
)
_MOST_FIGURES = len(BY_SITE) * len(Scores.model_fields)


@dataclass(frozen=True)
class Assessed:
    metrics: Metrics
    timed: bool
    """Whether the logs have timestamps."""
    bands: list[PrefixBand] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    outcomes: list[OutcomeScores] = field(default_factory=list)


def set_ranges(
    federation: Federation, question: SetRanges, settings: TrainSettings
) -> dict[str, tuple[float, float]]:
    """Where to read each time head's distribution. With none, a range is as the network has it."""
    if settings.times and settings.epsilon is None:
        with suppress(VoidSumError):
            return federation.sum("ranges", question, RangeTotals()).figures.shares()
    return {}


def assess(federation: Federation, question: AssessModel, settings: TrainSettings) -> Assessed:
    """A sum cannot be asked twice, so a corrupt one costs the scores. The model stays."""
    plan = None if settings.epsilon is None else NoisePlan.of(settings)
    timed = plan is not None or any(s.profile.timed for s in federation.introductions.values())
    try:
        if plan is None:
            return _assess_exactly(federation, question, settings, timed)
        return _assess_privately(federation, question, plan)
    except VoidSumError:
        note = "The model has no scores, because a site sent a corrupt part of their sum."
        return Assessed(Metrics(), timed, notes=[note])


def _assess_exactly(
    federation: Federation, question: AssessModel, settings: TrainSettings, timed: bool
) -> Assessed:
    total = federation.sum("assess", question, FinalTotals.zero(len(settings.outcomes)))
    told = federation.ask("report", ReportScores(), _site_scores, total.sites, optional=True)
    totals = total.figures
    by_site = {
        name: {site: scores[model] for site, scores in told.items() if model in scores}
        for model, name in BY_SITE.items()
    }
    metrics = Metrics.model_validate({**totals.scores(), **by_site})
    outcomes = [totals.outcomes[n].scores(rule.name) for n, rule in enumerate(settings.outcomes)]
    notes = [] if metrics.federated else [_TOO_FEW_CASES]
    return Assessed(metrics, timed, _bands(totals), notes, outcomes)


def _assess_privately(federation: Federation, question: AssessModel, plan: NoisePlan) -> Assessed:
    total = federation.sum("assess", question, PrivateTotals())
    totals = total.figures
    noise = plan.score_noise * math.sqrt(len(total.sites))
    if totals.half_cases < _CLEAR_OF_NOISE * noise:
        drowned = "The model has no scores, because the noise drowns so few held-out cases."
        return Assessed(Metrics(), timed=True, notes=[drowned])
    note = (
        f"The accuracy carries noise of about {100 * noise / (2 * totals.half_cases):.1f} points, "
        "and counts each held-out case once, whatever its length."
    )
    timed = totals.timed > -totals.half_cases / 2
    return Assessed(Metrics(federated=totals.scores()), timed, notes=[note])


def _site_scores(_: str, answer: Any) -> dict[str, Scores]:
    """Raises ValueError for a bad answer."""
    figures = unpack(SiteScores, answer).of
    if len(figures) > _MOST_FIGURES:
        raise ValueError("too many scores")
    by_model: dict[str, dict[str, float]] = {}
    for key, value in figures.items():
        model, _, figure = key.partition(".")
        if not 0 <= value <= (1 if figure == "accuracy" and model != "margin" else 1e9):
            raise ValueError("a score is out of range")
        by_model.setdefault(model, {})[figure] = value
    return {model: Scores.model_validate(scores) for model, scores in by_model.items()}


def _bands(totals: FinalTotals) -> list[PrefixBand]:
    filled = {start: band for start, band in totals.bands.items() if band.model.count}
    return [
        PrefixBand(
            shortest=start,
            longest=following and following - 1,
            prefixes=round(band.model.count),
            accuracy=band.model.value or 0,
            ngram_accuracy=band.ngram.value or 0,
            personal_accuracy=band.personal.value,
        )
        for (start, band), following in zip(filled.items(), [*[*filled][1:], None], strict=False)
    ]
