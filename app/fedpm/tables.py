"""Writing tables that are safe to open in a spreadsheet."""

import secrets
from pathlib import Path

import polars as pl
import polars.selectors as cs

from fedpm_shared.errors import InputError

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?$"


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write the file whole or not at all. Text that a spreadsheet would run as a formula gets a
    leading apostrophe."""
    frame = frame.with_columns((cs.categorical() | cs.enum()).cast(pl.String))
    safe = frame.select(
        (_as_text(column) if column.dtype == pl.String else column).alias(name)
        for column, name in zip(frame, _as_text(pl.Series(frame.columns)), strict=True)
    )
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                safe.write_csv(file)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _as_text(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)
    return ("'" + texts).zip_with(risky.fill_null(False), texts)
