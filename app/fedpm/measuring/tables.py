"""Measured figures as tables."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from fedpm_shared.measuring.figures import Figures, Spread
from fedpm_shared.measuring.result import MeasureResult

_SPREAD = {f"{name}_seconds": float for name in Spread.model_fields}
_COUNTS = ("cases", "events", "reworked", "starts", "ends", "waiting")
_NORM = ("fitting", "deviating", "pending")
_FINDINGS = {"subject": str, "name": str, "to": str, "own": float, "others": float}


def tables_of(figures: Figures) -> dict[str, pl.DataFrame]:
    norm = figures.norm
    fit = [getattr(norm, name, None) for name in _NORM]
    return {
        "summary": _frame(
            {"cases": int, "open_cases": int, **_SPREAD, **dict.fromkeys(_NORM, int)},
            [(figures.cases, figures.open_cases, *_spread(figures.throughput_seconds), *fit)],
        ),
        "activities": _frame(
            {"activity": str, **dict.fromkeys(_COUNTS, int)},
            ((one.name, *(getattr(one, name) for name in _COUNTS)) for one in figures.activities),
        ),
        "steps": _frame(
            {"from": str, "to": str, "count": int, "cases": int, **_SPREAD, "total_seconds": float},
            (
                (s.source, s.target, s.count, s.cases, *_spread(s.wait_seconds), s.total_seconds)
                for s in figures.steps
            ),
        ),
        "variants": _frame(
            {"activities": pl.List(pl.String), "cases": int},
            ((one.activities, one.cases) for one in figures.variants),
        ),
        "periods": _frame(
            {"period": str, "cases": int, "open_cases": int, **_SPREAD},
            (
                (p.name, p.cases, p.open_cases, *_spread(p.throughput_seconds))
                for p in figures.periods
            ),
        ),
        "rules": _frame(
            {"rule": str, "applies": int, "met": int, **_SPREAD},
            ((one.name, one.applies, one.met, *_spread(one.seconds)) for one in figures.rules),
        ),
        "deviations": _frame(
            {"after": str, "activity": str, "cases": int},
            ((one.after, one.activity, one.cases) for one in (norm.deviations if norm else [])),
        ),
    }


def result_tables(result: MeasureResult) -> dict[str, pl.DataFrame]:
    """Those of all sites, then the same by site and by cohort, with their findings."""
    sides = [
        ({"site": site.name, "figures": side}, figures)
        for site in result.sites
        for side, figures in (("own", site.own), ("others", site.others))
        if figures
    ]
    cohorts = [({"cohort": cohort.value}, cohort.figures) for cohort in result.cohorts]
    tables = tables_of(result.all) | _stacked("site", sides) | _stacked("cohort", cohorts)
    for kind, groups in (
        ("site", {site.name: site.findings for site in result.sites if site.others}),
        ("cohort", {cohort.value: cohort.findings for cohort in result.cohorts}),
    ):
        if groups:
            tables[f"findings_by_{kind}"] = _frame(
                {kind: str, **_FINDINGS},
                (
                    (group, one.subject, *(*one.names, None, None)[:2], one.own, one.others)
                    for group, findings in groups.items()
                    for one in findings
                ),
            )
    return tables


def _stacked(
    kind: str, groups: Sequence[tuple[Mapping[str, str], Figures]]
) -> dict[str, pl.DataFrame]:
    parts: dict[str, list[pl.DataFrame]] = {}
    for labels, figures in groups:
        leading = [pl.lit(value).alias(name) for name, value in labels.items()]
        for name, table in tables_of(figures).items():
            parts.setdefault(f"{name}_by_{kind}", []).append(table.select(*leading, pl.all()))
    return {name: pl.concat(tables) for name, tables in parts.items()}


def _frame(schema: Mapping[str, object], rows: Iterable[Sequence[object]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=schema, orient="row")  # type: ignore[arg-type]


def _spread(spread: Spread | None) -> list[float | None]:
    return [getattr(spread, name, None) for name in Spread.model_fields]
