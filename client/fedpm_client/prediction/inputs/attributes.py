"""Attributes as inputs. A common value gets a token, and a number also a place on a scale. So
nobody has to tell amounts from ids that look like them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_shared.prediction.description import MOST_VALUES, Attribute
from fedpm_shared.prediction.recurrence import Indices, Singles

MISSING = -1

_MOSTLY = 0.9
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_CASES_OF_A_CODE = 10
"""A number that fewer cases show is taken for a measurement, and gets no token."""
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:(,)\d{3}(?:,\d{3})*(?:\.\d+)?|(\.)\d{3}(?:[.,]\d+)+)")


def learn_attribute(log: EventLog, name: str, min_cases: int) -> Attribute:
    """Each value, and each stretch of the scale, rests on at least `min_cases` cases."""
    column = column_of(log, name)
    pairs = pl.DataFrame({"case": log.case_of_events(), "text": column}).drop_nulls()
    pairs = pairs.join(_readings(pairs["text"].unique()), "text", maintain_order="left")
    numbers = pairs.drop_nans("number")
    marks: tuple[float, ...] = ()
    if len(numbers) >= _MOSTLY * len(pairs):
        marks = _marks(numbers.unique("case", keep="first")["number"].to_numpy(), min_cases)
    cases = Counter(dict(pairs.unique(["case", "key"])["key"].value_counts().sort("key").rows()))
    fewest = max(min_cases, _CASES_OF_A_CODE) if marks else min_cases
    values = (value for value, count in cases.most_common(MOST_VALUES) if count >= fewest)
    return Attribute(name, tuple(values), marks)


def _readings(texts: pl.Series) -> pl.DataFrame:
    keys, numbers = [*map(_key, texts)], [*map(number_in, texts)]
    schema = {"text": pl.String, "key": pl.String, "number": pl.Float64}
    return pl.DataFrame({"text": texts, "key": keys, "number": numbers}, schema)


def _marks(numbers: np.ndarray, min_cases: int) -> tuple[float, ...]:
    """Quantiles to two digits, none of which lies among the few cases at either end."""
    if len(numbers) < 2 * min_cases:
        return ()
    places = (np.array(_QUANTILES) * len(numbers)).astype(int)
    found = np.sort(numbers)[places.clip(min_cases - 1, len(numbers) - min_cases)]
    marks = sorted({float(f"{mark:.2g}") for mark in found})
    return tuple(marks) if len(marks) > 1 else ()


def encode_attribute(log: EventLog, attribute: Attribute) -> tuple[Indices, Singles]:
    """For each event, the place of its value among the known ones, and its features."""
    texts, codes = coded(column_of(log, attribute.name))
    places = {value: place for place, value in enumerate(attribute.values)}
    other = len(places)
    if not attribute.lasting:
        tokens = np.array([*(places.get(text, other) for text in texts), other])
        return tokens[codes], np.empty((log.events, 0), np.float32)

    codes, keys = lasting(codes, log.offsets), [*map(_key, texts)]
    tokens = np.array([*(places.get(key, other) for key in keys), other])
    alike = np.append(np.unique(np.array(keys, str), return_inverse=True)[1], MISSING)[codes]
    changed = np.diff(alike, prepend=0) != 0
    changed[log.offsets[:-1]] = False
    scale = _scale(np.array([*map(number_in, texts), np.nan]), attribute.marks)
    return tokens[codes], np.column_stack([changed, scale[codes]]).astype(np.float32)


def _scale(numbers: np.ndarray, marks: Sequence[float]) -> Singles:
    if not marks:
        return np.empty((len(numbers), 0), np.float32)
    span = marks[-1] - marks[0]
    below, above = (
        np.tanh(past.clip(0) / span) for past in (marks[0] - numbers, numbers - marks[-1])
    )
    rows = np.column_stack([np.full(len(numbers), 0.5), below, past_marks(numbers, marks), above])
    rows[np.isnan(numbers)] = 0
    return rows.astype(np.float32)


def past_marks(numbers: np.ndarray, marks: Sequence[float]) -> np.ndarray:
    """How much of each stretch between two marks a number has passed, from -1/2 to 1/2."""
    passed = (numbers[:, None] - np.array(marks[:-1])) / np.diff(marks)
    return np.asarray(passed.clip(0, 1) - 0.5)


def column_of(log: EventLog, name: str) -> pl.Series:
    """An attribute that the log lacks has no values."""
    if name in log.attributes:
        return log.attributes[name]
    return pl.Series(name, dtype=pl.String).clear(log.events)


def coded(column: pl.Series) -> tuple[list[str], Indices]:
    """The distinct texts, and each event's place among them, or MISSING."""
    texts = column.drop_nulls().unique(maintain_order=True)
    places = column.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(MISSING)
    return texts.to_list(), places.to_numpy()


def lasting(codes: Indices, offsets: Indices) -> Indices:
    """Each event's latest value in its case."""
    latest = np.where(codes == MISSING, 0, np.arange(len(codes)))
    latest[offsets[:-1]] = offsets[:-1]
    return codes[np.maximum.accumulate(latest)]


@lru_cache(maxsize=2**16)
def number_in(text: str) -> float:
    """With a decimal point or comma, and perhaps grouped in thousands. NaN if it is no number."""
    if grouped := _GROUPED.fullmatch(text := folded(text)):
        text = text.replace(grouped[1] or grouped[2], "")
    try:
        number = float(text.replace(",", ".").replace("_", "x"))
    except ValueError:
        return math.nan
    return number if abs(number) < 1e30 else math.nan


@lru_cache(maxsize=2**16)
def _key(text: str) -> str:
    """One spelling for a value, whichever program wrote it."""
    number = number_in(text)
    return folded(text) if not abs(number) < 1e15 else f"{number:.15g}"
