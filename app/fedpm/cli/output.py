"""The option --out of the commands that make a table."""

from pathlib import Path

lazy import polars as pl

from fedpm.console import results, say
lazy from fedpm.tables import STANDARD_OUTPUT, write_csv


def write_table(table: pl.DataFrame, out: Path | None, what: str = "") -> None:
    """With the table on standard output, all else that the command shows goes beside its
    messages."""
    if out is None:
        return
    write_csv(table, out)
    if out == STANDARD_OUTPUT:
        results.stderr = True
    else:
        say(f"Wrote {what} to {out}" if what else f"Wrote {out}")
