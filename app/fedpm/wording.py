"""Names and figures as people read them."""

import re
from functools import lru_cache

from fedpm_client.logs.names import counted
lazy from fedpm_shared.results.record import JobRecord

TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
_UNIT_NAMES = {"d": "day", "h": "hour", "min": "minute", "s": "second"}

# XML cannot hold most of these, and the direction marks would turn the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(name: str) -> str:
    """The name on one line, with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], name)


def count(frequency: float) -> str:
    """Counts are fractional after a merge."""
    return "<1" if 0 < frequency < 0.5 else f"{frequency:,.0f}"


@lru_cache(maxsize=2**14)
def duration(seconds: float) -> str:
    unit, length = next((pair for pair in TIME_UNITS if seconds >= pair[1]), TIME_UNITS[-1])
    amount = seconds / length
    return f"{round(amount, 1):g} {unit}" if amount < 100 else f"{amount:,.0f} {unit}"


def spelled_duration(seconds: float) -> str:
    amount, unit = duration(seconds).split()
    return f"{amount} {_UNIT_NAMES[unit]}{'s' * (amount != '1')}"


def days(amount: float) -> str:
    return duration(amount * 86400)


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{round(100 * share, 1):g}%"


def data_size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.3g} kB"


def whom(result: JobRecord) -> str:
    sites, cases = counted(len(result.participants), "site"), result.all_cases()
    about = "about " if result.protections.leave_out_share else ""
    return sites if cases is None else f"{sites} and {about}{counted(cases, 'case')}"
