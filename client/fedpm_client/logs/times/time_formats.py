"""The usual spellings of a time.

Values that are the same once each digit is replaced by 0 have the same *shape*, such as
`00 Mar 0000 0:00 PM`. A column has few shapes, so each is parsed once, which tells where the
numbers of all its values are."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.times.layouts import AFTER_NOON, MONTH_NUMBERS, ZONE_HOURS, layout_of
from fedpm_shared.settings.reading import DATE_ORDERS

Integers = NDArray[np.int64]

INVALID = np.iinfo(np.int64).min
"""NaT, as a number of microseconds."""
SECOND = 10**6
DAY = 86_400 * SECOND
EARLIEST, LATEST = (
    int(np.datetime64(hour, "us").astype(np.int64)) for hour in ("0000-12-31T09", "10000-01-01T15")
)
"""The years 1 to 9999, in any zone."""
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = DATE_ORDERS

_NUMBER = re.compile(r"-?0+(?:[.,]0+|[.,]0{7,}e\+?0+)?|/date\(-?0+(?:[+-]0000)?\)/", re.IGNORECASE)
"""Not 1.71034E+12, which a spreadsheet has rounded. .NET and OData write /Date(1710338700000)/."""
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_EXCEL_EPOCH = -25_569 * DAY
_JULIAN_EPOCH = -2_440_587 * DAY - DAY // 2
_UNITS = {"excel": (DAY, _EXCEL_EPOCH), "seconds": (SECOND, 0), "milliseconds": (1000, 0)}
_EVIDENT_UNITS = (
    (20_000, 80_000, _UNITS["excel"]),
    (2_444_000, 2_487_000, (DAY, _JULIAN_EPOCH)),
    *((3e8 * 1000**n, 4e9 * 1000**n, (SECOND / 1000**n, 0)) for n in range(4)),
)
"""Numbers in these ranges can only be days since 1900, SQLite's Julian days, or seconds to
nanoseconds since 1970."""


def shapes(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(dict.fromkeys("123456789", "0"))


def by_shape(texts: pl.Series) -> Iterator[tuple[str, NDArray[np.int64], bytes]]:
    """Each shape in order of first appearance, with its places and its values end to end."""
    places, texts = np.flatnonzero(texts.is_not_null().to_numpy()), texts.drop_nulls()
    if texts.is_empty():
        return
    # Most columns have one shape, which their bytes show much faster.
    first, lengths = texts[0].encode().translate(_ZEROS), texts.str.len_bytes()
    if lengths.min() == lengths.max():
        joined = _bytes(texts)
        if joined.translate(_ZEROS) == first * len(texts):
            yield first.decode(), places, joined
            return
    rows = pl.DataFrame({"place": places, "text": texts, "shape": shapes(texts)})
    for (shape,), group in rows.group_by("shape", maintain_order=True):
        yield shape, group["place"].to_numpy(), _bytes(group["text"])


def read_shape(values: bytes, shape: str) -> tuple[dict[str, Integers], bool]:
    """The microseconds of values of one shape under each order of day and month, and whether
    they are in UTC already."""
    digits = np.frombuffer(values, np.uint8).reshape(-1, len(shape.encode()))
    if (layout := layout_of(shape)) is None:
        return dict.fromkeys(DATE_ORDERS, np.full(len(digits), INVALID)), True
    parts = {name: text.lower() for name, text in layout.groupdict().items() if text}

    def number(name: str) -> Integers:
        value = np.zeros(len(digits) if name in parts else 1, np.int64)
        if name in parts:
            start = len(shape[: layout.start(name)].encode())
            for place in range(start, start + len(parts[name])):
                value *= 10
                value += digits[:, place] - ord("0")
        return value

    clock = _clock(parts, number)

    def moments(year: str, month: str, day: str) -> Integers:
        years = number(year)
        if len(parts[year]) <= 2:
            years += np.where(years < 69, 2000, 1900)
        months = number(month) + MONTH_NUMBERS.get(parts.get("name", ""), 0)
        midnight = _midnight(years, months, number(day))
        moment = midnight + clock
        valid = (
            (midnight != INVALID) & (clock != INVALID) & (moment >= EARLIEST) & (moment < LATEST)
        )
        return np.where(valid, moment, INVALID)

    if "first" in parts:
        readings = {
            DAY_FIRST: moments("year", "second", "first"),
            MONTH_FIRST: moments("year", "first", "second"),
            YEAR_FIRST: np.full(len(digits), INVALID),
        }
        if len(parts["year"]) == len(parts["first"]):
            readings[YEAR_FIRST] = moments("first", "second", "year")
    else:
        readings = dict.fromkeys(DATE_ORDERS, moments("year", "month", "day"))
    return readings, "zone" in parts or "sign" in parts


def is_number(shape: str) -> bool:
    return bool(_NUMBER.fullmatch(shape.rstrip()))


def read_numbers(texts: pl.Series, unit: str | None) -> tuple[Integers, NDArray[np.bool_]]:
    """The microseconds of epoch numbers or a spreadsheet's serial days, and which are in UTC."""
    numbers = bare(texts).str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    moments, in_utc = np.full(len(texts), INVALID), np.ones(len(texts), np.bool_)
    for low, high, (scale, epoch) in [(-1e15, 1e15, _UNITS[unit])] if unit else _EVIDENT_UNITS:
        chosen = np.flatnonzero((low <= numbers) & (numbers < high))
        # A serial day is too coarse a number to hold microseconds.
        values = (numbers[chosen] * scale).round(-3 if epoch else 0) + epoch
        moments[chosen] = np.where((values >= EARLIEST) & (values < LATEST), values, INVALID)
        in_utc[chosen] = epoch != _EXCEL_EPOCH
    return moments, in_utc


