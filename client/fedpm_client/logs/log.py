"""A prepared log: what a job's algorithms see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class EventLog:
    """Events in columns, grouped by case and in order. Case i, which is never empty, has the
    events `offsets[i]:offsets[i + 1]`."""

    case_ids: pl.Series
    offsets: NDArray[np.int64]
    activities: tuple[str, ...]
    codes: NDArray[np.int32]
    """For each event, its index in `activities`."""
    times: NDArray[np.datetime64] | None
    """For each event, microseconds in UTC, or NaT. None if no event has a time."""
    finished: NDArray[np.bool_]
    """For each case, whether it had ended when the log was taken."""
    attributes: pl.DataFrame
    """For each event, the attributes that were asked for, as text."""
    finished_is_guess: bool = False
    """Whether `finished` was estimated from the whole log, and not set by a rule for each case."""

    @property
    def cases(self) -> int:
        return len(self.offsets) - 1

    @property
    def events(self) -> int:
        return len(self.codes)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def case_of_events(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(self.cases, dtype=np.int32), self.lengths)

    def encode(self, vocabulary: Sequence[str]) -> NDArray[np.int32]:
        """For each event, the index of its activity in `vocabulary`, or UNKNOWN."""
        index = {name: position for position, name in enumerate(vocabulary)}
        return np.array([index.get(name, UNKNOWN) for name in self.activities], np.int32)[
            self.codes
        ]

    def cases_per_activity(self) -> NDArray[np.int64]:
        """For each of `activities`, the number of distinct cases that show it."""
        width = max(len(self.activities), 1)
        pairs = pl.Series(self.case_of_events().astype(np.int64) * width + self.codes).unique()
        return np.bincount(pairs.to_numpy() % width, minlength=len(self.activities))

    def ties(self) -> NDArray[np.bool_]:
        """For each event, whether it has the timestamp of the one before it in its case."""
        tied = np.zeros(self.events, np.bool_)
        if self.times is not None:
            tied[1:] = self.times[1:] == self.times[:-1]
            tied[self.offsets[:-1]] = False
        return tied

    def take(self, cases: NDArray[np.int64]) -> "EventLog":
        """The log of these cases, in this order."""
        lengths = self.lengths[cases]
        offsets = np.concatenate(([0], np.cumsum(lengths)))
        events = np.repeat(self.offsets[cases] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return self._select(cases, offsets, events)

    def keep(self, events: NDArray[np.bool_]) -> "EventLog":
        """The log of these events, without the cases that are left empty."""
        if events.all():
            return self
        lengths = np.add.reduceat(events, self.offsets[:-1], dtype=np.int64)
        cases = np.flatnonzero(lengths)
        offsets = np.concatenate(([0], np.cumsum(lengths[cases])))
        return self._select(cases, offsets, np.flatnonzero(events))

    def reorder(self, events: NDArray[np.int64]) -> "EventLog":
        """The log with its events in this order, which keeps each within its case."""
        return self._select(np.arange(self.cases), self.offsets, events)

    def relabel(self, names: Sequence[str]) -> "EventLog":
        """Give each of `activities` a new name. Equal names become one activity, unused ones go,
        and the rest are sorted, so that codes do not depend on the order of a file."""
        used = np.zeros(len(names), np.bool_)
        used[self.codes] = True
        activities = tuple(sorted({names[code] for code in np.flatnonzero(used).tolist()}))
        codes = replace(self, activities=tuple(names)).encode(activities)
        return replace(self, activities=activities, codes=codes)

    def variants(self) -> NDArray[np.int64]:
        """For each case, the number of its variant, counted in order of first appearance."""
        codes, numbers = self.codes.tobytes(), dict[bytes, int]()
        bounds = pairwise((self.offsets * self.codes.itemsize).tolist())
        found = (numbers.setdefault(codes[start:stop], len(numbers)) for start, stop in bounds)
        return np.fromiter(found, np.int64, self.cases)

    def time_spans(self) -> tuple[NDArray[np.datetime64], NDArray[np.datetime64]]:
        """For each case, its earliest and its latest time, or NaT if it has none."""
        if self.times is None or not self.cases:
            unknown = np.full(self.cases, "NaT", "datetime64[us]")
            return unknown, unknown
        starts = self.offsets[:-1]
        return np.fmin.reduceat(self.times, starts), np.fmax.reduceat(self.times, starts)

    def _select(
        self, cases: NDArray[np.int64], offsets: NDArray[np.int64], events: NDArray[np.int64]
    ) -> "EventLog":
        return EventLog(
            case_ids=self.case_ids.gather(cases),
            offsets=offsets,
            activities=self.activities,
            codes=self.codes[events],
            times=None if self.times is None else self.times[events],
            finished=self.finished[cases],
            attributes=self.attributes[events] if self.attributes.width else self.attributes,
            finished_is_guess=self.finished_is_guess,
        )
