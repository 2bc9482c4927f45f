"""A cell's value as text, spelled alike whatever kind of source holds it."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from types import NoneType

import polars as pl

NULL_WORDS = ("NULL", "null", "(null)", "<null>", "[NULL]", "\\N", "NaN", "nan", "<NA>", "#N/A")
"""What exports write for no value, and nobody means as one. NA and None may be meant."""
WHOLE_NUMBER = r"^(-?[0-9]+)[.,](?:00?|0{4,})$"
"""1.0 is 1, but 1.000 may be a thousand."""


def as_text(value: object) -> str | None:
    """A Python value as a file would spell it."""
    match value:
        case None:
            return None
        case float() | Decimal():
            return None if math.isnan(value) else re.sub(r"\.0+$", "", str(value))
        case bytes():
            text = value.decode(errors="replace")
            return text if text.isprintable() and "\ufffd" not in text else value.hex()
    return str(value)


def as_column(values: Sequence[object]) -> pl.Series:
    """Python values of any mix of types, as text or as times."""
    types = set(map(type, values)) - {NoneType}
    if types == {datetime} and not any(getattr(value, "tzinfo", None) for value in values):
        return pl.Series(values, dtype=pl.Datetime("us"))
    if types == {int} and (numbers := pl.Series(values, dtype=pl.Int64, strict=False)).count() == (
        len(values)
    ):
        return numbers
    return pl.Series(values if types <= {str} else list(map(as_text, values)), dtype=pl.String)


def as_texts(values: pl.Series) -> pl.Series:
    """Null where blank. A frame holds whole numbers as floats if one is missing."""
    if values.dtype.is_float() or values.dtype.is_decimal():
        numbers = values.fill_nan(None) if values.dtype.is_float() else values
        values = numbers.cast(pl.String).str.replace(r"\.0+$", "")
    elif values.dtype == pl.Binary:
        values = as_column(values.to_list())
    texts = values.cast(pl.String).str.strip_chars()
    return texts if texts.str.len_bytes().min() else texts.replace("", None)


def attribute_values(texts: pl.Expr) -> pl.Expr:
    """One spelling for each value, so that it does not matter which program wrote a file."""
    return pl.when(~texts.is_in(NULL_WORDS)).then(texts.str.replace(WHOLE_NUMBER, "${1}"))


def attribute_value(text: str) -> str:
    """What a user typed, spelled as `attribute_values` spells it."""
    return re.sub(WHOLE_NUMBER, r"\1", text.strip())
