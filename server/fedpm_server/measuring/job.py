"""A measuring job, from the sum to the result."""

from collections.abc import Iterator

import numpy as np
from google.protobuf.any_pb2 import Any

from fedpm_server.federation.federation import Federation
from fedpm_server.federation.record import job_record
from fedpm_server.measuring.summing import Measured, sum_cells
from fedpm_shared.measuring.figures import Figures
from fedpm_shared.measuring.findings import Comparison
from fedpm_shared.measuring.reading import figures_of
from fedpm_shared.measuring.result import Cohort, MeasuredSite, MeasureResult
from fedpm_shared.measuring.totals import CellTotals, Table
from fedpm_shared.progress import Progress
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.wire.measuring_pb2 import Compare, SparseTotals
from fedpm_shared.wire.packing import unpack

_MUCH_WITHHELD = 0.1


def measure(federation: Federation, settings: MeasureSettings) -> Outcome[MeasureResult]:
    measured = sum_cells(federation)
    figures = figures_of(measured.tables(), measured.min_cases)
    shown = _compare(federation, measured)
    cohorts = list(_cohorts(measured))
    record = job_record(federation, _notes(federation, settings, measured, figures, cohorts))
    record["sites"] = [
        MeasuredSite(**dict(site), **shown.get(site.name, {})) for site in record["sites"]
    ]
    estimating = {cells.estimates_open for cells in measured.named.values()}
    result = MeasureResult(
        **record,
        all=figures,
        measured_sites=len(measured.sites),
        open_cases_by=(
            "rule at some sites, estimate at others"
            if len(estimating) > 1
            else "estimate"
            if True in estimating
            else "rule"
        ),
        cohorts=cohorts,
    )
    return Outcome(result, {})


def _compare(federation: Federation, measured: Measured) -> dict[str, dict[str, object]]:
    """Give each site the sum. Those whose policies say so answer with their own figures, unless
    that would leave one other site's part as the rest of the sum."""
    federation.report(Progress("Comparing at the sites"))
    silent = [
        site
        for site in measured.sites
        if site not in measured.named or not measured.named[site].shows_own
    ]
    question = Compare(
        asked=measured.asked,
        sum=measured.totals.sparse(),
        sites=len(measured.sites),
        show_own=len(silent) != 1,
    )

    def read(_: str, answer: Any) -> dict[str, object]:
        if not (sent := unpack(SparseTotals, answer)).places:
            return {}
        part, k = measured.totals.from_sparse(sent), measured.min_cases
        own, others = measured.tables(of=part), measured.tables(of=measured.totals.less(part))
        if len(measured.sites) == 1:
            return {"own": figures_of(own, k)}
        findings = Comparison(own, others, k, len(measured.sites) * (k - 1)).findings()
        return {"own": figures_of(own, k), "others": figures_of(others, k), "findings": findings}

    return federation.ask("compare", question, read, measured.sites, optional=True)


def _cohorts(measured: Measured) -> Iterator[Cohort]:
    everyone, k = measured.tables(), measured.min_cases
    for number, group in enumerate(measured.asked.groups[1:], start=1):
        tables = measured.tables(number)
        if (figures := figures_of(tables, k)).cases:
            rest = {name: _less(everyone[name], table) for name, table in tables.items()}
            findings = Comparison(tables, rest, k, len(measured.sites) * (k - 1)).findings()
            others = figures_of(rest, k)
            yield Cohort(value=group.cohort, figures=figures, others=others, findings=findings)


def _less(whole: Table, part: Table) -> Table:
    """The rest, on the rows and bins of the part."""
    arrays = whole.shaped_like(part).totals.arrays()
    own = part.totals.arrays()
    rest = {name: values - own[name] for name, values in arrays.items()}
    rest |= {name: rest[name].clip(0) for name in ("cases", "repeating", "counts")}
    # Bins were joined differently in the two, so it is their running totals that are subtracted.
    below = np.maximum.accumulate(rest["histograms"].cumsum(axis=1).clip(0), axis=1)
    return Table(part.keys, CellTotals(**rest | {"histograms": np.diff(below, prepend=0)}))


def _notes(
    federation: Federation,
    settings: MeasureSettings,
    measured: Measured,
    figures: Figures,
    cohorts: list[Cohort],
) -> Iterator[str]:
    yield from measured.notes
    if figures.withheld.steps >= _MUCH_WITHHELD:
        yield (
            f"{figures.withheld.steps:.0%} of all steps are too rare at their site to be shown. "
            "Grouping activities with --rename makes them more common."
        )
    if settings.by and not cohorts:
        yield f'No value of "{settings.by}" is common enough at any site to be compared.'
    known = {name.casefold() for name in federation.vocabulary}
    for rule in settings.rules:
        if strays := [name for name in rule.activities if name.casefold() not in known]:
            yield f'The rule "{rule.name}" names "{strays[0]}", which no site reported.'
    if settings.norm and (
        strays := [n for n in settings.norm.activities if n.casefold() not in known]
    ):
        yield f'No site reported {len(strays)} of the norm\'s activities, such as "{strays[0]}".'
