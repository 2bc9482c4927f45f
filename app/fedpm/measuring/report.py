"""The report of a measuring job."""

from collections.abc import Callable, Sequence

from fedpm.maps.of_figures import difference_map
from fedpm.measuring.standing import Standing, deviation
from fedpm.report.charts import Axis, Chart, Role, Series
from fedpm.report.explorer import SCRIPTS, SHOWN_VARIANTS, Shown, explorer_of, observed_views
from fedpm.report.page import page
from fedpm.results import REPORT_FILE
from fedpm.wording import TIME_UNITS
from fedpm_shared.measuring.figures import Figures, Period, Spread
from fedpm_shared.measuring.result import MeasureResult

_MANY_OPEN = 0.1


def measuring_files(
    result: MeasureResult, sites: Sequence[Standing], cohorts: Sequence[Standing]
) -> dict[str, bytes]:
    def group_of(standing: Standing) -> str:
        return standing.name if standing in cohorts else f"Site {standing.name}"

    def views(standing: Standing) -> list[Shown]:
        own, group = standing.own.figures, group_of(standing)
        difference = difference_map(own, standing.others.figures, standing.findings)
        return [Shown(difference, "difference", group), *observed_views(own, group)]

    everyone = observed_views(result.all)
    of_sites, of_cohorts = ([m for one in group for m in views(one)] for group in (sites, cohorts))
    explorer = explorer_of(
        [*of_sites, *everyone, *of_cohorts] if result.copy_for else everyone + of_sites + of_cohorts
    )
    lines: list[tuple[str, Role, Figures]] = [("All sites", "main", result.all)]
    if result.copy_for and sites:
        lines = [
            ("Here", "main", sites[0].own.figures),
            ("The others", "other", sites[0].others.figures),
        ]
    report = page(
        "measuring/report.html",
        result,
        _charts(lines),
        scripts=SCRIPTS,
        data=explorer.data,
        explorer=explorer,
        figures=result.all,
        sites=sites,
        cohorts=cohorts,
        own_figures={site.name: site.own for site in result.sites if site.own},
        cohort_figures={cohort.value: cohort.figures for cohort in result.cohorts},
        shown_variants=SHOWN_VARIANTS,
        named="which activities, steps, variants and months are common there",
        group_of=group_of,
        deviation=deviation,
        settled=_settled,
    )
    return {REPORT_FILE: report} | explorer.files()


def _settled(period: Period) -> Spread | None:
    return period.throughput_seconds if period.open_cases <= _MANY_OPEN * period.cases else None


def _charts(lines: list[tuple[str, Role, Figures]]) -> dict[str, Chart]:
    periods = [period for *_, figures in lines for period in figures.periods]
    axis = Axis("Start of the case", scale="category", labels=sorted({one.name for one in periods}))
    longest = max((spread.median for spread in map(_settled, periods) if spread), default=0)
    unit, length = next((pair for pair in TIME_UNITS if longest >= 2 * pair[1]), TIME_UNITS[-1])

    def chart(title: str, figure: Callable[[Period], float | None]) -> Chart:
        series = [
            Series(name, role, [(p.name, y) for p in of.periods if (y := figure(p)) is not None])
            for name, role, of in lines
        ]
        return Chart(title, axis, Axis(title, from_zero=True), series)

    def median(period: Period) -> float | None:
        return spread.median / length if (spread := _settled(period)) else None

    charts = {"started": chart("Cases", lambda period: period.cases)} if periods else {}
    return charts | ({"throughput": chart(f"Median time ({unit})", median)} if longest else {})
