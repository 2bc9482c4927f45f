"""Which cases keep a rule."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.cases.filters import Flags
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_shared.settings.rules import CaseRule, is_named

Places = NDArray[np.int64]
"""For each case one of the log's events, or NOWHERE."""
NOWHERE = 2**62

_END_QUANTILE = 0.999
"""The log ends there, since one mistyped year must not move its end."""


@dataclass(frozen=True)
class Verdicts:
    """An entry for each case. One that neither meets nor breaks the rule is not counted."""

    met: Flags
    broken: Flags
    seconds: NDArray[np.float64]
    """What the rule's clock showed when it stopped, or NaN."""
    settled: Places
    """The event from which on it is certain whether the case breaks the rule, if one is."""

    @property
    def applies(self) -> Flags:
        return self.met | self.broken


class Judge:
    def __init__(
        self, log: EventLog, min_cases: int = 1, *, now: float | None = None, labelled: bool = False
    ) -> None:
        """An activity that fewer than `min_cases` cases show counts as absent. The clocks of open
        cases run until `now`, in seconds since 1970, or else until the end of the log. If names
        are `labelled` with transitions, a rule may name an activity without one."""
        self._log, self._min_cases, self._labelled = log, min_cases, labelled
        self._now = end_of_log(log) if now is None else now
        self._events = np.arange(log.events)
        self._first, self._last = log.offsets[:-1], log.offsets[1:] - 1

    def verdicts(self, rule: CaseRule) -> Verdicts:
        if rule.different_people:
            return self._by_different_people(*rule.different_people, *rule.attributes)
        if rule.activity is None:
            return self._by_clock(rule)
        events = self._events_of(rule.activity)
        first = self._first_of(events)
        if rule.only_after:
            allowed = self._first_of(self._events_of(rule.only_after))
            met = (allowed < first) & (first != NOWHERE)
            return self._untimed(met, ~met & (first != NOWHERE), np.minimum(allowed, first))
        counts = np.bincount(self._log.case_of_events()[events], minlength=self._log.cases)
        broken = counts > (rule.at_most or 0)
        one_too_many = np.full(len(first), NOWHERE)
        places = np.flatnonzero(events)
        one_too_many[broken] = places[places.searchsorted(first[broken]) + (rule.at_most or 0)]
        met = ~broken & self._log.finished & (first != NOWHERE)
        return self._untimed(met, broken, one_too_many)

    def _by_clock(self, rule: CaseRule) -> Verdicts:
        log = self._log
        start = self._first_of(self._events_of(rule.after)) if rule.after else self._first
        started = start != NOWHERE
        if awaited := rule.expect or rule.never:
            later = self._events >= np.repeat(start + bool(rule.after), log.lengths)
            stop = self._first_of(self._events_of(awaited) & later)
        else:
            stop = np.where(log.finished & started, self._last, NOWHERE)
        seconds = (self._time_of(stop) - self._time_of(start)).clip(0)
        stopped, settled = stop != NOWHERE, stop if awaited else np.full(log.cases, NOWHERE)
        if rule.seconds is None:
            in_time, too_late = stopped, started & ~stopped & log.finished
        else:
            now = np.fmax(self._now, self._time_of(self._last))
            run_out = now - self._time_of(start) > rule.seconds
            timed = ~np.isnan(self._time_of(start))
            in_time = seconds <= rule.seconds
            too_late = (seconds > rule.seconds) | (timed & ~stopped & (log.finished | run_out))
            deadlines = np.repeat(self._time_of(start) + rule.seconds, log.lengths)
            settled = np.minimum(settled, self._first_of(self._time_of(self._events) > deadlines))
        if rule.never:
            return self._untimed(too_late, in_time, settled)
        return Verdicts(in_time, too_late, seconds, settled)

    def _by_different_people(self, one: str, other: str, attribute: str) -> Verdicts:
        log = self._log
        events = pl.DataFrame({"case": log.case_of_events(), "person": log.attributes[attribute]})
        events = events.with_row_index("event")
        ones, others = (events.filter(self._events_of(name)).drop_nulls() for name in (one, other))
        both, settled = np.zeros(log.cases, np.bool_), np.full(log.cases, NOWHERE)
        if folded(one) == folded(other):
            both[ones.filter(pl.col("case").is_duplicated())["case"]] = True
            clashes = ones.filter(~pl.struct("case", "person").is_first_distinct())
        else:
            both[ones.join(others, "case", how="semi")["case"]] = True
            firsts = [of.unique(["case", "person"], keep="first") for of in (ones, others)]
            clashes = firsts[0].join(firsts[1], ["case", "person"])
            clashes = clashes.with_columns(event=pl.max_horizontal("event", "event_right"))
        np.minimum.at(settled, clashes["case"].to_numpy(), clashes["event"].to_numpy())
        return self._untimed(both & (settled == NOWHERE), settled != NOWHERE, settled)

    def _events_of(self, activity: str) -> Flags:
        log = self._log
        alike = [is_named(name, activity, labelled=self._labelled) for name in log.activities]
        events: Flags = np.array(alike, np.bool_)[log.codes]
        return events & (np.count_nonzero(log.cases_with(events)) >= self._min_cases)

    def _first_of(self, events: Flags) -> Places:
        places = np.append(np.flatnonzero(events), NOWHERE)
        first: Places = places[places.searchsorted(self._first)]
        return np.where(first <= self._last, first, NOWHERE)

    def _time_of(self, places: Places) -> NDArray[np.float64]:
        """In seconds, or NaN."""
        seconds, found = np.full(len(places), np.nan), places != NOWHERE
        if self._log.times is not None:
            since_1970 = self._log.times[places[found]] - np.datetime64(0, "us")
            seconds[found] = since_1970 / np.timedelta64(1, "s")
        return seconds

    def _untimed(self, met: Flags, broken: Flags, settled: Places) -> Verdicts:
        return Verdicts(met, broken, np.full(len(met), np.nan), settled)


def end_of_log(log: EventLog) -> float:
    """In seconds since 1970, or NaN."""
    if log.times is None or np.isnat(ends := log.times[log.offsets[1:] - 1]).all():
        return np.nan
    seconds = (ends - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return float(np.nanquantile(seconds, _END_QUANTILE, method="higher"))
