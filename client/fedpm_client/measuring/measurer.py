"""A site's two answers in measuring: which cells pass, and its part of their sum."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from fedpm_client.measuring.counting import Counter
from fedpm_client.measuring.observations import Observer
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import SiteJob, Turn
from fedpm_shared.cores import side_by_side
from fedpm_shared.measuring.cells import (
    CALENDAR,
    MOST_COHORTS,
    MOST_VARIANTS,
    Lists,
    all_lists,
    are_quarters,
    group_of,
    lists_to_name,
    most_cells,
    what_is_measured,
)
from fedpm_shared.measuring.totals import CellTotals, GroupTotals, Key, shapes_of
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.wire.measuring_pb2 import NameCells, NamedCells, SumCells
from fedpm_shared.wire.rules import RefusalError, Rule


def is_measuring(turn: Turn) -> bool:
    return turn.question.Is(NameCells.DESCRIPTOR) or turn.question.Is(SumCells.DESCRIPTOR)


class Measurer:
    def __init__(
        self, job: SiteJob[JobSettings], vocabulary: Sequence[str], shown: Sequence[str] = ()
    ) -> None:
        """`shown` are the activities that a discovery job projects onto."""
        self._job, self._vocabulary, self._shown = job, vocabulary, shown
        self._settings = what_is_measured(job.settings)
        self._lists = lists_to_name(job.settings, is_projected=bool(shown))
        self._part: Summand | None = None
        self.observer = Observer(job.own_log, self._settings, shown)

    def answer(self, turn: Turn) -> Disclosure | Summand:
        if turn.question.Is(NameCells.DESCRIPTOR):
            return self._job.once(NamedCells, self._name_cells)
        return self.part(turn.read(SumCells))

    def _name_cells(self) -> Disclosure:
        job = self._job
        sample = job.sample("cells", self._shown)
        everyone = self._counter(sample, "")
        groups = [group_of("", {name: self._common(everyone, name) for name in self._lists})]
        if self._settings.by:
            cohorts = self.observer.cohorts
            for cell in everyone.common("cohorts", cohorts)[:MOST_COHORTS]:
                (value,) = cohorts.keys[cell]
                steps = self._common(self._counter(sample, value), "steps")
                groups.append(group_of(value, {"steps": steps}))
        message = NamedCells(
            groups=groups,
            estimates_open=job.own_log.finished_is_guess,
            shows_own=job.policy.show_own_figures,
        )
        return Disclosure(message, sample.support(job.min_cases))

    def part(self, asked: SumCells) -> Summand:
        groups = self.lists_of(asked)
        self._part = self._part or self._add_up(asked, groups)
        return self._part

    def _add_up(self, asked: SumCells, groups: list[Lists]) -> Summand:
        sample = self._job.sample("measures", self._shown)
        tables = [
            self.tables(self._counter(sample, group.cohort), lists)
            for group, lists in zip(asked.groups, groups, strict=True)
        ]
        totals, behind = (
            GroupTotals(
                {n: {name: pair[side] for name, pair in of.items()} for n, of in enumerate(tables)}
            )
            for side in (0, 1)
        )
        most, cases = sample.source.cases, behind.arrays().values()
        support = sample.support(
            min(int(part[part >= self._job.min_cases].min(initial=most)) for part in cases)
        )
        return Summand("measured totals", totals, support, cell_cases=behind)

    def lists_of(self, asked: SumCells) -> list[Lists]:
        """One list of cells a job, so that no question can be shaped by an earlier answer."""
        digest = hashlib.sha256(asked.SerializeToString(deterministic=True)).digest()
        is_known = 0 < len(asked.groups) <= 1 + MOST_COHORTS * bool(self._settings.by)
        try:
            if is_known and self._job.store.pin("cells", digest):
                return [
                    all_lists(group, self._vocabulary, self._settings) for group in asked.groups
                ]
        except ValueError:
            pass
        raise RefusalError(Rule.PROTOCOL)

    def tables(self, counter: Counter, lists: Lists) -> dict[str, tuple[CellTotals, CellTotals]]:
        """Each with the cases behind its numbers."""
        quarters, shapes = are_quarters(lists), shapes_of(lists)
        seen = ((name, self.observer.observe(name, counter.min_cases, quarters)) for name in shapes)
        totals = side_by_side(lambda table: counter.totals(*table, *shapes[table[0]]), seen)
        return dict(zip(shapes, totals, strict=True))

    def _counter(self, sample: Sample, cohort: str) -> Counter:
        everyone = Counter(sample, self._job.min_cases, np.ones(sample.source.cases, np.bool_))
        if not cohort:
            return everyone
        seen = self.observer.cohorts
        cell = seen.keys.index((cohort,)) if (cohort,) in seen.keys else len(seen.keys)
        return replace(everyone, cases=seen.cells == cell, label=cohort)

    def _common(self, counter: Counter, name: str) -> list[Key]:
        table = "started" if name in CALENDAR else name
        seen = self.observer.observe(table, counter.min_cases, quarters=name == "periods")
        keys = (seen.keys[cell] for cell in counter.common(name, seen))
        known = {"", *self._vocabulary}
        named = (key for key in keys if table == "started" or known.issuperset(key))
        most = MOST_VARIANTS if name == "variants" else most_cells(name, counter.label)
        return list(islice(named, most))
