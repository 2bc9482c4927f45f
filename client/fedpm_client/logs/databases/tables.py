"""Reading the events of a database's table, or of a query."""

import re
from contextlib import AbstractContextManager, closing
from itertools import chain
from pathlib import Path

from fedpm_client.logs.databases import duckdb, postgresql, servers, sqlite
from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.databases.database import Batches, Database, TableName
from fedpm_client.logs.formats.files import SQLITE, LogFile, read_ahead
from fedpm_client.logs.formats.table import SAMPLE_ROWS, Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import folded, listed, quoted
from fedpm_client.logs.ocel import sqlite as ocel
from fedpm_client.logs.ocel.flattening import flatten
from fedpm_shared.errors import InputError


def read_database(source: LogFile | Address, builder: LogBuilder) -> None:
    options = builder.options
    with _connect(source) as database:
        builder.notes.settings["format"] = database.title
        if options.query:
            query = re.sub(r";[;\s]*(?:--[^\n']*\s*)*\Z", "", options.query)
            with closing(database.rows(query)) as batches:
                _add(batches, None, builder)
        elif not options.table and ocel.is_ocel(database):
            flatten(ocel.read_ocel(database), database.title, builder)
        else:
            _read_table(database, _choose(database.tables(), builder), builder)


def _connect(source: LogFile | Address) -> AbstractContextManager[Database]:
    if isinstance(source, Address):
        return (
            postgresql.connect(source) if source.kind == "postgresql" else servers.connect(source)
        )
    if not isinstance(source.content, Path) or source.packing:
        raise InputError(f"{source.name} is a database, and must be a plain file. Save it as one.")
    if source.head.startswith(SQLITE):
        return sqlite.connect(source.content)
    return duckdb.connect(source.content)


def _choose(tables: list[TableName], builder: LogBuilder) -> TableName:
    names = {".".join(filter(None, table)): table for table in tables}
    has = f"It has {listed(names) or 'none'}."
    if not (wanted := builder.options.table):
        if len(tables) != 1:
            raise InputError(f"Name the events of {builder.source} with --table or --query. {has}")
        return tables[0]
    wanted = re.sub(r'["`\[\]]', "", wanted) if wanted not in names else wanted
    alike = [table for name, table in names.items() if folded(name) == folded(wanted)]
    if wanted in names or len(alike) == 1:
        return names.get(wanted) or alike[0]
    schema, _, name = wanted.rpartition(".")
    if not schema:
        raise InputError(f"{builder.source} has no table {quoted(wanted)}. {has}")
    return schema, name


def _read_table(database: Database, name: TableName, builder: LogBuilder) -> None:
    """Only the columns that are needed leave the database."""
    builder.notes.settings["table"] = ".".join(filter(None, name))
    (header, first), *_ = database.rows(database.select(name, limit=SAMPLE_ROWS))
    table = Table(header, builder, lambda: first)
    with closing(
        database.rows(database.select(name, [header[n] for n in table.needed]))
    ) as batches:
        _add(batches, table, builder)


def _add(batches: Batches, table: Table | None, builder: LogBuilder) -> None:
    """With no `table`, the batches have all columns, and the first shows which are needed."""
    with closing(read_ahead(batches)) as ahead:
        header, first = next(ahead)
        places = range(len(header)) if table else None
        table = table or Table(header, builder, lambda: first)
        row = 1
        for _, columns in chain([(header, first)], ahead):
            table.add_all([columns[place] for place in places or table.needed], row)
            row += len(columns[0])
