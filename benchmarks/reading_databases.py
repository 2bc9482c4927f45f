"""Reading a table of PostgreSQL, beside pandas and pm4py."""

from benchmarks.harness import Table
from benchmarks.reading import HEADERS, REPEATS, compare
from benchmarks.scale import generate
from fedpm_client.logs.databases.address import Address
from tests.logs.database_servers import postgresql, postgresql_programs

EVENTS = 1_000_000
QUERY = "SELECT case_id, activity, event_time FROM events"
READERS = {
    "fedpm": (
        "from fedpm import read_log; import adbc_driver_postgresql",
        f"read_log(path, query={QUERY!r}).events",
    ),
    "pandas and pm4py": (
        "import pandas, pm4py, psycopg, sqlalchemy",
        f"len(pm4py.format_dataframe(pandas.read_sql({QUERY!r}, sqlalchemy.create_engine(path)), "
        "'case_id', 'activity', 'event_time'))",
    ),
}


def run() -> list[Table]:
    if not postgresql_programs():
        raise SystemExit("Install PostgreSQL for this benchmark.")
    with postgresql() as (connection, url):
        connection.execute(
            "CREATE TABLE events (case_id text, activity text, event_time timestamp)"
        )
        with connection.cursor().copy("COPY events FROM STDIN (FORMAT csv)") as copy:
            copy.write(generate(EVENTS).write_csv(include_header=False))
        connection.execute("VACUUM ANALYZE events")
        (version,) = connection.execute("SHOW server_version").fetchone()
        rows = compare("A million events", Address.parse(url).url("postgresql+psycopg"), READERS)
    method = f"""
The generated events of "Ten times the events", in PostgreSQL {version.split()[0]} on loopback. Both
readers run `{QUERY}`. The peer is `pandas.read_sql` through
SQLAlchemy and psycopg, and then `pm4py.format_dataframe`. The clock starts after the imports of a
fresh process, and figures are the least of {REPEATS} runs in turn. CPU seconds leave out the
server's."""
    return [Table("Reading from PostgreSQL", method, HEADERS, rows)]
