"""The usual layouts of a date and a clock, as patterns in which each digit is a 0."""

import re
from functools import cache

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
MONTH_NUMBERS = {
    name: number
    for number, names in enumerate(_MONTHS, start=1)
    for name in (names[:3], *names.split())
}
# Short names that mean different zones in different countries, such as CST and IST, are refused.
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
ZONE_HOURS |= {"mesz": 2, "eet": 2, "eest": 3, "jst": 9, "est": -5, "edt": -4, "pst": -8}
ZONE_HOURS |= {"pdt": -7, "mst": -7, "mdt": -6}

_BEFORE_NOON = {"上午", "午前", "오전", "vorm.", "π.μ."}
AFTER_NOON = {"下午", "午後", "오후", "nachm.", "μ.μ."}
_HALVES = "|".join(map(re.escape, sorted(_BEFORE_NOON | AFTER_NOON)))

_WEEKDAY = r"(?:[^\W\d]{2,10}(?:-feira)?\.?,?\s+)??"
_NAME = rf"(?P<name>{'|'.join(MONTH_NUMBERS)})\.?"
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
    rf"\s*(?P<zone>{'|'.join(ZONE_HOURS)})?\s*"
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
_LONGEST = 120
"""Matching a longer value against the layouts could take very long."""


def layout_of(shape: str) -> re.Match[str] | None:
    """Its named groups tell where each part of a time is."""
    layouts = _LAYOUTS if len(shape) <= _LONGEST else ()
    return next(filter(None, (_compiled(each).fullmatch(shape.rstrip()) for each in layouts)), None)


@cache
def _compiled(layout: str) -> re.Pattern[str]:
    return re.compile(layout, re.IGNORECASE)
