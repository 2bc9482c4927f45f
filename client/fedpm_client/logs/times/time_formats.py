"""The usual spellings of a time.

Values that are the same once each digit is replaced by 0 have the same *shape*, such as
`00 Mar 0000 0:00 PM`. A column has few shapes, so each is parsed once, which tells where the
numbers of all its values are."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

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

_MONTHS = (
    "january januar janvier janv enero ene gennaio gen januari janeiro jänner",
    "february februar février févr febrero febbraio februari fevereiro fev",
    "march märz mär mrz mars marzo maart mrt março",
    "april avril avr abril abr aprile",
    "may mai mayo maggio mag mei maio",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august août agosto ago augustus",
    "september sept septembre septiembre settembre set setembro",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTH_NUMBERS = {
    name: number
    for number, names in enumerate(_MONTHS, start=1)
    for name in (names[:3], *names.split())
}
# Short names that mean different zones in different countries, such as CST and IST, are refused.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
_ZONE_HOURS |= {"mesz": 2, "eet": 2, "eest": 3, "jst": 9, "est": -5, "edt": -4, "pst": -8}
_ZONE_HOURS |= {"pdt": -7, "mst": -7, "mdt": -6}

_BEFORE_NOON = {"上午", "午前", "오전", "vorm.", "π.μ."}
_AFTER_NOON = {"下午", "午後", "오후", "nachm.", "μ.μ."}
_HALVES = "|".join(map(re.escape, sorted(_BEFORE_NOON | _AFTER_NOON)))

_WEEKDAY = r"(?:[^\W\d]{2,10}(?:-feira)?\.?,?\s+)??"
_NAME = rf"(?P<name>{'|'.join(_MONTH_NUMBERS)})\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>0000|00)"
_DATES = (
    r"(?P<year>0000)(?:[-/. 年]|\. )(?P<month>00?)(?:[-/. 月]|\. )(?P<day>00?)[日.]?",
    rf"(?P<first>00?)(?P<mark>[-/. ]|\. )(?P<second>00?)(?P=mark){_YEAR}",
    rf"{_DAY}(?:[-/ ]| de )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
    rf"{_NAME}[-/ ]+{_DAY},?[-/ ]{_YEAR}",
    rf"(?P<year>0000)[-/ ]{_NAME}[-/ ]{_DAY}",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)",
)
_CLOCK = (
    rf"(?:(?P<half_first>{_HALVES})\s*)?"
    r"(?P<hour>00?)(?:(?P<colon>[:.h]|(?<=00)(?=00))(?P<minute>00)"
    r"(?:(?P=colon)(?P<seconds>00)(?:[.,:](?P<fraction>0{1,12}))?)?|(?=\s*[ap]\.?\s?m))"
    rf"\s*(?:(?P<half>[ap](?=\.?\s?m)|{_HALVES})(?:\.?\s?m\.?)?|uhr|uur|hrs|h)?"
)
_ZONE = (
    rf"\s*(?P<zone>{'|'.join(_ZONE_HOURS)})?\s*"
    r"(?:(?P<sign>[+-])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?)?"
    r"(?(sign)(?:\s*\[[\w/+-]+\]|\s+[a-z]{3,5}|\s*\([^()]*\))?)"
)
_BETWEEN = r"(?:[t_:-]|,?\s+(?:(?:at|um|à|om|alle|às|a las?|kl\.|[-@]) )?)"
_LAYOUTS = [
    *(rf"{_WEEKDAY}{date}(?:{_BETWEEN}{_CLOCK}{_ZONE})?" for date in _DATES),
    rf"{_DATES[-1]}(?P<hour>00)(?P<minute>00)(?:(?P<seconds>00)(?:[.,](?P<fraction>0{{1,12}}))?)?{_ZONE}",
    rf"{_WEEKDAY}{_NAME}\s+{_DAY} {_CLOCK}{_ZONE}\s(?P<year>0000)",
    rf"{_WEEKDAY}{_NAME}\s+{_DAY} {_CLOCK}\s(?P<year>0000){_ZONE}",
]
_LONGEST = 100
"""Matching a longer value against the layouts could take very long."""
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
    layouts = _LAYOUTS if len(shape) <= _LONGEST else ()
    layout = next(
        filter(None, (_compiled(each).fullmatch(shape.rstrip()) for each in layouts)), None
    )
    if layout is None:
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
        months = number(month) + _MONTH_NUMBERS.get(parts.get("name", ""), 0)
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


@cache
def _compiled(layout: str) -> re.Pattern[str]:
    return re.compile(layout, re.IGNORECASE)


def _clock(parts: dict[str, str], number: Callable[[str], Integers]) -> Integers:
    """Microseconds since midnight, less the zone's offset."""
    hour, minute, second = number("hour"), number("minute"), number("seconds")
    zone_hour, zone_minute = number("zone_hour"), number("zone_minute")
    valid = (hour * 3600 + minute * 60 + second <= 86_400) & (minute < 60) & (second <= 60)
    valid = valid & (zone_hour < 24) & (zone_minute < 60)
    if half := parts.get("half") or parts.get("half_first"):
        after_noon = half == "p" or half in _AFTER_NOON
        valid &= (hour <= 12) | after_noon
        hour = hour % 12 + 12 * after_noon
    offset = (zone_hour * 60 + zone_minute) * (-1 if parts.get("sign") == "-" else 1)
    if "zone" in parts and not (_ZONE_HOURS[parts["zone"]] and "sign" in parts):
        offset = offset + 60 * _ZONE_HOURS[parts["zone"]]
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
