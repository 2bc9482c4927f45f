"""The sum that measuring takes. It is made of tables, with a row for each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.arrays import Floats
from fedpm_shared.masking.totals import Totals
from fedpm_shared.measuring.histograms import bins_for, rebinned
from fedpm_shared.wire.measuring_pb2 import SparseTotals

Key = tuple[str, ...]
DAY = 86_400


class TableKind(NamedTuple):
    cells: str
    """The list that names its rows."""
    has_spread: bool = False


TABLES = {
    "cases": TableKind("whole"),
    "open": TableKind("whole"),
    "throughput": TableKind("whole", has_spread=True),
    "activities": TableKind("activities"),
    "starts": TableKind("activities"),
    "ends": TableKind("activities"),
    "waiting": TableKind("activities"),
    "steps": TableKind("steps", has_spread=True),
    "finished_steps": TableKind("steps"),
    "shown_steps": TableKind("shown_steps", has_spread=True),
    "variants": TableKind("variants"),
    "started": TableKind("periods"),
    "started_open": TableKind("periods"),
    "started_throughput": TableKind("periods", has_spread=True),
    "met": TableKind("rules"),
    "broken": TableKind("rules"),
    "rule_times": TableKind("rules", has_spread=True),
    "norm": TableKind("norm"),
    "deviations": TableKind("deviations"),
}


def shapes_of(lists: Mapping[str, Sequence[Key]]) -> dict[str, tuple[Sequence[Key], int]]:
    """The tables that these lists make, each with its rows and its number of bins."""
    return {
        name: (lists[kind.cells], kind.has_spread * bins_for(len(lists[kind.cells])))
        for name, kind in TABLES.items()
        if kind.cells in lists
    }


@dataclass(frozen=True, eq=False)
class CellTotals(Totals):
    """The last row is for all that was withheld."""

    cases: Floats
    repeating: Floats
    """The cases that show the cell more than once."""
    counts: Floats
    days: NDArray[np.int64]
    """With the next, the total time. One number could not be both as large and as fine."""
    seconds: Floats
    histograms: Floats

    @classmethod
    def zero(cls, rows: int, bins: int) -> Self:
        counts, days = np.zeros(rows), np.zeros(rows, np.int64)
        return cls(counts, counts, counts, days, counts, np.zeros((rows, bins)))

    @property
    def time(self) -> Floats:
        return self.days * float(DAY) + self.seconds


@dataclass(frozen=True, eq=False)
class GroupTotals(Totals):
    groups: dict[int, dict[str, CellTotals]]

    @classmethod
    def zero(cls, groups: Sequence[Mapping[str, Sequence[Key]]]) -> Self:
        def tables(lists: Mapping[str, Sequence[Key]]) -> dict[str, CellTotals]:
            shapes = shapes_of(lists).items()
            return {name: CellTotals.zero(len(rows) + 1, bins) for name, (rows, bins) in shapes}

        return cls(dict(enumerate(map(tables, groups))))

    @override
    def is_possible(self) -> bool:
        return all((values >= 0).all() for values in self.arrays().values())

    def less(self, part: Self) -> Self:
        pairs = zip(self.parts().values(), part.parts().values(), strict=True)
        return self.filled([(whole - own).clip(0) for whole, own in pairs])

    def sparse(self) -> SparseTotals:
        numbers = np.concatenate(list(self.parts().values()))
        places = numbers.nonzero()[0]
        return SparseTotals(places=places.tolist(), values=numbers[places].tolist())

    def from_sparse(self, sparse: SparseTotals) -> Self:
        """In this one's shape. Raises ValueError for what does not fit it."""
        ends = np.cumsum([part.length for part in self.layout()])
        places, values = np.array(sparse.places, np.int64), np.array(sparse.values, np.int64)
        if len(places) != len(values) or (places >= ends[-1]).any() or (values < 0).any():
            raise ValueError("its figures are impossible")
        numbers = np.zeros(ends[-1], np.int64)
        numbers[places] = values
        return self.filled(np.split(numbers, ends[:-1]))


@dataclass(frozen=True)
class Table:
    keys: Sequence[Key]
    totals: CellTotals

    def shaped_like(self, other: Table) -> Table:
        """On its rows and bins."""
        places = {key: row for row, key in enumerate(self.keys)}
        rows = [*(places.get(key, -1) for key in other.keys), -1]
        known = [*(key in places for key in other.keys), True]
        arrays = {name: (part[rows].T * known).T for name, part in self.totals.arrays().items()}
        arrays["histograms"] = rebinned(arrays["histograms"], other.totals.histograms.shape[1])
        return Table(other.keys, CellTotals(**arrays))


def tables_of(
    lists: Mapping[str, Sequence[Key]], totals: Mapping[str, CellTotals]
) -> dict[str, Table]:
    return {name: Table(lists[TABLES[name].cells], part) for name, part in totals.items()}
