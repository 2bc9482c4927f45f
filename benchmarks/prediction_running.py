"""Predicting the cases that run on some day, with a model that knows nothing after that day."""

from dataclasses import replace

import numpy as np
import polars as pl

import fedpm
from benchmarks.harness import Table
from benchmarks.prediction_runs import ALL, SEEDS, SITES, log_of, train
from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.settings.preparation import Preparation

BEGUN = 0.7
"""The share of the cases that have begun on that day."""


def events_of(name: str, seed: int) -> dict[str, pl.DataFrame]:
    """By site, prepared, so that the truth is about the events that are predicted."""
    events = {}
    for number, raw in enumerate(log_of(name).split(SITES, seed)):
        log = prepare(raw, Preparation(lifecycle=ALL[name].lifecycle))
        names = pl.Series(log.activities).gather(log.codes)
        frame = replace(raw, log=replace(log, codes=np.zeros_like(log.codes))).to_polars()
        events[str(number)] = frame.select("case", "timestamp", activity=names)
    return events


def trial(name: str, seed: int) -> pl.DataFrame:
    """A row for each running case and each of the three ways to predict it."""
    sites = events_of(name, seed)
    starts = pl.concat(sites.values()).group_by("case").agg(pl.col("timestamp").min())
    day = starts["timestamp"].sort()[int(BEGUN * len(starts))]
    is_past = pl.col("timestamp") <= day
    known = {site: events.filter(is_past) for site, events in sites.items()}
    trained = train(name, seed, known, split=None, holdout="time", lifecycle="all")
    return pl.concat(
        predictions(trained, site, events, day, **options).with_columns(way=way)
        for site, events in sites.items()
        for way, options in enumerate(({}, {"as_of": day}, {"as_of": day, "running": True}))
    )


def predictions(
    trained: fedpm.Training, site: str, events: pl.DataFrame, day: object, **options: object
) -> pl.DataFrame:
    time = pl.col("timestamp")
    truth = events.filter(time > day).group_by("case").agg(next=time.first(), end=time.last())
    running = events.filter(time <= day).join(truth, "case", how="semi", maintain_order="left")
    table, _ = trained.predictor_of(site).predict_with_notes(running, **options)
    left = (pl.col("end") - pl.col("last_time")).dt.total_milliseconds() / 1e3
    return table.join(truth, "case").select(
        overdue=(pl.col("expected_next") < day).fill_null(False),
        error=(pl.col("remaining_time_seconds") - left).abs() / 86_400,
        in_range=left.is_between("remaining_time_low_seconds", "remaining_time_high_seconds"),
        finished="finished",
    )


def row(name: str, seeds: range = SEEDS) -> list[str]:
    rows = pl.concat(trial(name, seed) for seed in seeds)
    ways = rows.group_by("way").agg(pl.all().mean(), cases=pl.len()).sort("way").to_dicts()
    return [
        name,
        f"{ways[0]['cases'] // len(seeds):,}",
        " / ".join(f"{of['overdue']:.0%}" for of in ways),
        " / ".join(f"{of['error']:.1f}" for of in ways),
        " / ".join(f"{of['in_range']:.0%}" for of in ways),
        " / ".join(f"{of['finished']:.0%}" for of in ways),
    ]


def run() -> list[Table]:
    method = f"""Each log is cut off on the day by which {BEGUN:.0%} of its cases had begun, and
{SITES} sites train on it with default settings, so open cases are guessed. Each site's own model
then predicts those of its cases that really were running, and the rest of the log gives the truth.
Each cell has three means of three seeds: of a plain `predict`, with `--as-of` that day, and with
`--running` too."""
    figures = "Next event overdue", "Remaining time, error in days", "In range", "Called finished"
    return [Table("Running cases", method, ("Log", "Cases", *figures), list(map(row, ALL)))]
