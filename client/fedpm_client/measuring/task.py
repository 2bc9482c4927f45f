"""A site's part in a measuring job."""

from dataclasses import replace
from typing import Any, override

import numpy as np
from pydantic import BaseModel

from fedpm_client.logs.log import EventLog
from fedpm_client.measuring.counting import Counter
from fedpm_client.measuring.measurer import Measurer, is_measuring
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import Task, Turn
from fedpm_shared.measuring.cells import MOST_CELLS, MOST_VARIANTS, Lists, are_quarters
from fedpm_shared.measuring.figures import Figures
from fedpm_shared.measuring.findings import Comparison
from fedpm_shared.measuring.reading import figures_of
from fedpm_shared.measuring.result import Finding
from fedpm_shared.measuring.totals import GroupTotals, Table, tables_of
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.measuring_pb2 import Compare, NameCells, SparseTotals

_AT_HOME = "scratch/standing"
_OWN_LISTS = {
    "activities": "activities",
    "steps": "steps",
    "variants": "variants",
    "periods": "started",
    "deviations": "deviations",
}


class _Standing(BaseModel):
    """It never leaves the site."""

    own: Figures
    others: Figures | None = None
    findings: list[Finding] = []


class MeasuringTask(Task[MeasureSettings]):
    previewed = (NameCells(),)
    _measurer: Measurer | None = None

    @override
    def answer(self, turn: Turn) -> Disclosure | Summand:
        job = self._job
        self._measurer = measurer = self._measurer or Measurer(job, turn.vocabulary)
        if is_measuring(turn):
            return measurer.answer(turn)
        given = turn.read(Compare)
        lists, part = measurer.lists_of(given.asked)[0], measurer.part(given.asked)
        assert isinstance(part.totals, GroupTotals)
        exact = _exact(measurer, job.own_log, _with_own_cells(measurer, job.own_log, lists))
        standing = _Standing(own=figures_of(exact, 1))
        if given.sites > 1:
            others = tables_of(
                lists, part.totals.from_sparse(given.sum).less(part.totals).groups[0]
            )
            unseen = (given.sites - 1) * (job.min_cases - 1)
            own = {name: exact[name].shaped_like(table) for name, table in others.items()}
            standing.others = figures_of(others, job.min_cases)
            standing.findings = Comparison(own, others, job.min_cases, unseen).findings()
        job.store.put(_AT_HOME, standing.model_dump_json().encode())
        if given.show_own and job.policy.show_own_figures:
            return Disclosure(part.totals.sparse(), part.support)
        return Disclosure(SparseTotals(), support=None)

    @override
    @classmethod
    def add_own_part(cls, outcome: Outcome[Any], site: str, store: Store) -> Outcome[Any]:
        if (stored := store.get(_AT_HOME)) is None:
            return outcome
        standing = dict(_Standing.model_validate_json(stored))
        sites = [
            one.model_copy(update=standing) if one.name == site else one
            for one in outcome.result.sites
        ]
        return replace(outcome, result=outcome.result.model_copy(update={"sites": sites}))


def _every_case(log: EventLog) -> Counter:
    return Counter(Sample.whole(log), 1, np.ones(log.cases, np.bool_))


def _exact(measurer: Measurer, log: EventLog, lists: Lists) -> dict[str, Table]:
    tables = measurer.tables(_every_case(log), lists)
    return tables_of(lists, {name: totals for name, (totals, _) in tables.items()})


def _with_own_cells(measurer: Measurer, log: EventLog, lists: Lists) -> Lists:
    """The site's own, however rare, in place of those that were named."""
    quarters, own = are_quarters(lists), dict(lists)
    for name in _OWN_LISTS.keys() & lists.keys():
        seen = measurer.observer.observe(_OWN_LISTS[name], 1, quarters)
        cells = _every_case(log).common(name, seen)
        own[name] = [
            seen.keys[cell]
            for cell in cells[: MOST_VARIANTS if name == "variants" else MOST_CELLS["steps"]]
        ]
    return own
