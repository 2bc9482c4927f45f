"""Reading a column of times, batch by batch, and deciding its order of day and month."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.names import counted, quoted
from fedpm_client.logs.times import time_formats
from fedpm_client.logs.times.time_formats import (
    DAY_FIRST,
    INVALID,
    MONTH_FIRST,
    YEAR_FIRST,
    Integers,
)
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import DATE_ORDERS, NUMBER_FORMATS, ReadOptions

MISSING = ("", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N")
NEVER = ("0000-00-00", "0001-01-01", "9999-12-31")
"""What exports and databases write for no time."""


class TimeColumn:
    """Holds a reading of the column for each order that has fitted every value so far."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._source = source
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

    def add(self, values: pl.Series, place: Callable[[int], str]) -> None:
        """`values` are `without_blanks`, and `place` tells where in the file one is."""
        present = values.is_not_null().to_numpy()
        readings, in_utc = self._read(values)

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
        self._local.append(present & ~in_utc)
        for order, batches in self._readings.items():
            batches.append(first if np.array_equal(readings[order], first) else readings[order])

    def finish(self, place: Callable[[int], str]) -> NDArray[np.datetime64] | None:
        """The times in UTC, or None if no event has one."""
        order, *rivals = self._readings
        times = np.concatenate(self._readings[order])
        for rival in rivals if self._disputed else ():
            other = np.concatenate(self._readings[rival])
            if rival == YEAR_FIRST and _span(other) >= _span(times):
                # 13/03/24 could be in 2013, but reading days as years scatters a log.
                continue
            if not np.array_equal(times, other):
                raise InputError(
                    f"{self._source}, {self._disputed} can be read {order} or {rival}, and so can "
                    f"all other dates. Say which with --time-format {order} or {rival}."
                )
        if self._format or len(self._readings) < len(DATE_ORDERS) or self._disputed:
            self.order = self.settings["time format"] = self._format or order
        self._readings.clear()
        self._to_utc(times, place)
        return None if (times == INVALID).all() else times.view("datetime64[us]")

    def _read(self, values: pl.Series) -> tuple[dict[str, Integers], NDArray[np.bool_]]:
        moments, in_utc = np.full(len(values), INVALID), np.ones(len(values), np.bool_)
        if values.dtype != pl.String:
            moments, in_utc[:] = _microseconds(values)
            return dict.fromkeys(self._readings, moments), in_utc
        if self._format in NUMBER_FORMATS:
            moments, in_utc = time_formats.read_numbers(values, self._format)
        elif "%" in self._format:
            moments, in_utc[:] = _microseconds(_by_pattern(values, self._format))
        # A workbook's real dates lie among its texts, so other usual spellings are read too.
        rest = values.set(pl.Series(moments != INVALID), None) if self._format else values
        if re.search(r"%Y.?%d", self._format):
            rest = rest.clear()  # The usual reading would swap this pattern's day and month.
        readings = {order: moments.copy() for order in self._readings}
        for shape, rows, joined in time_formats.by_shape(rest):
            found, in_utc[rows] = time_formats.read_shape(joined, shape)
            if time_formats.is_number(shape) and (found[DAY_FIRST] == INVALID).all():
                numbers, in_utc[rows] = time_formats.read_numbers(rest.gather(rows), None)
                found = dict.fromkeys(found, numbers)
            for order, reading in readings.items():
                reading[rows] = found[order]
            if all(reading[rows[0]] == INVALID for reading in readings.values()):
                break
        return readings, in_utc

    def _to_utc(self, moments: Integers, place: Callable[[int], str]) -> None:
        if any(batch.any() for batch in self._local):
            self.settings["time zone"] = f"{self._zone}, where a time names none"
        if self._zone == "UTC":
            return
        local = np.flatnonzero(np.concatenate(self._local))
        clocks = pl.Series(moments[local]).cast(pl.Datetime("us"))
        early = clocks.dt.replace_time_zone(self._zone, ambiguous="earliest", non_existent="null")
        if early.has_nulls():
            index = early.is_null().arg_true()[0]
            raise InputError(
                f"{self._source}, {place(int(local[index]))}: clocks in {self._zone} skipped "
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
        return InputError(f"{self._source}, {example} is not a valid time.{self._ruled_out} {fix}")


def looks_like_times(values: pl.Series) -> bool:
    """Whether a column begins with a date."""
    if values.dtype != pl.String:
        return values.dtype in (pl.Datetime, pl.Date)
    if (first := without_blanks(values).drop_nulls().head(1)).is_empty():
        return False
    shape = time_formats.shapes(first).item()
    if time_formats.is_number(shape):
        return False
    readings, _ = time_formats.read_shape(first.item().encode(), shape)
    return any(moment[0] != INVALID for moment in readings.values())


def without_blanks(values: pl.Series) -> pl.Series:
    if values.dtype in (pl.Datetime, pl.Date):
        return values
    texts = values.cast(pl.String)
    if str(texts.min()) > "0002" and str(texts.max()) < "9999":
        return texts  # A leading space, and every way to write no time, sorts outside this range.
    texts = texts.str.strip_chars()
    blank = texts.is_in(MISSING) | texts.str.head(len(NEVER[0])).is_in(NEVER)
    return texts.set(blank.fill_null(False), None)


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
    return int(np.ptp(moments[moments != INVALID]))
