"""Comparing names as people type them, and listing them in messages."""

import unicodedata
from collections.abc import Iterable

from fedpm_shared.spelling import folded as folded

MAX_LISTED = 30
MAX_QUOTED = 80
_UNBREAKABLE_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")


def tidy(name: str) -> str:
    """One spelling for names that look the same."""
    return unicodedata.normalize("NFC", name.strip()).translate(_UNBREAKABLE_SPACES)


def spellings_of(names: Iterable[str]) -> dict[str, list[str]]:
    """The distinct names, by their `folded` form."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(folded(name), []).append(name)
    return alike


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(map(quoted, names[:MAX_LISTED])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
