"""The `server` and `job` commands, from a folder on another machine."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from fedpm.cli.main import fedpm as program
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.schema import FORMATS
from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.deployment.setup import initialize
from fedpm_server.operator.channel import Channel
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import InputError

THREE = {"server.toml", "ca.pem", "operator.token"}


def run(words, folder, *more):
    arguments = [*words.split(), "--dir", str(folder), *map(str, more)]
    done = CliRunner().invoke(program, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def listed(words, folder):
    return [json.loads(line) for line in run(f"{words} --json", folder).splitlines()]


@pytest.fixture
def remote(coordinator, tmp_path):
    out = tmp_path / "remote"
    run("server token add ana --role Administrator", coordinator.folder.path, "--out", out)
    return out


def test_each_command_works_and_leaves_the_folder_as_it_was(coordinator, remote, tmp_path):
    coordinator.site("a")
    for name in "bc":
        run(f"server invite {name}", remote, "--out", tmp_path / f"{name}.invite")
    coordinator.connect().enrol(Invite.read(tmp_path / "b.invite").secret)
    run("server revoke c", remote)
    sites = listed("server sites", remote)
    assert [site["state"] for site in sites] == ["connected", "enrolled", "revoked"]
    assert [bool(site["last_seen"]) for site in sites] == [True, False, False]

    token = run("server token add bo", remote).strip()
    assert coordinator.as_holder_of(token).caller.role == "viewer"
    run("server token revoke bo", remote)
    tokens = {one["name"]: one["revoked"] for one in listed("server token list", remote)}
    assert tokens == {"ana": False, "bo": True, "operator": False}

    job = run("job discover --detach", remote, "--out", tmp_path / "map").strip()
    run("job cancel", remote)
    (status,) = listed("job list", remote)
    assert (status["id"], status["state"], status["submitter"]) == (job, "cancelled", "ana")
    assert status["out"] == str(tmp_path / "map")
    assert listed("job list", coordinator.folder.path)[0]["out"] == ""
    assert "/sign-in?code=" in run("server console", remote)

    for _ in range(2):
        run("server backup", remote, "--out", tmp_path / "backup")
    assert not (tmp_path / "backup").stat().st_mode & 0o077
    run("server restore", tmp_path / "new", tmp_path / "backup")
    run("server readmit a", tmp_path / "new")
    assert ServerFolder(tmp_path / "new").database().run("SELECT id FROM jobs")[0][0] == job
    assert {path.name for path in remote.iterdir()} == THREE


@pytest.mark.parametrize("command", ["server backup", "server token add bo"])
def test_out_overwrites_nothing(coordinator, log, command):
    before = log.read_bytes()
    with pytest.raises(InputError, match="another --out"):
        run(command, coordinator.folder.path, "--out", log)
    assert log.read_bytes() == before and len(coordinator.operations.tokens()) == 1


def test_a_remote_folder_cannot_be_started(remote, cli):
    for command in ("start", "repair"):
        assert "on that machine" in cli("server", command, "--dir", remote, status=2).stderr
    assert {path.name for path in remote.iterdir()} == THREE


def test_the_database_that_the_last_release_left_in_a_remote_folder_is_ignored(tmp_path):
    here, there = ServerFolder(tmp_path / "here"), ServerFolder(tmp_path / "there")
    initialize(here, ServerSettings(host="localhost", operator_listen="0.0.0.0"))
    there.path.mkdir()
    for name in THREE:
        shutil.copy(here.path / name, there.path)
    with closing(sqlite3.connect(there.database_file)) as database:
        database.executescript(f"{FORMATS[0]} PRAGMA user_version = 1;")
    addresses = [Channel(folder, 0).address for folder in (here, there)]
    assert addresses == ["127.0.0.1:9444", "localhost:9444"]
