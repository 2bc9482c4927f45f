"""From tables of totals to figures."""

from collections.abc import Mapping

import numpy as np

from fedpm_shared.arrays import Floats
from fedpm_shared.measuring.cells import MOST_VARIANTS
from fedpm_shared.measuring.figures import (
    Activity,
    Deviation,
    Figures,
    NormFigures,
    Period,
    RuleFigures,
    Spread,
    Step,
    Variant,
    Withheld,
)
from fedpm_shared.measuring.histograms import percentiles
from fedpm_shared.measuring.totals import Table

_MOST_DEVIATIONS = 100


def figures_of(tables: Mapping[str, Table], min_cases: int) -> Figures:
    """`min_cases` is the size of the groups that sparse bins were joined into."""
    activities, steps = tables["activities"].totals, tables["steps"].totals
    return Figures(
        cases=_cases(tables["cases"])[0],
        open_cases=_cases(tables["open"])[0],
        throughput_seconds=spreads(tables["throughput"], min_cases)[0],
        activities=_activities(tables),
        steps=steps_of(tables["steps"], min_cases),
        variants=_variants(tables["variants"]) if "variants" in tables else [],
        periods=_periods(tables, min_cases) if "started" in tables else [],
        rules=_rules(tables, min_cases) if "met" in tables else [],
        norm=_norm(tables) if "norm" in tables else None,
        withheld=Withheld(
            events=_last_share(activities.counts),
            steps=_last_share(steps.counts),
            time=_last_share(steps.time),
        ),
    )


def spreads(table: Table, min_cases: int) -> list[Spread | None]:
    histograms = table.totals.histograms[:-1]
    if not histograms.size:
        return [None] * len(histograms)
    timed = histograms.sum(axis=1)
    means = table.totals.time[:-1] / timed.clip(1e-9)
    rows = np.column_stack([percentiles(histograms, (0.1, 0.5, 0.9), min_cases), means])
    return [
        Spread(
            **{name: float(f"{x:.6g}") for name, x in zip(Spread.model_fields, row, strict=True)}
        )
        if count
        else None
        for row, count in zip(rows.tolist(), timed, strict=True)
    ]


def steps_of(table: Table, min_cases: int) -> list[Step]:
    totals = table.totals
    columns = _whole(totals.counts), _cases(table), spreads(table, min_cases), totals.time.tolist()
    steps = (
        Step(
            source=key[0],
            target=key[1],
            count=count,
            cases=cases,
            wait_seconds=wait,
            total_seconds=round(time, 3),
        )
        for key, count, cases, wait, time in zip(table.keys, *columns, strict=False)
        if count
    )
    return sorted(steps, key=lambda step: (-step.count, step.source, step.target))


def _activities(tables: Mapping[str, Table]) -> list[Activity]:
    table = tables["activities"]
    columns = {
        "cases": _cases(table),
        "events": _whole(table.totals.counts),
        "reworked": _whole(table.totals.repeating),
        **{name: _cases(tables[name]) for name in ("starts", "ends", "waiting")},
    }
    activities = (
        Activity(name=key[0], **{name: values[row] for name, values in columns.items()})
        for row, key in enumerate(table.keys)
    )
    return sorted((one for one in activities if one.cases), key=lambda one: (-one.events, one.name))


def _variants(table: Table) -> list[Variant]:
    return [Variant(activities=list(key), cases=n) for key, n in _ranked(table)[:MOST_VARIANTS]]


def _periods(tables: Mapping[str, Table], min_cases: int) -> list[Period]:
    started = tables["started"]
    columns = (
        _cases(started),
        _cases(tables["started_open"]),
        spreads(tables["started_throughput"], min_cases),
    )
    periods = (
        Period(name=key[0], cases=cases, open_cases=open_cases, throughput_seconds=throughput)
        for key, cases, open_cases, throughput in zip(started.keys, *columns, strict=True)
        if cases
    )
    return sorted(periods, key=lambda period: period.name)


def _rules(tables: Mapping[str, Table], min_cases: int) -> list[RuleFigures]:
    columns = (
        _cases(tables["met"]),
        _cases(tables["broken"]),
        spreads(tables["rule_times"], min_cases),
    )
    return [
        RuleFigures(name=key[0], applies=met + broken, met=met, seconds=seconds)
        for key, met, broken, seconds in zip(tables["met"].keys, *columns, strict=True)
    ]


def _norm(tables: Mapping[str, Table]) -> NormFigures:
    fitting, pending, deviating = _cases(tables["norm"])
    common = _ranked(tables["deviations"])[:_MOST_DEVIATIONS] if "deviations" in tables else []
    deviations = [
        Deviation(after=key[0] or None, activity=key[1] or None, cases=n) for key, n in common
    ]
    return NormFigures(fitting=fitting, deviating=deviating, pending=pending, deviations=deviations)


def _ranked(table: Table) -> list[tuple[tuple[str, ...], int]]:
    counted = [pair for pair in zip(table.keys, _cases(table), strict=True) if pair[1]]
    return sorted(counted, key=lambda pair: (-pair[1], pair[0]))


def _cases(table: Table) -> list[int]:
    return _whole(table.totals.cases)


def _whole(column: Floats) -> list[int]:
    return [round(value) for value in column[:-1].tolist()]


def _last_share(column: Floats) -> float:
    return round(float(column[-1] / column.sum()), 4) if column.sum() else 0
