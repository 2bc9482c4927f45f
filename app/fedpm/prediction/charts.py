"""The charts of a training job's report."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from fedpm.prediction.rivals import NAMES
from fedpm.prediction.traffic import Traffic
from fedpm.report.charts import Axis, Chart, Role, Series
from fedpm_shared.prediction.result import OutcomeScores, TrainResult
from fedpm_shared.prediction.totals import BAND_STARTS

_ROUND = Axis("Round", whole=True)
_ACCURACY = Axis("Accuracy", "percent")
_EVENTS = Axis("Events seen so far", scale="category")
_SHARED = NAMES["federated"]
_ROLES: dict[str, Role] = {"personal": "third", "alone": "other", "ngram": "faint"}


def training_charts(result: TrainResult) -> dict[str, Chart]:
    charts = {
        "prefixes": _accuracy_by_prefix(result),
        "accuracy": _by_round(result, "Accuracy by round", "accuracy", _ACCURACY),
        "loss": _by_round(result, "Loss by round", "cross_entropy", Axis("Cross-entropy (nats)")),
        "spread": _spread(result),
        "traffic": _accuracy_by_traffic(result),
    }
    return {name: chart for name, chart in charts.items() if chart.series[0].points}


def outcome_charts(outcomes: Sequence[OutcomeScores]) -> dict[str, Chart]:
    charts = {}
    for number, outcome in enumerate(outcomes):
        charts[f"auc-{number}"] = _auc_by_prefix(outcome)
        charts[f"calibration-{number}"] = _calibration(outcome)
    return {name: chart for name, chart in charts.items() if chart.series[0].points}


def span(shortest: int, longest: int | None) -> str:
    return f"{shortest}+" if longest is None else "–".join(map(str, sorted({shortest, longest})))


BAND_NAMES = {
    start: span(start, stop and stop - 1) for start, stop in pairwise([*BAND_STARTS, None]) if start
}


def _by_round(result: TrainResult, title: str, figure: str, axis: Axis) -> Chart:
    """The final scores of the other models are level lines."""
    rounds = [(one.round, getattr(one, figure)) for one in result.rounds]
    shared = [(number, value) for number, value in rounds if value is not None]
    levels = [
        Series(
            NAMES[model], role, [(x, getattr(scores, figure)) for x, _ in shared[:1] + shared[-1:]]
        )
        for model, role in _ROLES.items()
        if (scores := getattr(result.metrics, model))
    ]
    return Chart(title, _ROUND, axis, [Series(_SHARED, "main", shared), *levels])


def _spread(result: TrainResult) -> Chart:
    spreads = [(one.round, one.accuracy_spread) for one in result.rounds]
    points = [(x, 100 * spread) for x, spread in spreads if spread is not None]
    axis = Axis("Standard deviation, in points", from_zero=True)
    series = Series("Spread", "main", points if len(result.participants) > 1 else [])
    return Chart(
        "How much the shared model's accuracy differs between sites", _ROUND, axis, [series]
    )


def _accuracy_by_traffic(result: TrainResult) -> Chart:
    sent = accumulate((one.bytes_up + one.bytes_down) / 1e6 for one in Traffic.of(result).by_round)
    pairs = zip(sent, result.rounds, strict=True)
    points = [(megabytes, one.accuracy) for megabytes, one in pairs if one.accuracy is not None]
    traffic = Axis(f"Megabytes in the rounds, {'this site' if result.copy_for else 'all sites'}")
    return Chart("Accuracy for the traffic", traffic, _ACCURACY, [Series(_SHARED, "main", points)])


def _accuracy_by_prefix(result: TrainResult) -> Chart:
    fields = {"federated": "accuracy", "personal": "personal_accuracy", "ngram": "ngram_accuracy"}
    series = []
    for model, field in fields.items():
        points = [(span(of.shortest, of.longest), getattr(of, field)) for of in result.prefix_bands]
        if all(value is not None for _, value in points):
            series.append(Series(NAMES[model], _ROLES.get(model, "main"), points))
    return Chart("Accuracy as a case goes on", _EVENTS, _ACCURACY, series)


def _auc_by_prefix(outcome: OutcomeScores) -> Chart:
    points = [(BAND_NAMES[start], auc) for start, auc in outcome.auc_by_prefix.items()]
    guessing = [(band, 0.5) for band, _ in points]
    series = [Series("AUC", "main", points), Series("Guessing", "faint", guessing)]
    return Chart("How early it shows", _EVENTS, Axis("AUC"), series)


def _calibration(outcome: OutcomeScores) -> Chart:
    points = [(one.predicted, one.observed) for one in outcome.calibration]
    top = max(map(max, points), default=1)
    series = [Series("Came true", "main", points), Series("Ideal", "faint", [(0, 0), (top, top)])]
    axes = Axis("Predicted chance", "percent"), Axis("Came true", "percent")
    return Chart("Whether the chances come true", *axes, series)
