"""The models that a training job scores and their figures, by the names that readers see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fedpm.console import show_table
from fedpm.wording import days, percent
from fedpm_shared.prediction.result import Metrics, Scores

NAMES = {
    "personal": "Own models",
    "federated": "Shared model",
    "alone": "Each site alone",
    "pooled": "All logs pooled",
    "ngram": "Own baselines",
}
"""By field of Metrics."""

# Smaller differences come and go with the seed.
_LEAST_ACCURACY_GAIN = 0.003
_LEAST_ERROR_GAIN = 0.02


@dataclass(frozen=True)
class Figure:
    field: str
    """Of Scores."""
    measure: str
    is_error: bool

    def shown(self, value: float) -> str:
        return error_days(value) if self.is_error else percent(value)

    def gain(self, ours: float, theirs: float) -> float:
        return theirs - ours if self.is_error else ours - theirs

    def least_gain(self, theirs: float, margin: float) -> float:
        return max(margin, _LEAST_ERROR_GAIN * theirs if self.is_error else _LEAST_ACCURACY_GAIN)

    def sign_of_gain(self, ours: float, theirs: float, margin: float) -> int:
        """1 if ours is better, -1 if it is worse, and 0 if chance explains the difference."""
        gain, least = self.gain(ours, theirs), self.least_gain(theirs, margin)
        return (gain > least) - (gain < -least)


FIGURES = (
    Figure("accuracy", "the next activity", is_error=False),
    Figure("next_time_mae_days", "the time to the next event", is_error=True),
    Figure("remaining_time_mae_days", "the remaining time", is_error=True),
)


def error_days(error: float) -> str:
    """To three digits, since errors are compared with others that are close."""
    return f"{error:#.3g} d" if 0.1 <= error < 99.5 else days(error)


def scores_by_name(metrics: Metrics) -> dict[str, Scores]:
    return {name: scores for field, name in NAMES.items() if (scores := getattr(metrics, field))}


def show_scores(scores: Mapping[str, Scores], title: str = "On held-out cases") -> None:
    headers = (title, "Next activity", "Next time, error", "Time left, error")
    if rows := [(name, *_figures(score)) for name, score in scores.items()]:
        show_table(headers, rows, numeric=headers[1:])


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _figures(scores: Scores) -> tuple[str, ...]:
    errors = (scores.next_time_mae_days, scores.remaining_time_mae_days)
    times = ("" if error is None else error_days(error) for error in errors)
    return f"{scores.accuracy:.1%}", *times
