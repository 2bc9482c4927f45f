"""The time of each event: its completion or, while it has none, its start."""

from collections.abc import Callable

import numpy as np
import polars as pl

from fedpm_client.logs.times.time_column import TimeColumn
from fedpm_client.logs.times.time_formats import INVALID, Integers
from fedpm_shared.settings.reading import ReadingPlan


class EventTimes:
    """Starts are read only where they may be needed, and into the same column, since they are
    spelled alike. Whether a completion is a placeholder shows only at the end."""

    def __init__(self, plan: ReadingPlan) -> None:
        self.column = TimeColumn(plan)
        self.placed_at_start = 0
        self._stand_ins: list[Integers] = []
        """Rows of two places in the column: a doubtful completion, and its start."""

    def add(self, batch: pl.DataFrame, place: Callable[[int], str]) -> None:
        first = self.column.length
        blank = pl.Series(dtype=pl.String).clear
        ends = batch["timestamp"] if "timestamp" in batch else blank(len(batch))
        doubtful = self.column.add(ends, place)
        if "start_timestamp" in batch and len(doubtful):
            starts = np.arange(len(doubtful)) + self.column.length
            self._stand_ins.append(np.column_stack((first + doubtful, starts)))
            self.column.add(
                batch["start_timestamp"].gather(doubtful), lambda n: place(int(doubtful[n]))
            )

    def finish(self) -> Integers | None:
        """Microseconds in UTC, or None if no event has a time."""
        times = self.column.finish()
        if self._stand_ins:
            ends, starts = np.concatenate(self._stand_ins).T
            needed = (times[ends] == INVALID) & (times[starts] != INVALID)
            times[ends[needed]] = times[starts[needed]]
            self.placed_at_start = int(needed.sum())
            times = np.delete(times, starts)
        return None if times.max() == INVALID else times
