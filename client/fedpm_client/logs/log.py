"""A prepared log: what a job's algorithms see."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        return EventLog(
            case_ids=self.case_ids.gather(cases),
            offsets=offsets,
            activities=self.activities,
            codes=self.codes[events],
            times=None if self.times is None else self.times[events],
            finished=self.finished[cases],
            attributes=self.attributes[events] if self.attributes.width else self.attributes,
        )
