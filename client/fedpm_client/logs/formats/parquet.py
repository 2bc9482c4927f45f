"""Parquet files."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import SEEK_END, BytesIO
from pathlib import Path

import polars as pl

from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.table import SAMPLE_ROWS, Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_shared.errors import InputError

PARQUET = b"PAR1"
MAX_PARQUET_ROWS = 500_000_000

_TRIAL = """
import json, sys, polars as pl
for line in sys.stdin.buffer:
    path, size, columns, rows = json.loads(line)
    content = path or sys.stdin.buffer.read(size)
    frame = pl.scan_parquet(content, glob=False, hive_partitioning=False)
    frame.select(pl.len()).collect()
    frame.select(pl.nth(columns) if columns else pl.all()).head(rows).sink_batches(lambda _: None)
    print(flush=True)
"""


class ParquetReader:
    """Some damage to a file makes polars abort the process, so another process decodes each part
    first. One serves all the files of a log."""

    def __init__(self) -> None:
        self._trial: subprocess.Popen[bytes] | None = None

    def read(self, file: LogFile, builder: LogBuilder) -> None:
        builder.notes.settings["format"] = "Parquet"
        content = file.content if not file.packing else file.read()
        with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
            stream.seek(-len(PARQUET), SEEK_END)
            if stream.read() != PARQUET:
                raise _damaged(file)
        self._try(file, content, [], SAMPLE_ROWS)
        frame = pl.scan_parquet(_exact(content), glob=False, hive_partitioning=False)
        if (rows := frame.select(pl.len()).collect().item()) > MAX_PARQUET_ROWS:
            raise InputError(
                f"{file.name} has {rows:,} rows, over the limit of {MAX_PARQUET_ROWS:,}. "
                "Export less."
            )
        first = frame.head(SAMPLE_ROWS).collect()
        table = Table(first.columns, builder, first.get_columns)
        self._try(file, content, table.needed, MAX_PARQUET_ROWS)
        table.add_frame(frame)

    def close(self) -> None:
        if self._trial:
            self._trial.kill()
            self._trial.communicate()

    def _try(self, file: LogFile, content: Path | bytes, columns: Sequence[int], rows: int) -> None:
        self._trial = self._trial or subprocess.Popen(
            [sys.executable, "-P", "-c", _TRIAL],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._trial.stdin and self._trial.stdout
        path, data = (None, content) if isinstance(content, bytes) else (_exact(content), b"")
        with suppress(BrokenPipeError):
            self._trial.stdin.write(json.dumps([path, len(data), columns, rows]).encode() + b"\n")
            self._trial.stdin.write(data)
            self._trial.stdin.flush()
        if not self._trial.stdout.readline():
            raise _damaged(file)


def _damaged(file: LogFile) -> InputError:
    return InputError(f"{file.name} is cut short or damaged. Copy or export it again.")


def _exact(content: Path | bytes) -> str | bytes:
    """polars would take a relative path such as s3:/log for a URL."""
    return content if isinstance(content, bytes) else str(content.absolute())
