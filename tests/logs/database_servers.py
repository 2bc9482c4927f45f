"""Real database servers on loopback, in folders of their own. The benchmarks use them too."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pymysql

from tests.deployment.processes import eventually, free_ports

PASSWORD = "s3cr@t/w:rd#1"


def postgresql_programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


def mariadb_program():
    return shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def postgresql():
    """Gives a connection that may write, and the URL as a user would type it."""
    programs, (port,) = postgresql_programs(), free_ports(1)
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        setup = ["-U", "analyst", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N"]
        _run(folder, programs / "initdb", "-D", "data", *setup)
        place = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        login = {"host": "127.0.0.1", "port": port, "user": "analyst", "password": PASSWORD}
        with (
            _serving(folder, programs / "postgres", "-D", "data", *place),
            _connected(psycopg, dbname="postgres", **login) as connection,
        ):
            yield connection, f"postgresql://analyst:{PASSWORD}@127.0.0.1:{port}/postgres"


@contextmanager
def mariadb():
    (port,) = free_ports(1)
    with _folder() as folder:
        own = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        _run(folder, "mariadb-install-db", *own, "--skip-test-db")
        (folder / "setup.sql").write_text(
            f"CREATE DATABASE shop;\nGRANT ALL ON *.* TO analyst@'%' IDENTIFIED BY '{PASSWORD}';\n"
        )
        place = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        login = {"host": "127.0.0.1", "port": port, "user": "analyst", "password": PASSWORD}
        with (
            _serving(folder, mariadb_program(), *own, *place, f"--init-file={folder}/setup.sql"),
            _connected(pymysql, database="shop", charset="utf8mb4", **login) as connection,
        ):
            yield connection, f"mysql://analyst:{PASSWORD}@127.0.0.1:{port}/shop"


def _account():
    """Neither server runs as root."""
    return "nobody" if os.geteuid() == 0 else None


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory() as folder:
        if _account():
            shutil.chown(folder, _account())
        yield Path(folder)


def _run(folder, *command):
    subprocess.run(command, cwd=folder, user=_account(), check=True, capture_output=True)


@contextmanager
def _serving(folder, *command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, user=_account(), **quiet) as server:
        try:
            yield
        finally:
            server.terminate()


def _connected(driver, **login):
    made = []

    def is_up():
        try:
            made.append(driver.connect(autocommit=True, **login))
        except driver.OperationalError:
            return False
        return True

    eventually(is_up)
    return made[0]
