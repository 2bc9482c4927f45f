"""What a log shows for each table of a measurement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.cases.rules import Judge, Verdicts
from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_client.measuring.norm_replay import replay_norm
from fedpm_client.measuring.variants import Variants
from fedpm_shared.arrays import Flags, Floats, Ints, Longs
from fedpm_shared.measuring.cells import NORM, WHOLE
from fedpm_shared.measuring.totals import Key
from fedpm_shared.settings.measuring import MeasureSettings

_DENSE_PAIRS = 2**24


@dataclass(frozen=True)
class Observations:
    """Each is one case showing one cell, perhaps with a duration. They come case by case."""

    keys: Sequence[Key]
    cells: Ints
    """An index in `keys`, or UNKNOWN for no observation."""
    owners: Ints
    seconds: Floats | None = None
    among: Flags | None = None
    """The cases that count, if not all."""

    def places_of(self, keys: Sequence[Key]) -> Longs:
        """The cell of each, or UNKNOWN."""
        if isinstance(self.keys, Variants):
            return self.keys.places_of(keys)
        cells = {key: cell for cell, key in enumerate(self.keys)}
        return np.array([cells.get(key, UNKNOWN) for key in keys], np.int64)


class Observer:
    def __init__(self, log: EventLog, settings: MeasureSettings, shown: Sequence[str] = ()) -> None:
        """`shown` are the activities that a discovery job projects onto."""
        self._log, self._settings, self._shown = log, settings, shown
        self._verdicts: dict[int, list[Verdicts]] = {}
        self._cases = np.arange(log.cases, dtype=np.int32)
        self._activities: list[Key] = [(name,) for name in log.activities]

    def observe(self, table: str, min_cases: int, quarters: bool = False) -> Observations:
        log, finished = self._log, self._log.finished
        whole = Observations(WHOLE, np.zeros(log.cases, np.int32), self._cases)
        ways: dict[str, Callable[[], Observations]] = {
            "cases": lambda: whole,
            "open": lambda: replace(whole, among=~finished),
            "throughput": lambda: replace(whole, seconds=self._throughput, among=finished),
            "activities": lambda: Observations(self._activities, log.codes, self._owners),
            "starts": lambda: Observations(
                self._activities, log.codes[log.offsets[:-1]], self._cases
            ),
            "ends": lambda: replace(self._last_events, among=finished),
            "waiting": lambda: replace(self._last_events, among=~finished),
            "steps": lambda: self._steps,
            "finished_steps": lambda: replace(self._steps, among=finished),
            "shown_steps": lambda: self._shown_steps,
            "variants": lambda: self._variants,
            "started": lambda: self._periods(quarters),
            "started_open": lambda: replace(self._periods(quarters), among=~finished),
            "started_throughput": lambda: replace(
                self._periods(quarters), seconds=self._throughput, among=finished
            ),
            "met": lambda: self._rules("met", min_cases),
            "broken": lambda: self._rules("broken", min_cases),
            "rule_times": lambda: self._rules("seconds", min_cases),
            "norm": lambda: self._norm[0],
            "deviations": lambda: self._norm[1],
        }
        return ways[table]()

    @cached_property
    def cohorts(self) -> Observations:
        """A case belongs to the first value that it has."""
        log = self._log
        column = log.attributes[self._settings.by or ""]
        known = np.append(np.flatnonzero(column.is_not_null().to_numpy()), log.events)
        first = known[known.searchsorted(log.offsets[:-1])]
        values = column.extend_constant(None, 1).gather(
            np.where(first < log.offsets[1:], first, log.events)
        )
        names = values.drop_nulls().unique().sort()
        cells = values.cast(pl.Enum(names)).to_physical().cast(pl.Int32).fill_null(UNKNOWN)
        return Observations([(name,) for name in names], cells.to_numpy(), self._cases)

    @cached_property
    def _owners(self) -> Ints:
        return self._log.case_of_events()

    @cached_property
    def _last_events(self) -> Observations:
        log = self._log
        return Observations(self._activities, log.codes[log.offsets[1:] - 1], self._cases)

    @cached_property
    def _spans(self) -> tuple[NDArray[np.datetime64], NDArray[np.datetime64]]:
        return self._log.time_spans()

    @cached_property
    def _throughput(self) -> Floats:
        first, last = self._spans
        seconds: Floats = (last - first) / np.timedelta64(1, "s")
        return seconds

    @cached_property
    def _steps(self) -> Observations:
        return _steps(self._log, self._owners)

    @cached_property
    def _shown_steps(self) -> Observations:
        shown = self._log.encode(self._shown) != UNKNOWN
        return _steps(self._log.keep(shown), self._owners[shown])

    @cached_property
    def _variants(self) -> Observations:
        variants = Variants(self._log)
        return Observations(variants, variants.of_cases, self._cases)

    @cached_property
    def _months(self) -> Observations:
        """A case belongs to the month in which it started."""
        months, cells = np.unique(self._spans[0].astype("datetime64[M]"), return_inverse=True)
        cells[np.isnat(months)[cells]] = UNKNOWN
        keys: list[Key] = [(str(month),) for month in months[~np.isnat(months)]]
        return Observations(keys, cells.astype(np.int32), self._cases)

    @cached_property
    def _quarters(self) -> Observations:
        names = [f"{month[:-3]}-Q{(int(month[-2:]) + 2) // 3}" for (month,) in self._months.keys]
        quarters = sorted(set(names))
        cells = np.array([*map(quarters.index, names), UNKNOWN], np.int32)[self._months.cells]
        return Observations([(name,) for name in quarters], cells, self._cases)

    def _periods(self, quarters: bool) -> Observations:
        return self._quarters if quarters else self._months

    def _rules(self, figure: str, min_cases: int) -> Observations:
        rules = self._settings.rules
        if min_cases not in self._verdicts:
            self._verdicts = {min_cases: [*map(Judge(self._log, min_cases).verdicts, rules)]}
        values = np.stack([getattr(one, figure) for one in self._verdicts[min_cases]], axis=1)
        is_timed = values.dtype != np.bool_
        owners, cells = np.nonzero(~np.isnan(values) if is_timed else values)
        seconds = values[owners, cells] if is_timed else None
        keys: list[Key] = [(rule.name,) for rule in rules]
        return Observations(keys, cells.astype(np.int32), owners.astype(np.int32), seconds)

    @cached_property
    def _norm(self) -> tuple[Observations, Observations]:
        assert self._settings.norm is not None
        replayed = replay_norm(self._settings.norm, self._log)
        verdicts = np.select([replayed.fits, replayed.pending], [0, 1], 2).astype(np.int32)
        names = (*self._log.activities, "")
        keys, cells = _pairs(names, replayed.before % len(names), replayed.instead % len(names))
        return Observations(NORM, verdicts, self._cases), Observations(
            keys, cells, self._cases, among=verdicts == 2
        )


def _steps(log: EventLog, owners: Ints) -> Observations:
    """Each event but the last leads to the next."""
    keys, cells = _pairs(log.activities, log.codes[:-1], log.codes[1:])
    cells[log.offsets[1:-1] - 1] = UNKNOWN
    seconds = None
    if log.times is not None:
        ticks: Longs = log.times.view(np.int64)
        seconds, is_untimed = np.empty(len(cells)), np.isnat(log.times)
        np.subtract(ticks[1:], ticks[:-1], out=seconds)
        seconds /= 1e6
        seconds[is_untimed[1:] | is_untimed[:-1]] = np.nan
    return Observations(keys, cells, owners[:-1], seconds)


def _pairs(names: Sequence[str], first: Ints, second: Ints) -> tuple[list[Key], Ints]:
    """The distinct pairs, and the number of each given one."""
    width = len(names)
    if width**2 > _DENSE_PAIRS:
        present, cells = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
    else:
        codes, occurs = first * width + second, np.zeros(width**2, np.bool_)
        occurs[codes] = True
        present, cells = np.flatnonzero(occurs), (occurs.cumsum(dtype=np.int32) - 1)[codes]
    keys: list[Key] = [(names[code // width], names[code % width]) for code in present.tolist()]
    return keys, cells.astype(np.int32, copy=False)
