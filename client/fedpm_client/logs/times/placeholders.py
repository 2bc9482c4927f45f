"""What exports and databases write in place of a time that is not known."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.times.time_formats import DAY, INVALID, SECOND, Integers, bare

_WORDS = (
    *("null", "none", "nil", "n", r"n[./]?[adv]\.?", "nan", "nat", r"k\.? ?a\.?", "leer", "tbd"),
    *("undefined", "unknown", "missing", "blank", "empty", "invalid date", "[+-]?infinity"),
    "no(?:t set|t available| value| date)",
)
_NO_DATE = r"(?:0+[-/.]0+[-/.]0+|0{8}|0{14}|9{8}|9999-99-99)(?:[ T].*)?"
_NO_TIME = rf"(?i)^(?:[-–—_.?/: ]*|[(\[<#\\]?(?:{'|'.join(_WORDS)})[)\]>]?|{_NO_DATE})$"

DATES = (
    *("0001-01-01", "1601-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1900-01-01"),
    *("1901-01-01", "1904-01-01", "1970-01-01", "2079-06-06", "2099-12-31", "2999-01-01"),
    *("2999-12-31", "3000-01-01", "4712-12-31", "9999-01-01", "9999-09-09", "9999-12-31"),
)
"""The first, last or zero days of common systems, and what people type for "never"."""
_MIDNIGHTS = np.array(DATES, "datetime64[us]").view(np.int64)
_SLACK = DAY * 15 // 24
"""Another zone shows such a day some hours earlier or later."""
_YEAR = 366 * DAY
_USUAL_FROM = _MIDNIGHTS[DATES.index("1970-01-01")] + _YEAR
_USUAL_UNTIL = _MIDNIGHTS[DATES.index("2079-06-06")] - _YEAR
NEARBY_SHARE = 0.005
_AS_NUMBERS = {
    str(number): int(midnight)
    for midnight in _MIDNIGHTS
    for seconds in (midnight // SECOND, (midnight + DAY) // SECOND - 1)
    for number in (seconds, seconds * 1000, seconds * 1000 + 999)
    if abs(number) > 10**6
} | {"0": 0, "-1": 0, "2958465": int(_MIDNIGHTS[-1])}
"""Seconds or milliseconds since 1970, and a spreadsheet's last day."""


def without_blanks(values: pl.Series) -> pl.Series:
    """Null for each word or row of zeros that means no time."""
    if values.dtype in (pl.Datetime, pl.Date):
        return values
    texts = values.cast(pl.String)
    if str(texts.min()) > "0002" and str(texts.max()) < "9999":
        return texts  # A leading space, and every way to write no time, sorts outside this range.
    texts = texts.str.strip_chars()
    return texts.set(texts.str.contains(_NO_TIME).fill_null(False), None)


def numbers(texts: pl.Series) -> Integers:
    """The times of numbers that are in no evident unit: INVALID, unless they are placeholders."""
    whole = bare(texts).str.strip_suffix(".0")
    return whole.replace_strict(_AS_NUMBERS, default=INVALID, return_dtype=pl.Int64).to_numpy()


def on_such_dates(moments: Integers) -> NDArray[np.int64]:
    """The places of the times that are on one of DATES."""
    unusual = _unusual(moments)
    return unusual[_dates_of(moments[unusual]) >= 0] if len(unusual) else unusual


def real_dates(moments: Integers) -> tuple[str, ...]:
    """Those of DATES that the log lies around, as a simulated one does that starts at zero."""
    unusual = moments[_unusual(moments)]
    if not len(unusual):
        return ()
    dates = _dates_of(unusual)
    others = np.count_nonzero(moments != INVALID) - np.count_nonzero(dates >= 0)
    if not others:
        # In any zone, a placeholder is on a quarter of an hour or a second before one.
        has_clock = np.ptp(unusual) > 0 or (unusual[0] + SECOND) % (900 * SECOND) > SECOND
        is_real = has_clock and np.ptp(unusual) < _YEAR
        return tuple(DATES[date] for date in np.unique(dates)) if is_real else ()
    return tuple(
        date
        for date, midnight in zip(DATES, _MIDNIGHTS, strict=True)
        if np.count_nonzero(abs(unusual[dates < 0] - midnight) < _YEAR) > NEARBY_SHARE * others
    )


def remove(moments: Integers, real: Sequence[str]) -> dict[str, int]:
    """Make each placeholder no time, and count them by their date."""
    places = on_such_dates(moments)
    if not len(places):
        return {}
    dates = _dates_of(moments[places])
    false = ~np.isin(DATES, real)[dates]
    moments[places[false]] = INVALID
    return {DATES[date]: int(n) for date, n in enumerate(np.bincount(dates[false])) if n}


def _unusual(moments: Integers) -> NDArray[np.int64]:
    if not len(moments) or _USUAL_FROM <= moments.min() <= moments.max() <= _USUAL_UNTIL:
        return np.empty(0, np.int64)
    return np.flatnonzero((moments < _USUAL_FROM) & (moments != INVALID) | (moments > _USUAL_UNTIL))


def _dates_of(moments: Integers) -> NDArray[np.int64]:
    """The index in DATES of each, or -1."""
    dates = (_MIDNIGHTS - _SLACK).searchsorted(moments, "right") - 1
    return np.where(moments < _MIDNIGHTS[dates] + DAY + _SLACK, dates, -1)
