"""SQLite and DuckDB files, and real PostgreSQL and MariaDB servers."""

import json
import sqlite3
import sys
import traceback
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote
from uuid import UUID

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedpm
from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.databases.servers import check_only_reads
from fedpm_client.logs.sources import source_files, source_name
from fedpm_shared.errors import InputError
from tests.deployment.processes import free_ports
from tests.logs import database_servers
from tests.logs.database_servers import PASSWORD
from tests.logs.samples import START, events_of, frame_of_traces, read

FRAME = frame_of_traces(["abc", "acb", "aüd"] * 20).with_columns(priority=pl.lit(2))


@dataclass
class Store:
    kind: str
    source: object
    connect: object

    def run(self, *statements):
        with self.connect() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if statement.startswith("SELECT") else None

    def fill(self, table, frame):
        def literal(value):
            return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

        time = "DATETIME(6)" if self.kind == "mariadb" else "TIMESTAMP"
        rows = ", ".join(f"({', '.join(map(literal, row))})" for row in frame.rows())
        columns = f"case_id TEXT, activity TEXT, event_time {time}, priority DECIMAL(5, 2)"
        self.run(f"CREATE TABLE {table} ({columns})", f"INSERT INTO {table} VALUES {rows}")


@contextmanager
def opened(kind, folder):
    if kind == "sqlite":
        path = folder / "a log?.db"
        yield Store(kind, path, lambda: closing(sqlite3.connect(path, autocommit=True).cursor()))
    elif kind == "duckdb":
        yield Store(kind, folder / "log.duckdb", lambda: duckdb.connect(folder / "log.duckdb"))
    else:
        finds = {
            "postgresql": database_servers.postgresql_programs,
            "mariadb": database_servers.mariadb_program,
        }
        if not finds[kind]():
            pytest.skip(f"install {kind} to test against it")
        with getattr(database_servers, kind)() as (connection, url):
            yield Store(kind, url, connection.cursor)


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql", "mariadb"])
def store(request, tmp_path_factory):
    with opened(request.param, tmp_path_factory.mktemp("database")) as store:
        store.fill("events", FRAME)
        store.run("CREATE VIEW late AS SELECT * FROM events WHERE activity <> 'a'")
        yield store


def only(*kinds):
    return pytest.mark.parametrize("store", kinds, indirect=True)


def test_a_table_a_view_and_a_query_read_as_the_frame(store):
    expected = read(FRAME, ["priority"]).to_polars()
    for how in ({"table": "EVENTS"}, {"query": "SELECT * FROM events; -- all of them\n"}):
        assert read(store.source, ["priority"], **how).to_polars().equals(expected)
    assert read(store.source, table="late").events == 120
    query = "WITH e AS (SELECT * FROM events) SELECT 1 x, 2 x, e.* FROM e WHERE activity LIKE 'b%'"
    assert read(store.source, query=query).events == 40


def test_a_real_log_gives_one_result_from_a_file_a_folder_and_a_database(store, data, tmp_path):
    file = data / "logs/sepsis.xes.gz"
    frame = read(file).to_polars().drop("lifecycle")
    frame = frame.with_columns(pl.col("timestamp").dt.replace_time_zone(None), priority=None)
    store.fill("sepsis", frame)
    for (month,), rows in frame.group_by(pl.col("timestamp").dt.strftime("%B %Y")):
        rows.write_csv(tmp_path / f"{month}.csv")
    logs = read(file), read(tmp_path), read(store.source, table="sepsis")
    first, *others = (
        fedpm.inspect(log).to_dict() | dict.fromkeys(["source", "reading"]) for log in logs
    )
    assert others == [first, first]
    first, *others = (log.to_polars().sort("case", maintain_order=True)[:, :3] for log in logs)
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM events",
        "DROP TABLE events",
        "DELETE FROM events RETURNING *",
        "WITH gone AS (DELETE FROM events RETURNING *) SELECT * FROM gone",
        "SELECT * FROM events; COMMIT; DELETE FROM events",
        "SELECT * FROM events) q; COMMIT; DELETE FROM events; SELECT * FROM (SELECT 1",
        "VACUUM INTO '{}'",
        "COPY events TO '{}'",
        "SELECT * FROM events INTO OUTFILE '{}'",
    ],
)
def test_reading_never_writes(store, query, tmp_path):
    with pytest.raises(InputError):
        read(store.source, query=query.format(tmp_path / "copy"))
    assert list(store.run("SELECT count(*) FROM events")) == [(len(FRAME),)]
    assert not list(tmp_path.iterdir())


