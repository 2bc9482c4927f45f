"""What moved a prediction: it is made again without each event, and without each attribute."""

from dataclasses import replace

import numpy as np
import polars as pl

from fedpm_client.logs.log import EventLog, runs_of
from fedpm_client.prediction.heads.forecast import MEDIAN, Forecast
from fedpm_client.prediction.inputs.attributes import column_of
from fedpm_client.prediction.inputs.features import DAY, positions_of
from fedpm_client.prediction.running import Outlook
from fedpm_shared.prediction.architecture import REMAINING_TIME
from fedpm_shared.prediction.recurrence import Indices

NAMED = 3
FIRST_EVENTS, LAST_EVENTS = 10, 30
"""Of a longer case, only these are tried."""
_EVENTS_AT_A_TIME = 2048
_TIME_LEFT = "explanation_remaining_time"
_LEAST_POINTS, _LEAST_DAYS = 0.5, 0.05


def explanations(outlook: Outlook, log: EventLog) -> pl.DataFrame:
    """A row for each case, and a column for its next step, its time left and each outcome."""
    runs = runs_of(np.arange(log.cases), log.offsets, _EVENTS_AT_A_TIME) or [np.arange(0)]
    return pl.concat(_explain(outlook, log.take(run)) for run in runs)


def _explain(outlook: Outlook, log: EventLog) -> pl.DataFrame:
    log = _with_lasting_values(log)
    forecast, cases = outlook.of_cases(log), np.arange(log.cases)
    figures = _figures(outlook, forecast, forecast.choices)

    def effects(of: Indices, causes: pl.Series, without: EventLog) -> pl.DataFrame:
        others = _figures(outlook, outlook.of_cases(without), forecast.choices[of])
        return (figures[of] - others).with_columns(case=pl.Series(of), cause=causes)

    found = [effects(*_without_each_event(log))]
    for attribute in outlook.model.description.attributes:
        values = column_of(log, name := attribute.name).gather(log.offsets[1:] - 1)
        blanked = replace(log, attributes=log.attributes.drop(name, strict=False))
        found.append(effects(cases, f"{name} = " + values, blanked).drop_nulls("cause"))
    table, tried = pl.DataFrame({"case": cases}), pl.concat(found)
    for column in figures.columns:
        table = table.join(_strongest(tried, column), "case", how="left", maintain_order="left")
    return table.drop("case")


def _figures(outlook: Outlook, forecast: Forecast, choices: Indices) -> pl.DataFrame:
    model = outlook.model.description
    chosen = forecast.chances[np.arange(len(choices)), choices]
    figures: dict[str, np.ndarray] = {"explanation": 100 * chosen}
    if model.predicts_times and model.knows_endings and forecast.times:
        figures[_TIME_LEFT] = forecast.times[REMAINING_TIME][:, MEDIAN] / DAY
    for rule, chances in zip(model.settings.outcomes, forecast.outcomes.T, strict=True):
        figures[f"explanation:{rule.name}"] = 100 * chances
    return pl.DataFrame(figures).cast(pl.Float64)


def _without_each_event(log: EventLog) -> tuple[Indices, pl.Series, EventLog]:
    """A copy of a case for each event that it could lack: its case, that event, and the copies."""
    positions, cases = positions_of(log.offsets), log.case_of_events().astype(np.int64)
    lengths = log.lengths[cases]
    tried = (lengths > 1) & ((positions <= FIRST_EVENTS) | (positions > lengths - LAST_EVENTS))
    copies = log.take(cases[tried])
    kept = positions_of(copies.offsets) != np.repeat(positions[tried], copies.lengths)
    names = pl.Series(log.activities, dtype=pl.String).gather(log.codes[tried])
    causes = names + " (event " + pl.Series(positions[tried]).cast(pl.String) + ")"
    return cases[tried], causes, copies.keep(kept)


def _with_lasting_values(log: EventLog) -> EventLog:
    """So that a case does not lose an attribute along with the event that gave it."""
    if not log.attributes.width:
        return log
    cases = pl.lit(pl.Series(log.case_of_events()))
    return replace(log, attributes=log.attributes.select(pl.all().forward_fill().over(cases)))


def _strongest(tried: pl.DataFrame, column: str) -> pl.DataFrame:
    least, unit = (_LEAST_DAYS, "days") if column == _TIME_LEFT else (_LEAST_POINTS, "points")
    effect = pl.col("effect")
    moved = tried.select("case", "cause", effect=tried[column]).filter(effect.abs() >= least)
    sign = pl.when(effect > 0).then(pl.lit("+")).otherwise(pl.lit(""))
    text = pl.format(f"{{}}: {{}}{{}} {unit}", "cause", sign, effect.round(1))
    ranked = moved.sort(effect.abs(), descending=True, maintain_order=True)
    return ranked.group_by("case").agg(text.head(NAMED).str.join("; ").alias(column))
