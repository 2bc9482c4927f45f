"""Reading a column of times, batch by batch, and deciding its order of day and month."""

import re
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.names import counted, quoted
from fedpm_client.logs.times import placeholders, time_formats
from fedpm_client.logs.times.time_formats import (
    DAY_FIRST,
    INVALID,
    MONTH_FIRST,
    YEAR_FIRST,
    Integers,
)
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import DATE_ORDERS, NUMBER_FORMATS, ReadingPlan


class TimeColumn:
    """Holds a reading of the column for each order that has fitted every value so far."""

    def __init__(self, options: ReadingPlan) -> None:
        self.length = 0
        self.real_dates = options.real_dates
        self._places: list[tuple[int, Callable[[int], str]]] = []
        self._zone = options.timezone
        self._format = options.time_format or ""
        self._readings: dict[str, list[Integers]] = {o: [] for o in _orders(self._format)}
        self._disputed = ""
        self._ruled_out = ""
        self._local: list[NDArray[np.bool_]] = []
        self.settings: dict[str, str] = {}
        self.order: str | None = None
        """Of day and month, where the column showed one."""
        self.notes: list[str] = []

    def add(self, values: pl.Series, place: Callable[[int], str]) -> NDArray[np.int64]:
        """`values` are `without_blanks`, and `place` tells where one is. Gives the places of those
        that are no time, or may turn out to be a placeholder."""
        present = values.is_not_null().to_numpy()
        readings, in_utc = self._read(values)
        doubtful = ~present
        # A placeholder is often spelled in another order than its column, and tells nothing of it.
        for reading in readings.values():
            if len(places := placeholders.on_such_dates(reading)):
                doubtful[places] = True
                for other in readings.values():
                    other[places] = np.where(
                        other[places] == INVALID, reading[places], other[places]
                    )
        readings = {order: readings[order] for order in self._readings}

        def example(index: int) -> str:
            return f"{place(index)}: {quoted(values.to_physical()[index])}"

        failures = {
            order: int(np.argmax(failed))
            for order, moments in readings.items()
            if (failed := present & (moments == INVALID)).any()
        }
        fatal = max(failures.get(order, len(values)) for order in readings)
        for order, index in failures.items():
            del self._readings[order]
            if order != YEAR_FIRST and index < fatal:
                self._ruled_out = f" Dates are not {order}, because of {example(index)}."
        if not self._readings:
            raise self._unreadable(example(fatal))
        first, *others = (readings[order] for order in self._readings)
        for other in others:
            if not self._disputed and (differs := first != other).any():
                self._disputed = example(int(np.argmax(differs)))
        if (local := present & ~in_utc).any():
            self.settings["time zone"] = f"{self._zone}, where a time names none"
        if self._zone != "UTC":
            self._local.append(local)
            self._places.append((self.length, place))
        self.length += len(values)
        for order, batches in self._readings.items():
            batches.append(first if np.array_equal(readings[order], first) else readings[order])
        return np.flatnonzero(doubtful)

    def finish(self) -> Integers:
        """The times in UTC, which are INVALID where there is none."""
        order, *rivals = self._readings
        times = np.concatenate(self._readings[order])
        for rival in rivals if self._disputed else ():
            other = np.concatenate(self._readings[rival])
            if rival == YEAR_FIRST and _span(other) >= _span(times):
                # 13/03/24 could be in 2013, but reading days as years scatters a log.
                continue
            if not np.array_equal(times, other):
                raise InputError(
                    f"{self._disputed} can be read {order} or {rival}, and so can all other "
                    f"dates. Say which with --time-format {order} or {rival}."
                )
        if self._format or len(self._readings) < len(DATE_ORDERS) or self._disputed:
            self.order = self.settings["time format"] = self._format or order
        self._readings.clear()
        if self.real_dates is None:
            self.real_dates = placeholders.real_dates(times)
        for date, count in placeholders.remove(times, self.real_dates).items():
            self.notes.append(f"{counted(count, 'time')} on {date}, a placeholder: taken as none.")
        self._to_utc(times)
        return times

    def _read(self, values: pl.Series) -> tuple[dict[str, Integers], NDArray[np.bool_]]:
        moments, in_utc = np.full(len(values), INVALID), np.ones(len(values), np.bool_)
        if values.dtype != pl.String:
            moments, in_utc[:] = _microseconds(values)
            return dict.fromkeys(DATE_ORDERS, moments), in_utc
        if self._format in NUMBER_FORMATS:
            moments, in_utc = time_formats.read_numbers(values, self._format)
        elif "%" in self._format:
            moments, in_utc[:] = _microseconds(_by_pattern(values, self._format))
        # A workbook's real dates lie among its texts, so other usual spellings are read too.
        rest = values.set(pl.Series(moments != INVALID), None) if self._format else values
        if re.search(r"%Y.?%d", self._format):
            rest = rest.clear()  # The usual reading would swap this pattern's day and month.
        readings = {order: moments.copy() for order in DATE_ORDERS}
        for shape, rows, joined in time_formats.by_shape(rest):
            found, in_utc[rows] = time_formats.read_shape(joined, shape)
            if time_formats.is_number(shape) and (found[DAY_FIRST] == INVALID).all():
                numbers, in_utc[rows] = time_formats.read_numbers(rest.gather(rows), None)
                if (unread := numbers == INVALID).any():
                    numbers[unread] = placeholders.numbers(rest.gather(rows[unread]))
                found = dict.fromkeys(found, numbers)
            for order, reading in readings.items():
                reading[rows] = found[order]
            if all(reading[rows[0]] == INVALID for reading in readings.values()):
                break
        return readings, in_utc

    def _to_utc(self, moments: Integers) -> None:
        if self._zone == "UTC":
            return
        local = np.flatnonzero(np.concatenate(self._local) & (moments != INVALID))
        clocks = pl.Series(moments[local]).cast(pl.Datetime("us"))
        early = clocks.dt.replace_time_zone(self._zone, ambiguous="earliest", non_existent="null")
        if early.has_nulls():
            index = early.is_null().arg_true()[0]
            batch = bisect_right(self._places, local[index], key=lambda found: found[0]) - 1
            first, place = self._places[batch]
            raise InputError(
                f"{place(int(local[index]) - first)}: clocks in {self._zone} skipped "
                f"{clocks[index]}. Correct the time, or --timezone."
            )
        if repeated := clocks.dt.replace_time_zone(self._zone, ambiguous="null").null_count():
            self.notes.append(
                f"{counted(repeated, 'time')} in the hour that {self._zone} repeats when clocks "
                "go back: taken as the earlier one."
            )
        moments[local] = _microseconds(early)[0]

    def _unreadable(self, example: str) -> InputError:
        if self._format:
            fix = f"Correct it, or change --time-format {quoted(self._format)}."
        else:
            fix = "Correct it, or give --time-format, such as '%d/%m/%Y %H:%M' or seconds."
        return InputError(f"{example} is not a valid time.{self._ruled_out} {fix}")


