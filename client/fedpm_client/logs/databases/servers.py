"""MySQL, MariaDB and SQL Server, through SQLAlchemy."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, override

from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.databases.database import (
    CONNECT_SECONDS,
    Batches,
    Database,
    TableName,
    driver,
    fetched,
    refusal,
)
from fedpm_shared.errors import InputError

_DRIVERS = {"mysql": ("pymysql", "connect_timeout"), "mssql": ("pymssql", "login_timeout")}
_MYSQL_TIMESTAMP = 7
_INERT = {
    "mysql": r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?:--\s|#)[^\n]*|/\*(?!M?!).*?\*/""",
    "mssql": r"""'[^']*'|"[^"]*"|\[(?:[^\]]|\]\])*\]|--[^\r\n]*|/\*.*?\*/""",
}
"""Text, quoted names and comments."""
_WRITING = {
    "mysql": "into",
    "mssql": "into|insert|update|delete|merge|exec|execute|commit|rollback|create|alter|drop"
    "|truncate|grant|revoke|deny|backup|restore|dbcc|kill|shutdown|reconfigure|writetext"
    r"|updatetext|openquery|openrowset|next\s+value\s+for",
}
"""MySQL's read-only mode still writes files. SQL Server has no such mode, and needs no semicolon
between statements."""


class Server(Database):
    def __init__(self, kind: str, sqlalchemy: Any, connection: Any) -> None:
        self.title = {"mysql": "MySQL", "mssql": "SQL Server"}[kind]
        self._kind, self._connection = kind, connection
        self._catalogue = sqlalchemy.inspect(connection)
        if kind == "mysql":
            connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
            # A TIMESTAMP comes in the session's zone, and does not say so.
            connection.exec_driver_sql("SET time_zone = '+00:00'")
            connection.rollback()

    @override
    def tables(self) -> list[TableName]:
        names = [*self._catalogue.get_table_names(), *self._catalogue.get_view_names()]
        return [("", name) for name in names]

    @override
    def rows(self, query: str) -> Batches:
        check_only_reads(query, self._kind)
        options = {"stream_results": True, "no_parameters": True}
        with self._connection.exec_driver_sql(query, execution_options=options) as result:
            types = [kind for _, kind, *_ in result.cursor.description]
            in_utc = [self._kind == "mysql" and kind == _MYSQL_TIMESTAMP for kind in types]
            for names, columns in fetched(list(result.keys()), result):
                pairs = zip(columns, in_utc, strict=True)
                yield names, [values.cast(str) + "Z" if utc else values for values, utc in pairs]

    @override
    def quoted(self, name: str) -> str:
        opening, closing = "``" if self._kind == "mysql" else "[]"
        return f"{opening}{name.replace(closing, closing * 2)}{closing}"

    @override
    def select(
        self, table: TableName, columns: Sequence[str] = (), limit: int | None = None
    ) -> str:
        if self._kind == "mssql" and limit is not None:
            return super().select(table, columns).replace("SELECT", f"SELECT TOP {limit}", 1)
        return super().select(table, columns, limit)

    @override
    def in_order(self, table: TableName) -> str:
        """These servers keep rows in the order of their key, but may answer from another index."""
        key = self._catalogue.get_pk_constraint(table[1], table[0] or None)["constrained_columns"]
        return f"ORDER BY {', '.join(map(self.quoted, key))}" if key else ""


def check_only_reads(query: str, kind: str) -> None:
    code = re.sub(_INERT[kind], " ", query, flags=re.DOTALL)
    writing = re.search(rf";|(?<![a-z_@#$])(?:{_WRITING[kind]})\b", code, re.IGNORECASE)
    if writing or not re.match(r"[\s(]*(?:select|with|table)\b", code, re.IGNORECASE):
        found = f", and has {writing[0].upper()}" if writing else ""
        raise InputError(f"--query must be one SELECT that only reads{found}.")


@contextmanager
def connect(address: Address) -> Iterator[Server]:
    sqlalchemy = driver("sqlalchemy", address.kind)
    usual, timeout = _DRIVERS[address.kind]
    if (name := address.driver or usual) == usual:
        driver(usual, address.kind)
    defaults = {timeout: str(CONNECT_SECONDS)} if name == usual else {}
    try:
        engine = sqlalchemy.create_engine(
            address.url(f"{address.kind}+{name}", **defaults), poolclass=sqlalchemy.NullPool
        )
        # Nothing commits, and closing rolls back.
        connection = engine.connect()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, TypeError, ValueError, OSError) as error:
        raise refusal(address, _reason(error)) from None
    try:
        with connection:
            yield Server(address.kind, sqlalchemy, connection)
    except sqlalchemy.exc.NoSuchTableError as error:
        raise refusal(address, f"it has no table {error}") from None
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise refusal(address, _reason(error)) from None


def _reason(error: BaseException) -> str:
    """Drivers give a number and then the server's words."""
    reason: object = getattr(error, "orig", None) or error
    while (parts := getattr(reason, "args", reason)) and isinstance(parts, tuple):
        reason = parts[-1]
    return reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)
