"""How a block of CSV quotes its fields."""

import csv
import io
from collections import deque

import polars as pl

_TELLING_LINES = 20
_WIDEST_REGULAR = 1000
"""The pattern of a wider row would outgrow the regular expression engine."""


def is_regular(data: bytes, separator: str, width: int) -> bool:
    """Whether each row is empty or has `width` fields, with quotes only around whole fields."""
    marks = data.translate(None, bytes(set(range(256)) - set(f'{separator}\n"\0'.encode())))
    if data.endswith(b"\n") and marks == (separator * (width - 1) + "\n").encode() * (
        len(marks) // width
    ):
        return True
    between = f"\\x{ord(separator):02x}"
    field = rf'(?:"(?:[^"\x00]|"")*"|[^"\n\x00{between}]*)'
    row = f"(?:{field}(?:{between}{field}){{{width - 1}}})?"
    text = pl.Series([data]).cast(pl.String)
    return width <= _WIDEST_REGULAR and text.str.contains(rf"\A(?:{row}\n)*{row}\z").item()


def uses_backslashes(text: str, separator: str, width: int) -> bool | None:
    """Whether a backslash escapes a quote, or None if this text does not tell. It may also just
    end a field, as that of a Windows folder does."""
    if '\\"' not in text:
        return None
    if (parses := _parses(doubled(text), separator)) != _parses(text, separator):
        return parses
    parts = [text, *[line for line in text.split("\n") if '\\"' in line][:_TELLING_LINES]]
    as_written = sum(is_regular(part.encode(), separator, width) for part in parts)
    as_escapes = sum(is_regular(doubled(part).encode(), separator, width) for part in parts)
    return None if as_escapes == as_written else as_escapes > as_written


def _parses(text: str, separator: str) -> bool:
    try:
        deque(csv.reader(io.StringIO(text), delimiter=separator, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def doubled(text: str) -> str:
    """With escaped quotes written as CSV writes them. Two backslashes stay two, as they do in the
    blocks before the first such quote."""
    return "\\\\".join(part.replace('\\"', '""') for part in text.split("\\\\"))
