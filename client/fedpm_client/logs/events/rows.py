"""The rows of a log as they were read, in a few bytes each."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.events.case_ids import joined_across_files, refuse_rounded
from fedpm_client.logs.events.numbering import Numbering
from fedpm_client.logs.formats.columns import attribute_column
from fedpm_client.logs.names import quoted
from fedpm_client.logs.times.event_times import EventTimes
from fedpm_client.logs.values import attribute_values
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan

MAX_KINDS = 50_000


class Rows:
    """Takes batches with the columns row, case and activity, perhaps timestamp, start_timestamp
    and transition, and an `attribute_column` for each attribute. Text has no spaces around it,
    and is null where blank.

    Batches from a log of traces also number them, in the column trace. There `row` counts within
    the trace."""

    def __init__(self, plan: ReadingPlan, attributes: Sequence[str]) -> None:
        self.count = 0
        self.files: list[int] = []
        """The first row of each."""
        self.times = EventTimes(plan)
        self.kinds: list[tuple[str, str | None]] = []
        """Each activity with each of its transitions."""
        self.has_traces = self._has_tables = False
        self._attributes = [
            attribute_values(pl.col(attribute_column(name))).alias(name) for name in attributes
        ]
        self._case_numbers, self._kind_numbers = Numbering(), Numbering()
        self._ids: list[tuple[pl.Series, int]] = []
        """Of the cases that each batch brought, with its file."""
        self._cases: list[NDArray[np.int32]] = []
        self._codes: list[NDArray[np.uint16]] = []
        self._values: list[pl.DataFrame] = []

    def next_file(self) -> None:
        self.files.append(self.count)

    def add(self, batch: pl.DataFrame, source: str) -> None:
        place = _places(batch, source)
        if batch["activity"].has_nulls():
            raise InputError(
                f"{place(batch['activity'].is_null().arg_true()[0])} has no activity. Fill it in "
                "or remove it, or name the right column or attribute with --activity."
            )
        self.times.add(batch, place)
        self._add_cases(batch, place)
        self._add_kinds(batch, source)
        if self._attributes:
            self._values.append(batch.select(self._attributes))
        self.count += len(batch)

    def take_cases(self) -> tuple[NDArray[np.int32], pl.Series, bool]:
        """The case of each row, the id of each case, and whether their rows need sorting."""
        cases, ids = _emptied(self._cases), pl.concat([ids for ids, _ in self._ids], rechunk=True)
        self._case_numbers = Numbering()
        if not self.has_traces or len(self.files) == 1:
            return cases, ids, self._has_tables
        files = np.repeat([file for _, file in self._ids], [len(ids) for ids, _ in self._ids])
        joined, firsts = joined_across_files(pl.DataFrame({"case": ids, "file": files}))
        return joined[cases], ids.gather(firsts), self._has_tables or len(firsts) < len(ids)

    def take_columns(
        self, rows: NDArray[np.int64] | None
    ) -> tuple[NDArray[np.int32], pl.DataFrame]:
        """The kinds and the attributes of these rows, or of all."""
        codes = _emptied(self._codes)
        values = pl.concat(self._values, rechunk=True) if self._values else pl.DataFrame()
        self._values.clear()
        if rows is not None:
            codes, values = codes[rows], values[rows] if values.width else values
        return codes.astype(np.int32), values

    def _add_cases(self, batch: pl.DataFrame, place: Callable[[int], str]) -> None:
        if "trace" in batch:
            self.has_traces = True
            keys = batch["trace"].cast(pl.Int64) + (len(self.files) << 32)
        else:
            self._has_tables, keys = True, batch["case"]
        numbers, new = self._case_numbers.add(keys.to_frame())
        # A copy, or else the ids would keep all the text of their batch alive.
        ids = (batch["case"][new] + "").alias("case")
        if "trace" not in batch:
            refuse_rounded(ids, lambda index: place(int(new[index])))
        self._cases.append(numbers)
        self._ids.append((ids, len(self.files)))

    def _add_kinds(self, batch: pl.DataFrame, source: str) -> None:
        pairs = pl.DataFrame([batch[role] for role in ("activity", "transition") if role in batch])
        numbers, new = self._kind_numbers.add(pairs)
        if self._kind_numbers.count > MAX_KINDS:
            raise InputError(
                f"{source} has over {MAX_KINDS:,} different activities, counting each with each of "
                "its transitions. Name the right columns with --activity and --transition."
            )
        if len(new):
            self.kinds += [(name, rest[0] if rest else None) for name, *rest in pairs[new].rows()]
        self._codes.append(numbers.astype(np.uint16))


def _places(batch: pl.DataFrame, source: str) -> Callable[[int], str]:
    rows = batch["row"]
    if "trace" not in batch:
        return lambda index: f"{source}, row {rows[index]}"
    cases = batch["case"]
    return lambda index: f"{source}, event {rows[index]} of case {quoted(cases[index])}"


def _emptied[T: np.generic](parts: list[NDArray[T]]) -> NDArray[T]:
    whole = np.concatenate(parts)
    parts.clear()
    return whole
