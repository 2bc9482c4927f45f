"""PostgreSQL through ADBC, which turns its binary COPY into columns with no Python in between."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, override

import polars as pl

from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.databases.database import (
    CONNECT_SECONDS,
    Batches,
    Database,
    TableName,
    driver,
    refusal,
    streamed,
)

_SETTINGS = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    # Each of these would return the rows of one table in another order from time to time.
    "SET LOCAL synchronize_seqscans = off",
    "SET LOCAL max_parallel_workers_per_gather = 0",
    "SET LOCAL enable_indexonlyscan = off",
    "SET LOCAL client_encoding = 'UTF8'",
    "SET LOCAL standard_conforming_strings = on",
)
_BATCH_BYTES = 2**22


class PostgreSql(Database):
    title = "PostgreSQL"

    def __init__(self, adbc: Any, connection: Any) -> None:
        self._adbc, self._connection = adbc, connection
        for setting in _SETTINGS:
            with self._statement(setting) as statement:
                statement.execute_update()

    @override
    def tables(self) -> list[TableName]:
        found = self._frame(
            "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname::text END AS schema, "
            "relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2"
        )
        return found.rows()

    @override
    def rows(self, query: str) -> Batches:
        """As a subquery it can be nothing but one SELECT. The server spells each value that is no
        time, since ADBC hands over a UUID or a type of the user's own as bytes."""
        blank = f"(SELECT) one LEFT JOIN (SELECT * FROM (\n{query}\n) q LIMIT 0) q"
        keys = f"SELECT json_object_keys(row_to_json(r)) FROM (SELECT q.* FROM {blank} ON true) r"
        names = self._frame(keys).to_series().to_list()
        aliases = [f"c{place}" for place in range(len(names))]
        renamed = f"({', '.join(aliases)})"
        types = ", ".join(f"pg_typeof({alias})::text AS {alias}" for alias in aliases)
        found = self._frame(f"SELECT {types} FROM {blank}{renamed} ON true").row(0)
        columns = ", ".join(map(_readable, aliases, found, strict=True))
        with self._statement(f"SELECT {columns} FROM (\n{query}\n) q{renamed}") as statement:
            statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(_BATCH_BYTES)})
            yield from streamed(names, statement.execute_query()[0], statement.cancel)

    @override
    def in_order(self, table: TableName) -> str:
        """An update moves a row to the end, so a counted key tells their order better."""
        path = self.path(table).replace("'", "''")
        key = self._frame(
            "SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid "
            f"AND attnum = indkey[0] WHERE indrelid = '{path}'::regclass AND indisprimary "
            "AND indnkeyatts = 1 AND atttypid IN ('int4'::regtype, 'int8'::regtype) "
            "AND has_column_privilege(attrelid, attnum, 'SELECT')"
        )
        return "".join(f"ORDER BY {self.quoted(name)}" for name in key.to_series())

    def _frame(self, query: str) -> pl.DataFrame:
        with self._statement(query) as statement:
            return pl.DataFrame(statement.execute_query()[0])

    @contextmanager
    def _statement(self, query: str) -> Iterator[Any]:
        with self._adbc.AdbcStatement(self._connection) as statement:
            statement.set_sql_query(query)
            yield statement


@contextmanager
def connect(address: Address) -> Iterator[PostgreSql]:
    postgresql = driver("adbc_driver_postgresql", "postgresql")
    adbc = driver("adbc_driver_manager", "postgresql")
    url = address.url("postgresql", connect_timeout=str(CONNECT_SECONDS))
    try:
        with postgresql.connect(url) as server, adbc.AdbcConnection(server) as connection:
            yield PostgreSql(adbc, connection)
    except (adbc.Error, pl.exceptions.ComputeError) as error:
        # ADBC puts its own words before the server's, and quotes the query after them.
        reason = str(error).partition("Query was:")[0].partition("\nLINE ")[0]
        raise refusal(address, reason.rpartition("ERROR:")[2].rpartition("connect:")[2]) from None


def _readable(column: str, kind: str) -> str:
    if kind == "date" or kind.startswith("timestamp"):
        return f"CASE WHEN isfinite({column}) THEN {column} END AS {column}"
    if kind == "numeric":
        return rf"regexp_replace({column}::text, '\.0+$', '') AS {column}"
    return column if kind in ("integer", "bigint", "text[]") else f"{column}::text"
