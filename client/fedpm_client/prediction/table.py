"""A model's predictions for a log, as a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.logs.names import listed
from fedpm_client.prediction.explanation import explanations
from fedpm_client.prediction.heads.forecast import HIGH, LOW, MEDIAN, Forecast, likeliest
from fedpm_client.prediction.inputs.features import Seconds, positions_of
from fedpm_client.prediction.running import Outlook
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import NEXT_TIME, REMAINING_TIME
from fedpm_shared.prediction.description import Description

_LEADING = ("case", "position", "next_activity", "ends", "probability")
_MEDIANS = ("next_time_seconds", "remaining_time_seconds")


def prediction_table(
    outlook: Outlook,
    log: EventLog,
    *,
    every_prefix: bool = False,
    top: int = 1,
    explain: bool = False,
) -> pl.DataFrame:
    """A row for each case as it stands, or for each of its prefixes."""
    table_of = partial(_table, outlook, every_prefix=every_prefix, top=top, explain=explain)
    return pl.concat(side_by_side(table_of, log.parts()))


def _table(
    outlook: Outlook, log: EventLog, *, every_prefix: bool, top: int, explain: bool
) -> pl.DataFrame:
    model, last = outlook.model.description, log.offsets[1:] - 1
    rows = np.arange(log.events) if every_prefix else last
    forecast = outlook.of_prefixes(log) if every_prefix else outlook.of_cases(log)
    cases, finished = log.case_of_events()[rows], forecast.choices == model.architecture.end
    if outlook.knows_finished:
        finished = log.finished[cases] & (rows == last[cases])
    moments = np.full(len(rows), "NaT", "datetime64[us]") if log.times is None else log.times[rows]
    times = _times(outlook, forecast, is_timed=log.times is not None)
    table = pl.DataFrame(
        {
            "case": log.case_ids.gather(cases),
            "position": positions_of(log.offsets)[rows],
            **_next_steps(forecast, model, top),
            "finished": finished,
            "last_activity": pl.Series(log.activities, dtype=pl.String).gather(log.codes[rows]),
            "last_time": pl.Series(moments).dt.replace_time_zone("UTC"),
            **{
                f"{head}{name}_seconds": pl.Series(quantiles[:, share], nan_to_null=True)
                for head, quantiles in times.items()
                for name, share in (("", MEDIAN), ("_low", LOW), ("_high", HIGH))
            },
        }
    )
    outcomes = zip(model.settings.outcomes, forecast.outcomes.T, strict=True)
    table = table.with_columns(
        pl.when(~pl.col("ends")).then(_date_after(_MEDIANS[0])).alias("expected_next"),
        _date_after(_MEDIANS[1]).alias("expected_end"),
        *(pl.Series(f"outcome:{rule.name}", of, pl.Float64).round(4) for rule, of in outcomes),
    )
    table = table.select(*_LEADING, *_MEDIANS, pl.exclude(*_LEADING, *_MEDIANS))
    return table.hstack(explanations(outlook, log)) if explain else table


def _next_steps(forecast: Forecast, model: Description, top: int) -> dict[str, pl.Series]:
    chances, rows, columns = forecast.chances.copy(), np.arange(len(forecast.chances)), {}
    names = pl.Series([*model.vocabulary, None, None], dtype=pl.String)
    for rank in range(1, min(top, len(names) - 1) + 1):
        best, suffix = likeliest(chances, model.architecture.other), f"_{rank}" * (rank > 1)
        columns[f"next_activity{suffix}"] = names.gather(best)
        columns[f"ends{suffix}"] = pl.Series(best == model.architecture.end)
        columns[f"probability{suffix}"] = pl.Series(chances[rows, best], dtype=pl.Float64).round(4)
        chances[rows, best] = -1
    return columns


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


def _date_after(seconds: str) -> pl.Expr:
    return pl.col("last_time") + pl.duration(milliseconds=(pl.col(seconds) * 1e3).round())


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