@only("postgresql", "mariadb")
def test_a_function_that_writes_is_stopped_by_the_server(store):
    store.run("CREATE TABLE calls (n INT)")
    body = "BEGIN INSERT INTO calls VALUES (1); RETURN 1; END"
    body = f"AS '{body}' LANGUAGE plpgsql" if store.kind == "postgresql" else body
    store.run(f"CREATE FUNCTION counted() RETURNS INT {body}")
    with pytest.raises(InputError, match=r"(?i)read.only"):
        read(store.source, query="SELECT *, counted() AS n FROM events")


def test_faults_are_named(store):
    for how, message in [
        ({}, r"--table or --query. It has .*'events'"),
        ({"table": "event"}, "no table 'event'"),
        ({"table": "events; DROP TABLE events"}, "no table"),
        ({"table": "nowhere.events"}, "nowhere"),
        ({"query": "SELECT nothing_here FROM events"}, "nothing_here"),
        ({"query": "SELECT * FROM events WHERE 1 = 0"}, "has no events"),
        ({"query": "SELECT case_id FROM events"}, "no usual name for the activity"),
        ({"query": "SELECT 1", "table": "events"}, "not both"),
    ]:
        with pytest.raises(InputError, match=message):
            read(store.source, **how)


@only("postgresql", "duckdb")
def test_types_of_the_database_are_spelled_as_it_spells_them(store):
    case = UUID(int=7)
    store.run(
        "CREATE TYPE step AS ENUM ('open', 'close')",
        'CREATE SCHEMA "Sales"',
        'CREATE TABLE "Sales".typed ("Case ID" UUID, activity step, time TIMESTAMPTZ, i INTERVAL)',
        f"""INSERT INTO "Sales".typed VALUES ('{case}', 'open', '2024-03-13 10:00:00+01', '1 day'),
        ('{case}', 'close', 'infinity', '1 day')""",
    )
    expected = [(str(case), "open", START), (str(case), "close", None)]
    assert events_of(store.source, table="sales.typed") == expected


@only("mariadb")
def test_a_timestamp_of_mysql_is_in_utc_and_its_zero_is_no_time(store):
    store.run(
        "CREATE TABLE zoned (case_id BINARY(2), activity TEXT, time TIMESTAMP NULL)",
        "SET time_zone = '+01:00'",
        "INSERT INTO zoned VALUES (0xff01, 'a', '2024-03-13 10:00'), (0xff01, 'b', 0)",
    )
    found = events_of(store.source, table="zoned", timezone="Asia/Tokyo")
    assert found == [("ff01", "a", START), ("ff01", "b", None)]


@only("sqlite", "postgresql", "mariadb")
def test_neither_an_index_nor_an_update_reorders_ties(store):
    store.run(
        "CREATE TABLE tied (id INTEGER PRIMARY KEY, case_id CHAR(1), activity CHAR(1), time DATE, "
        "note TEXT)",
        "CREATE INDEX covering ON tied (case_id, activity, time)",
        "INSERT INTO tied VALUES (1, 'k', 'z', '2024-03-13', ''), (2, 'k', 'a', '2024-03-13', '')",
        "UPDATE tied SET note = 'x' WHERE id = 1",
    )
    day = datetime(2024, 3, 13)
    assert events_of(store.source, table="tied") == [("k", "z", day), ("k", "a", day)]


@only("postgresql")
def test_a_failure_late_in_a_result_is_no_shorter_log(store):
    query = "SELECT n AS case_id, 1 / (400000 - n) AS activity FROM generate_series(1, 400000) n"
    with pytest.raises(InputError, match="division by zero"):
        read(store.source, query=query)


@only("postgresql", "duckdb")
def test_a_fault_early_in_a_huge_result_ends_the_query(store):
    rows = "generate_series(1, 100000) a, generate_series(1, 100000) b"
    with pytest.raises(InputError, match="row 1: 'soon'"):
        read(store.source, query=f"SELECT 1 AS case_id, 2 AS activity, 'soon' AS time FROM {rows}")


