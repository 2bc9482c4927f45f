"""The report of a training job."""

from collections.abc import Sequence
from itertools import accumulate

from fedpm.prediction.rivals import ALONE, BASELINES, POOLED, SHARED, scores_by_name
from fedpm.prediction.verdict import verdict_of
from fedpm.report.charts import Axis, Chart, Role, Series
from fedpm.report.page import page
from fedpm_shared.prediction.result import PrefixBand, Scores, TrainResult

_ROUND = Axis("Round", whole=True)
_ACCURACY = Axis("Accuracy", "percent")
_ROLES: dict[str, Role] = {ALONE: "other", POOLED: "third", BASELINES: "faint"}


def training_page(result: TrainResult) -> bytes:
    charts = {
        "accuracy": _accuracy_by_round(result),
        "loss": _loss_by_round(result),
        "traffic": _accuracy_by_traffic(result),
        "prefixes": _accuracy_by_prefix(result.prefix_bands),
    }
    return page(
        "prediction/report.html",
        result,
        {name: chart for name, chart in charts.items() if chart.series[0].points},
        verdict=verdict_of(result),
        models=scores_by_name(result.metrics),
        by_site=_scores_by_site(result),
    )


def _scores_by_site(result: TrainResult) -> dict[str, tuple[Scores, Scores | None, Scores | None]]:
    """Of the shared model, the site's own network and its baselines."""
    if result.copy_for and (own := result.own("federated")):
        return {result.copy_for: (own, result.own("local"), result.own("ngram"))}
    metrics = result.metrics
    return {
        site: (shared, metrics.local.get(site), metrics.ngram_by_site.get(site))
        for site, shared in metrics.federated_by_site.items()
    }


def _accuracy_by_round(result: TrainResult) -> Chart:
    shared = [(one.round, one.accuracy) for one in result.rounds if one.accuracy is not None]
    series = [Series(SHARED, "main", shared), *_levels(result, "accuracy", shared)]
    spread = [
        (one.round, one.accuracy, one.accuracy_spread)
        for one in result.rounds
        if one.accuracy is not None and one.accuracy_spread
    ]
    if spread:
        upper = [(x, min(mean + deviation, 1)) for x, mean, deviation in spread]
        lower = [(x, max(mean - deviation, 0)) for x, mean, deviation in reversed(spread)]
        series.append(Series("Spread over sites (± 1 s.d.)", "band", upper + lower))
    return Chart("Accuracy by round", _ROUND, _ACCURACY, series)


def _loss_by_round(result: TrainResult) -> Chart:
    rounds = result.rounds
    shared = [(one.round, one.cross_entropy) for one in rounds if one.cross_entropy is not None]
    series = [Series(SHARED, "main", shared), *_levels(result, "cross_entropy", shared)]
    return Chart("Loss by round", _ROUND, Axis("Cross-entropy (nats)"), series)


def _levels(result: TrainResult, figure: str, beside: Sequence[tuple[int, float]]) -> list[Series]:
    """The final scores of the other models, as level lines."""
    return [
        Series(
            name, _ROLES[name], [(x, getattr(scores, figure)) for x, _ in (beside[0], beside[-1])]
        )
        for name, scores in scores_by_name(result.metrics).items()
        if name != SHARED and beside
    ]


def _accuracy_by_traffic(result: TrainResult) -> Chart:
    sent = accumulate((one.bytes_up + one.bytes_down) / 1e6 for one in result.rounds)
    points = [
        (megabytes, one.accuracy)
        for megabytes, one in zip(sent, result.rounds, strict=True)
        if one.accuracy is not None
    ]
    traffic = Axis("Megabytes sent, both ways, by all sites")
    return Chart("Accuracy for the traffic", traffic, _ACCURACY, [Series(SHARED, "main", points)])


def _accuracy_by_prefix(bands: list[PrefixBand]) -> Chart:
    def span(band: PrefixBand) -> str:
        if band.longest is None:
            return f"{band.shortest}+"
        return "–".join(map(str, sorted({band.shortest, band.longest})))

    series = [
        Series(SHARED, "main", [(span(band), band.accuracy) for band in bands]),
        Series(BASELINES, "faint", [(span(band), band.ngram_accuracy) for band in bands]),
    ]
    events = Axis("Events seen so far", scale="category")
    return Chart("Accuracy as a case goes on", events, _ACCURACY, series)
