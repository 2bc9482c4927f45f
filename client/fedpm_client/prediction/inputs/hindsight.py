"""Finding attributes that were filled in after the fact.

An export shows a case's final status on all its events. A model that learns from it scores well,
and then fails on running cases, which do not have it yet.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import quoted
from fedpm_client.prediction.inputs.attributes import MISSING, coded, column_of, number_in
from fedpm_client.prediction.inputs.features import seconds_of
from fedpm_client.prediction.inputs.holdout import thinned
from fedpm_client.prediction.inputs.outcomes import CaseOutcomes
from fedpm_shared.prediction.recurrence import Indices
from fedpm_shared.settings.training import TrainSettings

_MOST_EVENTS = 200_000
_FEWEST_CASES = 10
_NEARLY_ALWAYS = 0.9
_MOSTLY_EXPLAINED = 0.8
_DATE = r"^(\d{4}-\d\d-\d\d)"


def hindsight_notes(log: EventLog, names: Sequence[str], settings: TrainSettings) -> Iterator[str]:
    log = thinned(log, _MOST_EVENTS)
    for name in names:
        if sign := _sign_of_hindsight(log, column_of(log, name), settings):
            yield (
                f"The attribute {quoted(name)} may be known only at the end of a case: {sign}. If "
                "running cases lack it, leave it out, or the scores promise too much."
            )


def _sign_of_hindsight(log: EventLog, column: pl.Series, settings: TrainSettings) -> str | None:
    texts, codes = coded(column)
    firsts, lasts = log.offsets[:-1], log.offsets[1:] - 1
    is_known = codes != MISSING
    having = log.cases_with(is_known) & (log.lengths > 1)
    if having.sum() < _FEWEST_CASES:
        return None
    is_known[lasts] = False
    if np.mean(~log.cases_with(is_known)[having]) >= _NEARLY_ALWAYS:
        return "only last events have it"

    values, seconds = codes[firsts], seconds_of(log)
    endings = {"whether a case is finished": log.finished, "how a case ends": log.codes[lasts]}
    endings["how many events a case will have"] = log.lengths
    outcomes = CaseOutcomes.of(log, settings).values
    for rule, had in zip(settings.outcomes, outcomes.T, strict=True):
        endings[f"the outcome {quoted(rule.name)}"] = had == 1
    for ending, truths in endings.items():
        if _explains(values, truths):
            return f"from the first event on, it tells {ending}"

    numbers = np.array([*map(number_in, texts), np.nan])[values]
    days = column.gather(firsts).str.extract(_DATE).str.to_date(strict=False).cast(pl.Float64)
    durations = seconds[lasts] - seconds[firsts]
    until_then = days.to_numpy() * 86_400 - seconds[firsts]
    pairs = ((numbers, durations), (numbers, log.lengths), (until_then, durations))
    if any(_rises_with(*pair) for pair in pairs):
        return "from the first event on, it tells how long a case will be"
    return None


def _explains(values: Indices, truths: np.ndarray) -> bool:
    """Whether guessing by the other cases with the same value avoids most of the mistakes of
    always guessing the commonest truth."""
    cells = pl.DataFrame({"value": values, "truth": truths}).group_by("value", "truth").len()
    mistakes = len(truths) - np.unique(truths, return_counts=True)[1].max()
    commonest = cells.group_by("value").agg(pl.col("len").max())["len"].to_numpy()
    left = len(truths) - commonest[commonest > 1].sum()
    return bool(mistakes >= _FEWEST_CASES and left <= (1 - _MOSTLY_EXPLAINED) * mistakes)


def _rises_with(numbers: np.ndarray, others: np.ndarray) -> bool:
    pairs = pl.DataFrame({"one": numbers, "other": others}).cast(pl.Float64).drop_nans()
    if pairs["one"].n_unique() < _FEWEST_CASES:
        return False
    correlation = pairs.select(pl.corr("one", "other", method="spearman").fill_nan(0)).item()
    return bool(abs(correlation) >= _NEARLY_ALWAYS)
