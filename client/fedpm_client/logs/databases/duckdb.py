"""DuckDB files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override

import polars as pl

from fedpm_client.logs.databases.database import Batches, Database, TableName, driver, streamed
from fedpm_shared.errors import InputError


class DuckDb(Database):
    title = "DuckDB"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    @override
    def tables(self) -> list[TableName]:
        found = self._connection.sql(
            "SELECT if(table_schema = 'main', '', table_schema), table_name "
            "FROM information_schema.tables"
        )
        return list(found.fetchall())

    @override
    def rows(self, query: str) -> Batches:
        # As a subquery it can be nothing but one SELECT.
        if len(self._connection.extract_statements(query := f"FROM (\n{query}\n)")) != 1:
            raise InputError("--query must be one SELECT.")
        result = self._connection.sql(query)
        columns = [
            f"{_readable(f'#{place}', str(kind))} AS c{place}"
            for place, kind in enumerate(result.types, start=1)
        ]
        return streamed(
            result.columns, result.project(", ".join(columns)), self._connection.interrupt
        )


@contextmanager
def connect(path: Path) -> Iterator[DuckDb]:
    duckdb = driver("duckdb", "duckdb")
    settings = {"autoinstall_known_extensions": False}
    try:
        with duckdb.connect(path, read_only=True, config=settings) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield DuckDb(connection)
    except (duckdb.Error, pl.exceptions.ComputeError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from None


def _readable(column: str, kind: str) -> str:
    """Other types, such as UUID and ENUM, are read as the database spells them."""
    if kind.startswith(("TIMESTAMP", "DATE")) and not kind.endswith("]"):
        return f"CASE WHEN isfinite({column}) THEN {column} END"
    kept = kind in ("FLOAT", "DOUBLE", "BLOB", "VARCHAR[]") or kind.startswith("DECIMAL")
    return column if kept else f"{column}::VARCHAR"
