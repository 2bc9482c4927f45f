"""Measuring over all sites: they name the cells that pass, and then add up their parts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from google.protobuf.any_pb2 import Any

from fedpm_server.federation.federation import Federation
from fedpm_shared.measuring.cells import (
    CALENDAR,
    MOST_COHORTS,
    Lists,
    all_lists,
    group_of,
    most_cells,
    named_lists,
    what_is_measured,
)
from fedpm_shared.measuring.totals import GroupTotals, Key, Table, tables_of
from fedpm_shared.progress import Progress
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.wire.measuring_pb2 import NameCells, NamedCells, SumCells
from fedpm_shared.wire.packing import unpack

_MOST_MONTHS = 36
_LENGTHS = {"steps": 2, "shown_steps": 2, "deviations": 2, "months": 1, "periods": 1}


@dataclass(frozen=True)
class Measured:
    named: dict[str, NamedCells]
    asked: SumCells
    lists: list[Lists]
    totals: GroupTotals
    sites: list[str]
    min_cases: int
    notes: list[str]

    def tables(self, group: int = 0, of: GroupTotals | None = None) -> dict[str, Table]:
        return tables_of(self.lists[group], (of or self.totals).groups[group])


def sum_cells(federation: Federation) -> Measured:
    settings = what_is_measured(federation.job.settings)
    federation.report(Progress("Measuring at the sites"))
    vocabulary = {"", *federation.vocabulary}
    named = federation.ask("cells", NameCells(), lambda _, answer: _read(answer, vocabulary))
    groups: defaultdict[str, list[Lists]] = defaultdict(list)
    for group in (group for cells in named.values() for group in cells.groups):
        groups[group.cohort].append(named_lists(group))
    values = _by_votes([(group.cohort,) for group in cells.groups[1:]] for cells in named.values())
    cohorts = ["", *(value for (value,) in values[: MOST_COHORTS * bool(settings.by)])]
    asked = SumCells(
        groups=[group_of(name, _merged(name, groups[name], settings)) for name in cohorts]
    )
    lists = [all_lists(group, federation.vocabulary, settings) for group in asked.groups]
    total = federation.sum("measure", asked, GroupTotals.zero(lists))
    min_cases = min(federation.introductions[site].min_cases for site in total.sites)
    summed, joined = len(total.sites), len(federation.introductions)
    notes = [f"The measured figures are those of {summed} of the {joined} sites that joined."]
    return Measured(
        named, asked, lists, total.figures, total.sites, min_cases, notes * (summed < joined)
    )


def _read(answer: Any, vocabulary: Collection[str]) -> NamedCells:
    cells = unpack(NamedCells, answer)
    if not 0 < len(cells.groups) <= MOST_COHORTS + 1 or cells.groups[0].cohort:
        raise ValueError("too many or too few groups")
    for group in cells.groups:
        lists = named_lists(group)
        if "steps" not in lists or (group.cohort and len(lists) > 1):
            raise ValueError("the wrong lists of cells")
        for name, key in ((name, key) for name, keys in lists.items() for key in keys):
            is_named = name in CALENDAR or all(part in vocabulary for part in key)
            if not is_named or len(key) != _LENGTHS.get(name, len(key)):
                raise ValueError("a cell outside the vocabulary")
    return cells


def _merged(
    cohort: str, sites: Sequence[Mapping[str, list[Key]]], settings: MeasureSettings
) -> Lists:
    names = sorted({name for lists in sites for name in lists})
    merged = {
        name: _by_votes(lists.get(name, []) for lists in sites)[: most_cells(name, cohort)]
        for name in names
    }
    if (months := merged.pop("months", None)) is not None:
        # Months are of use only where most of them pass.
        is_short = (
            2 * len(merged["periods"]) <= len(months)
            and len(merged["periods"]) <= _MOST_MONTHS / 3 + 1
        )
        if settings.period == "month" or (settings.period is None and is_short):
            merged["periods"] = months
    return merged


def _by_votes(rankings: Iterable[Sequence[Key]]) -> list[Key]:
    """Sites send ranks and no counts."""
    votes: Counter[Key] = Counter()
    for ranking in rankings:
        for rank, key in enumerate(ranking):
            votes[key] += 2**20 // (rank + 1)
    return sorted(votes, key=lambda key: (-votes[key], key))
