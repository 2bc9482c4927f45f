"""A prepared log: what a job's algorithms see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.names import folded, spellings_of

UNKNOWN = -1
PART_EVENTS = 2**16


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
        width, cases = len(self.activities), np.zeros(len(self.activities), np.int64)
        for bounds in self._bounds_of_runs():
            owners = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
            pairs = np.sort(owners * width + self.codes[bounds[0] : bounds[-1]])
            cases += np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % width, minlength=width)
        return cases

    def common_activities(self, min_cases: int) -> dict[str, int]:
        """The number of cases of each activity that has at least so many, most common first."""
        counted = zip(self.activities, self.cases_per_activity().tolist(), strict=True)
        ranked = sorted(counted, key=lambda pair: (-pair[1], pair[0]))
        return {name: cases for name, cases in ranked if cases >= min_cases}

    def cases_with(self, events: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each case, whether it has any of these events."""
        return np.logical_or.reduceat(events, self.offsets[:-1]) if self.cases else events

    def ties(self) -> NDArray[np.bool_]:
        """For each event, whether it has the timestamp of the one before it in its case."""
        tied = np.zeros(self.events, np.bool_)
        if self.times is not None:
            tied[1:] = self.times[1:] == self.times[:-1]
            tied[self.offsets[:-1]] = False
        return tied

    def take(self, cases: NDArray[np.int64]) -> EventLog:
        """The log of these cases, in this order."""
        return self._select(cases, *events_of(cases, self.offsets))

    def parts(self) -> Iterator[EventLog]:
        """The log in one or more runs of whole cases, for work that takes much memory an event."""
        if self.events <= PART_EVENTS:
            return iter([self])
        return map(self.take, runs_of(np.arange(self.cases), self.offsets, PART_EVENTS))

    def keep(self, events: NDArray[np.bool_]) -> EventLog:
        """The log of these events, without the cases that are left empty."""
        if events.all():
            return self
        lengths = np.add.reduceat(events, self.offsets[:-1], dtype=np.int64)
        cases = np.flatnonzero(lengths)
        offsets = np.concatenate(([0], np.cumsum(lengths[cases])))
        return self._select(cases, offsets, np.flatnonzero(events))

    def reorder(self, events: NDArray[np.int64]) -> EventLog:
        """The log with its events in this order, which keeps each within its case."""
        return self._select(np.arange(self.cases), self.offsets, events)

    def relabel(self, names: Sequence[str]) -> EventLog:
        """Give each of `activities` a new name. Equal names become one activity, unused ones go,
        and the rest are sorted, so that codes do not depend on the order of a file."""
        used = np.zeros(len(names), np.bool_)
        used[self.codes] = True
        activities = tuple(sorted({names[code] for code in np.flatnonzero(used).tolist()}))
        if activities == tuple(names):
            return replace(self, activities=activities)
        codes = replace(self, activities=tuple(names)).encode(activities)
        return replace(self, activities=activities, codes=codes)

    def respell(self, known: Sequence[str]) -> EventLog:
        """Give an activity the one known name that it differs from in letter case or spacing."""
        alike = spellings_of(known)
        matches = (alike.get(folded(name), []) for name in self.activities)
        pairs = zip(self.activities, matches, strict=True)
        return self.relabel([found[0] if len(found) == 1 else name for name, found in pairs])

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
        # NaT is the lowest integer, and one less wraps round to the highest.
        starts, ticks = self.offsets[:-1], self.times.view(np.int64)
        spans = np.minimum.reduceat(ticks - 1, starts) + 1, np.maximum.reduceat(ticks, starts)
        return spans[0].view(self.times.dtype), spans[1].view(self.times.dtype)

    @staticmethod
    def concat(parts: Sequence[EventLog]) -> EventLog:
        """The cases of all, with their `activities` end to end. `relabel` joins equal names."""
        first_codes = np.cumsum([0, *(len(part.activities) for part in parts)])
        times = [
            np.full(part.events, "NaT", "datetime64[us]") if part.times is None else part.times
            for part in parts
        ]
        shared = [
            name
            for name in parts[0].attributes.columns
            if all(name in part.attributes for part in parts)
        ]
        return EventLog(
            case_ids=pl.concat([part.case_ids for part in parts]),
            offsets=np.cumsum(np.concatenate([[0], *(part.lengths for part in parts)])),
            activities=tuple(name for part in parts for name in part.activities),
            codes=np.concatenate(
                [part.codes + int(first) for part, first in zip(parts, first_codes, strict=False)]
            ),
            times=None if all(part.times is None for part in parts) else np.concatenate(times),
            finished=np.concatenate([part.finished for part in parts]),
            attributes=pl.concat([part.attributes.select(shared) for part in parts]),
            finished_is_guess=any(part.finished_is_guess for part in parts),
        )

    def _bounds_of_runs(self) -> Iterator[NDArray[np.int64]]:
        """Slices of `offsets`, each of which spans about PART_EVENTS events."""
        cuts = np.unique(
            [*self.offsets.searchsorted(range(0, self.events, PART_EVENTS)), self.cases]
        )
        return (self.offsets[first : last + 1] for first, last in pairwise(cuts))

    def _select(
        self, cases: NDArray[np.int64], offsets: NDArray[np.int64], events: NDArray[np.int64]
    ) -> EventLog:
        return EventLog(
            case_ids=self.case_ids[cases],
            offsets=offsets,
            activities=self.activities,
            codes=self.codes[events],
            times=None if self.times is None else self.times[events],
            finished=self.finished[cases],
            attributes=self.attributes[events] if self.attributes.width else self.attributes,
            finished_is_guess=self.finished_is_guess,
        )


def events_of(
    cases: NDArray[np.int64], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The offsets that these cases have by themselves, and the places of their events."""
    starts = offsets[cases]
    lengths = offsets[cases + 1] - starts
    taken = np.concatenate(([0], np.cumsum(lengths)))
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


def runs_of(
    cases: NDArray[np.int64], offsets: NDArray[np.int64], size: int
) -> list[NDArray[np.int64]]:
    """Cut a sequence of cases into runs with about `size` events each."""
    ends = np.concatenate(([0], np.cumsum(np.diff(offsets)[cases])))
    count = max(round(ends[-1] / size), 1)
    cuts = np.unique(ends.searchsorted(np.arange(count + 1) * ends[-1] // count))
    return [cases[first:last] for first, last in pairwise(cuts)]
