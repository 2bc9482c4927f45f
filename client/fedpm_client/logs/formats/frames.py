"""Logs in Python: polars and pandas frames, and lists of event dicts."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl

from fedpm_client.logs.formats.table import SAMPLE_ROWS, Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.values import as_column, as_text
from fedpm_shared.errors import InputError


def read_polars(frame: pl.DataFrame | pl.LazyFrame, builder: LogBuilder) -> None:
    header = frame.collect_schema().names()
    table = Table(header, builder, lambda: frame.lazy().head(SAMPLE_ROWS).collect().get_columns())
    table.add_frame(frame)


def read_pandas(frame: Any, builder: LogBuilder) -> None:
    if named_levels := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named_levels)
    header = [str(name) for name in frame.columns]
    table = Table(header, builder, lambda: frame.head(SAMPLE_ROWS).to_numpy(object).T.tolist())
    table.add_all([_from_pandas(frame.iloc[:, place]) for place in table.needed])


def read_events(events: Sequence[Mapping[object, object]], builder: LogBuilder) -> None:
    """A key that an event lacks is an empty cell."""
    if strays := [kind for kind in set(map(type, events)) if not issubclass(kind, Mapping)]:
        raise InputError(
            f"A list of events holds only dicts, and this one has a {strays[0].__name__}."
        )
    keys, first = list(dict.fromkeys(chain.from_iterable(events))), events[:SAMPLE_ROWS]
    table = Table(list(map(str, keys)), builder, lambda: [[e.get(k) for e in first] for k in keys])
    table.add_all([as_column([event.get(keys[n]) for event in events]) for n in table.needed])


def _from_pandas(column: Any) -> pl.Series:
    """polars' own conversion needs pyarrow for text."""
    if column.dtype.kind == "M":
        zoned = column.dt.tz is not None
        naive = column.dt.tz_convert(None) if zoned else column
        times = pl.Series(naive.to_numpy("datetime64[us]"))
        return times.dt.replace_time_zone("UTC") if zoned else times
    if column.dtype == object:
        column = column.map(as_text, na_action="ignore")
    codes, values = column.factorize()
    return pl.Series([*map(as_text, values.tolist()), None], dtype=pl.String).gather(codes)
