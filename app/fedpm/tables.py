"""Writing tables that are safe to open in a spreadsheet."""

import sys
from pathlib import Path

import polars as pl
import polars.selectors as cs

from fedpm_shared.errors import InputError
from fedpm_shared.files import replacing

STANDARD_OUTPUT = Path("-")

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?$"
_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".tsv", ".gz", ".zip")
# These tell one kind of table from another. Options may add columns after them.
_LEADING_COLUMNS = 7


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write the file whole or not at all, and only over an earlier table of its kind. Text that a
    spreadsheet would run as a formula gets a leading apostrophe."""
    if path == STANDARD_OUTPUT:
        _safe(frame).write_csv(sys.stdout.buffer)
        return
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"The table is written as CSV, so end {path} in .csv.")
    safe = _safe(frame)
    try:
        if path.exists() and not _is_replaceable(path, safe.columns):
            raise InputError(
                f"--out would replace {path}, which is not an earlier table of this command. "
                "Choose another name."
            )
        with replacing(path) as file:
            safe.write_csv(file)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def csv_bytes(frame: pl.DataFrame) -> bytes:
    return _safe(frame).write_csv().encode()


def _safe(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.with_columns(
        (cs.categorical() | cs.enum()).cast(pl.String), cs.list().list.join(" | ")
    )
    return frame.select(
        (_as_text(column) if column.dtype == pl.String else column).alias(name)
        for column, name in zip(frame, _as_text(pl.Series(frame.columns)), strict=True)
    )


def _is_replaceable(path: Path, columns: list[str]) -> bool:
    if not path.is_file():
        return False
    header = ",".join(columns[:_LEADING_COLUMNS]).encode()
    with path.open("rb") as file:
        return file.read(len(header)) in (header, b"")


def _as_text(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)
    return ("'" + texts).zip_with(risky.fill_null(False), texts)
