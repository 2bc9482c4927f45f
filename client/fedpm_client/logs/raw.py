"""A site's log as it was read, before any job's preparation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from fedpm_client.logs.formats.columns import MissingColumnError
from fedpm_client.logs.log import EventLog
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions


class EventKind(NamedTuple):
    local_name: str
    name: str
    """After renaming."""
    transition: str
    """Of the lifecycle, or empty."""


@dataclass(frozen=True)
class Reading:
    """How a log was read. It stays at the site."""

    source: str
    settings: Mapping[str, str] = field(default_factory=dict)
    """What was found or given: the format, the columns, the spelling of dates."""
    notes: tuple[str, ...] = ()
    """A sentence for each thing that was skipped, missing or assumed, with its count."""


@dataclass(frozen=True, eq=False, repr=False)
class RawLog:
    """Every event that was read. The codes of `log` index `kinds`."""

    log: EventLog
    kinds: tuple[EventKind, ...]
    reading: Reading
    options: ReadOptions
    """As they were given."""
    plan: ReadingPlan
    reread: Callable[[ReadOptions, Sequence[str]], RawLog] | None = None
    """Reads the same source again, with these options and attributes."""

    @property
    def cases(self) -> int:
        return self.log.cases

    @property
    def events(self) -> int:
        return self.log.events

    def with_attributes(self, attributes: Sequence[str]) -> RawLog:
        held = self.log.attributes.columns
        missing = [name for name in attributes if name not in held]
        if not missing:
            return self
        if self.reread is None:
            raise MissingColumnError(
                f"{self.reading.source} was read without the attribute {missing[0]!r}. "
                f"Read it with attributes={missing!r}.",
                missing,
            )
        return self.reread(self.options, [*held, *missing])

    def split(self, sites: int, seed: int) -> list[RawLog]:
        """Deal the cases out evenly at random. Each stays open or finished as in the whole log."""
        if self.cases < sites:
            raise InputError(
                f"{self.reading.source} has {self.cases} cases, too few for {sites} sites. "
                "Lower --split."
            )
        dealt = np.random.default_rng(seed).permutation(self.cases)
        return [
            replace(self, log=self.log.take(np.sort(dealt[site::sites])), reread=None)
            for site in range(sites)
        ]

    @staticmethod
    def concat(logs: Sequence[RawLog]) -> RawLog:
        """Pool logs. Cases stay distinct, even where their ids are the same."""
        return RawLog(
            EventLog.concat([raw.log for raw in logs]),
            tuple(kind for raw in logs for kind in raw.kinds),
            Reading(", ".join(dict.fromkeys(raw.reading.source for raw in logs))),
            ReadOptions(),
            ReadingPlan(
                collapse_repeats=all(raw.plan.collapse_repeats for raw in logs),
                own_statuses=any(raw.plan.own_statuses for raw in logs),
            ),
        )

    def to_polars(self) -> pl.DataFrame:
        """A row for each event, with column names that `read_log` knows."""
        log = self.log
        columns = {
            "case": log.case_ids.gather(log.case_of_events()),
            "activity": pl.Series([kind.name for kind in self.kinds]).gather(log.codes),
        }
        if log.times is not None:
            columns["timestamp"] = pl.Series(log.times).dt.replace_time_zone("UTC")
        if any(transitions := [kind.transition or None for kind in self.kinds]):
            columns["lifecycle"] = pl.Series(transitions).gather(log.codes)
        return pl.DataFrame(log.attributes.to_dict() | columns).select(
            *columns, pl.exclude(*columns)
        )

    def __repr__(self) -> str:
        activities = len(self.log.relabel(self.log.activities).activities)
        size = f"{self.cases:,} cases, {self.events:,} events, {activities:,} activities"
        first_cases = replace(self, log=self.log.take(np.arange(min(self.cases, 5))))
        preview = str(first_cases.to_polars().head(5)).partition("\n")[2]
        return "\n".join([f"{self.reading.source}: {size}", *self.reading.notes, preview])