def bare(numbers: pl.Series) -> pl.Series:
    return numbers.str.strip_chars().str.replace(r"(?i)^/date\((-?\d+).*", "${1}")


def _bytes(texts: pl.Series) -> bytes:
    return bytes(texts.str.join().cast(pl.Binary).item())


def _clock(parts: dict[str, str], number: Callable[[str], Integers]) -> Integers:
    """Microseconds since midnight, less the zone's offset."""
    hour, minute, second = number("hour"), number("minute"), number("seconds")
    zone_hour, zone_minute = number("zone_hour"), number("zone_minute")
    valid = (hour * 3600 + minute * 60 + second <= 86_400) & (minute < 60) & (second <= 60)
    valid = valid & (zone_hour < 24) & (zone_minute < 60)
    if half := parts.get("half") or parts.get("half_first"):
        after_noon = half == "p" or half in AFTER_NOON
        valid &= (hour <= 12) | after_noon
        hour = hour % 12 + 12 * after_noon
    offset = (zone_hour * 60 + zone_minute) * (-1 if parts.get("sign") == "-" else 1)
    if "zone" in parts and not (ZONE_HOURS[parts["zone"]] and "sign" in parts):
        offset = offset + 60 * ZONE_HOURS[parts["zone"]]
    fraction = number("fraction") * SECOND // 10 ** len(parts.get("fraction", ""))
    seconds = (hour * 60 + minute - offset) * 60 + second
    return np.where(valid, seconds * SECOND + fraction, INVALID)


def _midnight(year: Integers, month: Integers, day: Integers) -> Integers:
    months = (year - 1970) * 12 + month - 1
    first_days = np.arange(months.min(), months.max() + 2).astype("datetime64[M]")
    first_days = first_days.astype("datetime64[D]").view(np.int64)
    months -= months.min()
    days = first_days[months] + day - 1
    # A spreadsheet shows the number zero as the day 0 of 1900.
    valid = (
        (year >= 1)
        & (month >= 1)
        & (month <= 12)
        & ((day >= 1) | (days == _EXCEL_EPOCH // DAY + 1))
    )
    return np.where(valid & (days < first_days[months + 1]), days * DAY, INVALID)
