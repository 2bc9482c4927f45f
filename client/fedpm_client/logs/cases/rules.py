"""Which cases keep a rule."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.cases.filters import Flags
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_shared.settings.rules import CaseRule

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

    @property
    def applies(self) -> Flags:
        return self.met | self.broken


class Judge:
    def __init__(self, log: EventLog, min_cases: int = 1) -> None:
        """An activity that fewer than `min_cases` cases show counts as absent."""
        self._log, self._min_cases = log, min_cases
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
            met = (self._first_of(self._events_of(rule.only_after)) < first) & (first != NOWHERE)
            return self._untimed(met, ~met & (first != NOWHERE))
        counts = np.bincount(self._log.case_of_events()[events], minlength=self._log.cases)
        broken = counts > (rule.at_most or 0)
        return self._untimed(~broken & self._log.finished & (first != NOWHERE), broken)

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
        stopped = stop != NOWHERE
        if rule.seconds is None:
            in_time, too_late = stopped, started & ~stopped & log.finished
        else:
            run_out = self._end_of_log() - self._time_of(start) > rule.seconds
            timed = ~np.isnan(self._time_of(start))
            in_time = seconds <= rule.seconds
            too_late = (seconds > rule.seconds) | (timed & ~stopped & (log.finished | run_out))
        return (
            self._untimed(too_late, in_time) if rule.never else Verdicts(in_time, too_late, seconds)
        )

    def _by_different_people(self, one: str, other: str, attribute: str) -> Verdicts:
        log = self._log
        events = pl.DataFrame({"case": log.case_of_events(), "person": log.attributes[attribute]})
        ones, others = (events.filter(self._events_of(name)).drop_nulls() for name in (one, other))
        both, same = np.zeros((2, log.cases), np.bool_)
        if folded(one) == folded(other):
            both[ones.filter(pl.col("case").is_duplicated())["case"]] = True
            same[ones.filter(ones.is_duplicated())["case"]] = True
        else:
            both[ones.join(others, "case", how="semi")["case"]] = True
            same[ones.join(others, ["case", "person"], how="semi")["case"]] = True
        return self._untimed(both & ~same, same)

    def _events_of(self, activity: str) -> Flags:
        log = self._log
        alike = [folded(name) == folded(activity) for name in log.activities]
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

    def _end_of_log(self) -> float:
        ends = self._time_of(self._last)
        if np.isnan(ends).all():
            return np.nan
        return float(np.nanquantile(ends, _END_QUANTILE, method="higher"))

    def _untimed(self, met: Flags, broken: Flags) -> Verdicts:
        return Verdicts(met, broken, np.full(len(met), np.nan))
