"""A finished measuring job."""

from functools import cached_property
from typing import override

import polars as pl

from fedpm.keywords import with_keywords
from fedpm.measuring.observed import Observed
from fedpm.measuring.standing import Standing, cohort_standings, site_standings
from fedpm.measuring.tables import result_tables
from fedpm.results import Finished
from fedpm.tables import csv_bytes
from fedpm.wording import count, percent, spelled_duration, whom
from fedpm_shared.measuring.result import MeasureResult
from fedpm_shared.results.plans import plan_of
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.console import show
lazy from fedpm.measuring.checking import Checked, check_like
lazy from fedpm.measuring.report import measuring_files

_MOST_SHOWN, _SENTENCES_EACH = 8, 3


class Measurement(Finished[MeasureResult]):
    """Figures over all sites, and how each site stands against the others."""

    @cached_property
    def observed(self) -> Observed:
        """The cases of all sites."""
        return Observed(self.result.all)

    @cached_property
    def sites(self) -> dict[str, Standing]:
        """By name. A simulation has every site's, a site's copy its own, and the coordinator's
        copy none."""
        return site_standings(self.result)

    @cached_property
    def cohorts(self) -> dict[str, Standing]:
        """By the value of the attribute `by`."""
        return cohort_standings(self.result)

    def tables(self) -> dict[str, pl.DataFrame]:
        """Those of `observed`, and the same as `steps_by_site`, `steps_by_cohort` and so on."""
        return result_tables(self.result)

    @with_keywords(MeasureSettings, ReadOptions)
    def score(self, log: object, **options: object) -> Checked:
        """The cases of a log that break this job's rules, or leave its norm."""
        settings = self.result.settings
        inherited = dict(settings.for_every_case()) | {
            "rules": settings.rules,
            "norm": settings.norm,
        }
        return check_like(plan_of(self.outcome.plans), log, inherited | options)

    @override
    def report_files(self) -> dict[str, bytes]:
        tables = {name: table for name, table in self.tables().items() if len(table)}
        files = {f"tables/{name}.csv": csv_bytes(table) for name, table in tables.items()}
        return files | measuring_files(
            self.result, [*self.sites.values()], [*self.cohorts.values()]
        )

    @override
    def show_findings(self) -> None:
        figures = self.result.all
        show(f"Measured {whom(self.result)}, of which {count(figures.open_cases)} are open.")
        if spread := figures.throughput_seconds:
            median, low, high = map(spelled_duration, (spread.median, spread.p10, spread.p90))
            show(f"A finished case takes a median of {median}. Eight in ten take {low} to {high}.")
        for rule in figures.rules:
            show(f"“{rule.name}” is met by {_part(rule.met, rule.applies)}.")
        if norm := figures.norm:
            show(f"The norm fits {_part(norm.fitting, norm.fitting + norm.deviating)}.")
        standings = [*self.sites.values(), *self.cohorts.values()]
        for standing in standings[:_MOST_SHOWN]:
            sentences = standing.sentences[: _SENTENCES_EACH if len(standings) > 1 else None]
            show("\n  ".join([f"\n{standing.name}", *sentences]))
        show("\nThe report has the others." if len(standings) > _MOST_SHOWN else "")

    def __repr__(self) -> str:
        return f"<Measurement: {whom(self.result)}>"


def _part(some: int, cases: int) -> str:
    if not cases:
        return "no case that can be counted"
    return f"{count(some)} of {count(cases)} cases ({percent(some / cases)})"
