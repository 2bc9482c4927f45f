"""Tables whose columns have types: Parquet files, and polars and pandas frames."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from fedpm_client.logs.building import LogBuilder
from fedpm_client.logs.files import LogFile
from fedpm_client.logs.rows import Table
from fedpm_shared.errors import InputError

BATCH_ROWS = 2**19


def read_parquet(file: LogFile, builder: LogBuilder) -> None:
    builder.settings["format"] = "Parquet"
    try:
        with file.open() as content:
            source = content.read() if file.packing else file.path.absolute()
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        table = Table(frame.collect_schema().names(), builder)
        file.check_size(frame.select(pl.len()).collect().item())
        add_in_batches(table, frame.select(pl.nth(table.needed)).collect().get_columns())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.path} is cut short or damaged ({reason}). Copy or export it again."
        ) from None


def read_polars(frame: pl.DataFrame | pl.LazyFrame, builder: LogBuilder) -> None:
    table = Table(frame.collect_schema().names(), builder)
    add_in_batches(table, frame.lazy().select(pl.nth(table.needed)).collect().get_columns())


def read_pandas(frame: Any, builder: LogBuilder) -> None:
    if named_levels := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named_levels)
    table = Table([str(name) for name in frame.columns], builder)
    add_in_batches(table, [_from_pandas(frame.iloc[:, place]) for place in table.needed])


def add_in_batches(table: Table, columns: Sequence[pl.Series], first_row: int = 1) -> None:
    for start in range(0, len(columns[0]), BATCH_ROWS):
        table.add([column.slice(start, BATCH_ROWS) for column in columns], first_row + start)


def as_text(value: object) -> str | None:
    """A Python value as a file would spell it."""
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return None if value is None else str(value)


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