def looks_like_times(values: pl.Series) -> bool:
    """Whether a column begins with a date."""
    if values.dtype != pl.String:
        return values.dtype in (pl.Datetime, pl.Date)
    if (first := placeholders.without_blanks(values).drop_nulls().head(1)).is_empty():
        return False
    shape = time_formats.shapes(first).item()
    if time_formats.is_number(shape):
        return False
    readings, _ = time_formats.read_shape(first.item().encode(), shape)
    return any(moment[0] != INVALID for moment in readings.values())


def _orders(time_format: str) -> tuple[str, ...]:
    if time_format in DATE_ORDERS:
        return (time_format,)
    if first := re.search(r"%-?([dmyY])", time_format):
        return ({"d": DAY_FIRST, "m": MONTH_FIRST}.get(first[1], YEAR_FIRST),)
    return DATE_ORDERS


def _by_pattern(texts: pl.Series, pattern: str) -> pl.Series:
    """Python's %f and %z are wider than those of polars."""
    translated = pattern.replace(".%f", "%.f").replace("%z", "%#z")
    try:
        times = texts.str.strip_chars().str.to_datetime(translated, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"--time-format {quoted(pattern)} cannot be used: {reason}") from None
    # %Y reads 24 as the year 24.
    return times.set((times.dt.year() < 1000).fill_null(False), None)


def _microseconds(times: pl.Series) -> tuple[Integers, bool]:
    """The numbers of typed times, and whether they are in UTC."""
    moments = times.dt.epoch("us").fill_null(INVALID).to_numpy()
    valid = (moments >= time_formats.EARLIEST) & (moments < time_formats.LATEST)
    zoned = isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone is not None
    return np.where(valid, moments, INVALID), zoned


def _span(moments: Integers) -> int:
    moments = np.delete(moments, placeholders.on_such_dates(moments))
    return int(np.ptp(known)) if len(known := moments[moments != INVALID]) else 0
