"""A model's predictions for a log, as a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.logs.names import listed
from fedpm_client.prediction.explanation import explanations
from fedpm_client.prediction.heads.forecast import HIGH, LOW, MEDIAN, Forecast, likeliest
from fedpm_client.prediction.inputs.features import Seconds, positions_of
from fedpm_client.prediction.running import Outlook
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import NEXT_TIME, REMAINING_TIME
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.recurrence import Singles
from fedpm_shared.settings.predicting import PredictSettings

_LEADING = (
    *("case", "position", "next_activity", "ends", "probability"),
    *("next_time_seconds", "remaining_time_seconds"),
)
_IN_UTC = pl.Datetime("us", "UTC")


def prediction_table(outlook: Outlook, log: EventLog, asked: PredictSettings) -> pl.DataFrame:
    """A row for each case as it stands, or for each of its prefixes."""
    return pl.concat(side_by_side(partial(_table, outlook, asked), log.parts()))


def _table(outlook: Outlook, asked: PredictSettings, log: EventLog) -> pl.DataFrame:
    model, last = outlook.model.description, log.offsets[1:] - 1
    rows = np.arange(log.events) if asked.every_prefix else last
    forecast = outlook.of_prefixes(log) if asked.every_prefix else outlook.of_cases(log)
    cases, ends = log.case_of_events()[rows], forecast.choices == model.architecture.end
    finished = log.finished[cases] & (rows == last[cases]) if outlook.knows_finished else ends
    moments = np.full(len(rows), "NaT", "datetime64[us]") if log.times is None else log.times[rows]
    times = _times(outlook, forecast, is_timed=log.times is not None)
    columns = {
        "case": log.case_ids[cases],
        "position": positions_of(log.offsets)[rows],
        **_next_steps(forecast, model, asked.top),
        "finished": finished,
        "last_activity": pl.Series(log.activities, dtype=pl.String)[log.codes[rows]],
        "last_time": pl.Series(moments, dtype=_IN_UTC),
    }
    for head, quantiles in times.items():
        for name, share in (("", MEDIAN), ("_low", LOW), ("_high", HIGH)):
            columns[f"{head}{name}_seconds"] = pl.Series(quantiles[:, share], nan_to_null=True)
    to_next = np.where(ends, np.nan, times[NEXT_TIME][:, MEDIAN])
    columns["expected_next"] = _dates_after(moments, to_next)
    columns["expected_end"] = _dates_after(moments, times[REMAINING_TIME][:, MEDIAN])
    for rule, chances in zip(model.settings.outcomes, forecast.outcomes.T, strict=True):
        columns[f"outcome:{rule.name}"] = _rounded(chances)
    table = pl.DataFrame({name: columns[name] for name in _LEADING} | columns)
    return table.hstack(explanations(outlook, log)) if asked.explain else table


def _next_steps(forecast: Forecast, model: Description, top: int) -> dict[str, object]:
    chances, rows = forecast.chances.copy(), np.arange(len(forecast.chances))
    names, columns = (
        pl.Series([*model.vocabulary, None, None], dtype=pl.String),
        dict[str, object](),
    )
    for rank in range(1, min(top, len(names) - 1) + 1):
        best, suffix = likeliest(chances, model.architecture.other), f"_{rank}" * (rank > 1)
        columns[f"next_activity{suffix}"] = names[best]
        columns[f"ends{suffix}"] = best == model.architecture.end
        columns[f"probability{suffix}"] = _rounded(chances[rows, best])
        chances[rows, best] = -1
    return columns


def _rounded(chances: Singles) -> NDArray[np.float64]:
    return chances.astype(np.float64).round(4)


def _times(outlook: Outlook, forecast: Forecast, *, is_timed: bool) -> dict[str, Seconds]:
    """Rounded up, so that nothing falls due before its time. NaN where nothing can be said."""
    model, unknown = (
        outlook.model.description,
        np.full((len(forecast.choices), HIGH + 1), np.nan),
    )
    known = forecast.times if is_timed and model.predicts_times else {}
    to_next = known.get(NEXT_TIME, unknown)
    if outlook.now is not None:
        to_next = np.where(forecast.choices[:, None] == model.architecture.end, np.nan, to_next)
    to_end = known.get(REMAINING_TIME, unknown) if model.knows_endings else unknown
    return {NEXT_TIME: np.ceil(to_next * 1e3) / 1e3, REMAINING_TIME: np.ceil(to_end * 1e3) / 1e3}


def _dates_after(moments: NDArray[np.datetime64], seconds: Seconds) -> pl.Series:
    return pl.Series(moments + np.rint(seconds * 1e3).astype("timedelta64[ms]"), dtype=_IN_UTC)


def caveats(description: Description, log: EventLog) -> Iterator[str]:
    """What a reader of the table should know, a sentence each."""
    unknown = log.encode(description.vocabulary) == UNKNOWN
    if unknown.any():
        names = [log.activities[code] for code in np.unique(log.codes[unknown])]
        cases = len(np.unique(log.case_of_events()[unknown]))
        yield (
            f"Activities that the model does not know: {len(names):,} ({listed(names)}), in "
            f"{unknown.sum():,} of {log.events:,} events and {cases:,} of {log.cases:,} cases. "
            "It reads them as an unknown step. Either too few training cases had them, or they are "
            "local names for known steps, which --rename maps."
        )
    if description.predicts_times and log.times is None:
        yield (
            "The model learned from timestamps and this log has none, so no times are predicted "
            "and next steps are less reliable."
        )
    if lacking := [one.name for one in description.attributes if one.name not in log.attributes]:
        yield f"The log lacks {listed(lacking)}, which the model could use. It does without."
