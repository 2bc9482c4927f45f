"""The models that a training job scores, by the names that readers see."""

from collections.abc import Mapping

from fedpm.console import show_table
from fedpm.wording import days
from fedpm_shared.prediction.result import Metrics, Scores

SHARED, ALONE, POOLED, BASELINES = (
    "Shared model",
    "Each site alone",
    "All logs pooled",
    "Own baselines",
)


def scores_by_name(metrics: Metrics) -> dict[str, Scores]:
    named = {
        SHARED: metrics.federated,
        ALONE: metrics.alone,
        POOLED: metrics.pooled,
        BASELINES: metrics.ngram,
    }
    return {name: scores for name, scores in named.items() if scores}


def show_scores(scores: Mapping[str, Scores]) -> None:
    headers = ("On held-out cases", "Next activity", "Next time, error", "Time left, error")
    if rows := [(name, *_figures(score)) for name, score in scores.items()]:
        show_table(headers, rows, numeric=headers[1:])


def _figures(scores: Scores) -> tuple[str, ...]:
    errors = (scores.next_time_mae_days, scores.remaining_time_mae_days)
    times = ("" if error is None else days(error) for error in errors)
    return f"{scores.accuracy:.1%}", *times
