"""Tables whose columns have types: Parquet files, and polars and pandas frames."""

import math
import subprocess
import sys
from typing import Any

import polars as pl

from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.table import Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_shared.errors import InputError

PARQUET = b"PAR1"
MAX_PARQUET_ROWS = 500_000_000

_TRIAL = f"""
import sys, polars as pl
frame = pl.scan_parquet(sys.stdin.buffer.read()).head({MAX_PARQUET_ROWS})
frame.sink_batches(lambda batch: None)
"""


def read_parquet(file: LogFile, builder: LogBuilder) -> None:
    builder.settings["format"] = "Parquet"
    with file.open() as content:
        data = content.read()
    if not data.endswith(PARQUET) or not _survives_decoding(data):
        raise InputError(f"{file.path} is cut short or damaged. Copy or export it again.")
    frame = pl.scan_parquet(data)
    if (rows := frame.select(pl.len()).collect().item()) > MAX_PARQUET_ROWS:
        raise InputError(
            f"{file.path} has {rows:,} rows, over the limit of {MAX_PARQUET_ROWS:,}. Export less."
        )
    read_polars(frame, builder)


def read_polars(frame: pl.DataFrame | pl.LazyFrame, builder: LogBuilder) -> None:
    table = Table(frame.collect_schema().names(), builder)
    table.add_all(frame.lazy().select(pl.nth(table.needed)).collect().get_columns())


def read_pandas(frame: Any, builder: LogBuilder) -> None:
    if named_levels := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named_levels)
    table = Table([str(name) for name in frame.columns], builder)
    table.add_all([_from_pandas(frame.iloc[:, place]) for place in table.needed])


def as_text(value: object) -> str | None:
    """A Python value as a file would spell it."""
    if isinstance(value, float):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return None if value is None else str(value)


def _survives_decoding(data: bytes) -> bool:
    """Some damage to a Parquet file makes polars abort the process, so another one goes first."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], input=data, capture_output=True)
    return trial.returncode == 0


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
