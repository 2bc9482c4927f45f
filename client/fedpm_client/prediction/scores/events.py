"""How a model does on each event of some cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.heads.forecast import HIGH, LOW, MEDIAN, Forecast, Forecaster
from fedpm_client.prediction.inputs.examples import NO_TARGET, Examples
from fedpm_client.prediction.inputs.features import DAY, Seconds
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import TIMES
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.recurrence import Indices, Singles

ByEvent = dict[str, NDArray[np.floating]]
"""By field of Scores, a figure for each event, of which that field is the mean. NaN where what
followed is not known."""


@dataclass(frozen=True)
class EventScores:
    figures: ByEvent
    outcome_chances: Singles
    """With a column for each outcome, like the next."""
    outcomes: Singles
    """1 or 0. NaN if the prefix shows it already, or if the case is open."""

    @classmethod
    def of(cls, forecast: Forecast, batch: Examples) -> EventScores:
        rows, other = np.arange(batch.events), forecast.chances.shape[1] - 2
        surprise = -np.log(forecast.chances[rows, batch.classes])
        figures = choice_scores(forecast.choices, surprise, batch.classes)
        for head, expected in forecast.times.items():
            actual = actual_seconds(batch, head)
            figures |= time_errors(head, expected[:, MEDIAN], actual)
            within = (expected[:, LOW] <= actual) & (actual <= expected[:, HIGH])
            is_scored = ~np.isnan(actual + expected[:, LOW]) & (batch.classes != other + 1)
            figures[f"{head}_in_range"] = np.where(is_scored, within, np.float32("nan"))
        outcomes = np.where(batch.settled | batch.is_open[:, None], np.nan, batch.outcomes)
        return cls(figures, forecast.outcomes, outcomes)

    @classmethod
    def joined(cls, parts: Sequence[EventScores]) -> EventScores:
        if not parts:
            return cls({}, *np.empty((2, 0, 0), np.float32))
        return cls(
            {name: np.concatenate([of.figures[name] for of in parts]) for name in parts[0].figures},
            np.concatenate([part.outcome_chances for part in parts]),
            np.concatenate([part.outcomes for part in parts]),
        )


def event_scores(
    model: TrainedModel, batches: Iterable[Examples], *, with_times: bool = True
) -> EventScores:
    forecast = Forecaster(model, with_times=with_times)
    return EventScores.joined(side_by_side(lambda of: EventScores.of(forecast(of), of), batches))


def choice_scores(choices: Indices, surprise: Singles, classes: Indices) -> ByEvent:
    figures = {"accuracy": choices == classes, "cross_entropy": surprise}
    unknown = np.float32("nan")
    return {name: np.where(classes == NO_TARGET, unknown, of) for name, of in figures.items()}


def time_errors(head: str, expected: Seconds, actual: Seconds) -> ByEvent:
    return {f"{head}_mae_days": np.abs(expected - actual) / DAY}


def actual_seconds(batch: Examples, head: str) -> Seconds:
    """NaN where the time has not ended."""
    column = TIMES.index(head)
    is_bound = batch.is_open if column else batch.classes == NO_TARGET
    return np.where(is_bound, np.nan, batch.seconds[:, column])