@only("postgresql")
def test_no_output_of_any_command_holds_the_password(store, cli, tmp_path):
    FRAME.write_csv(tmp_path / "other.csv")
    log, out = [store.source, "--table", "events"], tmp_path / "out"
    quick = ["--generations", "1", "--population", "4"]
    runs = [
        cli("inspect", *log, "--json"),
        cli("simulate", "discover", tmp_path / "other.csv", *log, "--out", out / "map", *quick),
        cli("score", out / "map", *log, "--out", out / "cases.csv"),
    ]
    assert json.loads(runs[0].stdout)["source"] == store.source.replace(f"analyst:{PASSWORD}@", "")
    assert fedpm.load(out / "map").result.participants == ["other", "postgres"]
    written = [path.read_text("latin1") for path in out.rglob("*") if path.is_file()]
    for text in (*written, *(run.stdout + run.stderr for run in runs)):
        assert "s3cr" not in text


@only("postgresql", "mariadb")
def test_a_password_may_be_escaped_and_a_wrong_one_is_not_shown(store):
    log = read(store.source.replace(PASSWORD, quote(PASSWORD, "")), table="events")
    assert "s3cr" not in f"{log!r} {log.plan!r} {log.options!r} {log.reading}"
    with pytest.raises(InputError, match=r"authentication failed|Access denied") as caught:
        read(store.source.replace(PASSWORD, PASSWORD + "!"), table="events")
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url",
    [
        *(f"{kind}://me:hunter2@127.0.0.1:PORT/db" for kind in ("postgres", "mysql", "mssql")),
        *(
            f"{kind}://me:hunter2@127.0.0.1:PORT/db?odd=1"
            for kind in ("postgres", "mysql", "mssql")
        ),
        "mysql+absent://me:hunter2@127.0.0.1:PORT/db",
        "postgresql://me:hunter2%zz@127.0.0.1:PORT/db",
        "postgresql://127.0.0.1:PORT/db?password=hunter2",
        "postgresql://127.0.0.1:PORT/db?password=x@hunter2",
        "postgresql://127.0.0.1:PORT/db&password=hunter2",
        "postgresql://me:hunter2/db",
        "postgresql:/me:hunter2@127.0.0.1:PORT/db",
        "jdbc:sqlserver://127.0.0.1:PORT;user=me;password=hunter2",
        "oracle://me:hunter2@127.0.0.1:PORT/db",
        "host=127.0.0.1 port=PORT password=hunter2",
    ],
)
def test_a_url_that_fails_is_not_quoted(url):
    url = url.replace("PORT", str(*free_ports(1)))
    with pytest.raises(InputError) as caught:
        read(url, table="events")
    assert "hunter2" not in source_name(url) + "".join(traceback.format_exception(caught.value))


@given(st.text("a1@:/?#%& é", min_size=1))
def test_any_password_comes_through_a_url(password):
    address = Address.parse(f"mysql://me:{quote(password, '')}@db.example:3306/shop?ssl=1")
    assert (address.password, str(address)) == (password, "mysql://db.example:3306/shop")
    assert Address.parse(address.url("mysql")) == address


def test_sql_server_gets_only_queries_that_read():
    check_only_reads(
        "WITH e AS (SELECT [delete], 'x; drop' u, last_update FROM t) SELECT * FROM e", "mssql"
    )
    for query in (
        "SELECT 1 COMMIT DELETE t",
        "SELECT * INTO u FROM t",
        "SELECT 1DELETE t",
        "sp_who",
    ):
        with pytest.raises(InputError, match="only reads"):
            check_only_reads(query, "mssql")


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    with pytest.raises(InputError, match=r"\[postgresql\]"):
        read("postgresql://127.0.0.1:1/db")


def test_a_file_by_url_with_one_table_and_rows_in_its_journal(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "log.db", autocommit=True)) as writer:
        writer.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (case_id, activity, time);"
            "INSERT INTO t VALUES (7, 'a', 1710320400), ('7', 1.0, '2024-03-13 09:00');"
        )
        assert events_of(f"sqlite:///{path}") == [("7", "a", START), ("7", "1", START)]
        assert source_files(f"sqlite:///{path}") == [path, tmp_path / "log.db-wal"]
    assert source_files("postgresql://127.0.0.1/db") == []
    with pytest.raises(InputError, match="is no database"):
        read(FRAME, query="SELECT 1")
