"""A site with several logs, one of them a table that keeps growing."""

import json
import sqlite3
import subprocess
from contextlib import closing

import polars as pl
import pytest

import fedpm
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.policy import Policy
from fedpm_client.runtime.snapshots import Snapshots
from fedpm_shared.kinds import KINDS
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError
from tests.deployment.processes import FEDPM, HELD_SITE, Deployment, eventually, write_log

ALONE = Policy(min_sites=dict.fromkeys(KINDS, 1), leave_out_share=0, never_name=["refuse"])


def client(*arguments, site, status=0):
    command = [*FEDPM, "client", *map(str, arguments), "--dir", site.path]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == status, run.stderr
    return run.stdout + run.stderr


def add_tickets(database, numbers):
    rows = [
        (f"t{number}", step, f"2024-03-{day:02}")
        for number in numbers
        for day, step in enumerate(["open", "solve", "close"], start=1)
    ]
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS events (ticket, step, timestamp)")
        connection.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with closing(Deployment(root := tmp_path_factory.mktemp("several"), HELD_SITE)) as running:
        running.add_sites({"a": write_log(root / "orders.csv", 0)})
        running.site("a").policy_file.write_text(ALONE.to_toml())
        add_tickets(root / "desk.db", range(30))
        reading = "--table", "events", "--case", "ticket", "--activity", "step"
        client("log", "add", "Tickets", root / "desk.db", *reading, site=running.site("a"))
        yield running


def submit(deployment, settings, **membership):
    return deployment.operator.submit(settings, Membership(**membership), None)


def test_a_job_keeps_its_snapshot_while_the_table_grows_and_the_site_restarts(deployment):
    site = deployment.site("a")
    with deployment.holding("a", "cells") as held:
        job = submit(deployment, MeasureSettings(), log="tickets")
        held()
        add_tickets(deployment.root / "desk.db", range(30, 50))
        deployment.kill("a")
    deployment.start("a")
    result = deployment.result(job).result
    assert (result.log, result.all.cases, result.sites[0].left) == ("tickets", 30, None)
    jobs = [submit(deployment, MeasureSettings(), log=log) for log in ("tickets", "default")]
    tickets, orders = (deployment.result(job).result.all for job in jobs)
    assert (tickets.cases, orders.cases) == (50, 60)
    assert {one.name for one in orders.activities} == {"order", "check", "ship", "end"}
    eventually(lambda: not list((site.path / "snapshots").iterdir()))
    entries = client("audit", "--json", "--log", "tickets", site=site).splitlines()
    assert {json.loads(entry)["job"] for entry in entries} == {job, jobs[0]}


def test_each_log_has_its_own_budget_which_outlives_its_removal(deployment):
    site = deployment.site("a")
    private = TrainSettings(epsilon=3, activities=["open", "close"], rounds=1, epochs=0.1)
    deployment.result(submit(deployment, private, log="tickets"))
    listed = map(json.loads, client("log", "list", "--json", site=site).splitlines())
    assert {log["name"]: log["epsilon"] for log in listed} == {"default": 0, "tickets": 3}
    assert "spent epsilon 3 of 10" in client("check", site=site)
    assert "on the log tickets" in client("preview", "measure", "--log", "tickets", site=site)
    client("log", "remove", "tickets", site=site)
    assert Budget(SiteFolder(site.path).store(), "tickets").spent()[0] == 3
    job = submit(deployment, MeasureSettings(), log="tickets")
    with pytest.raises(fedpm.JobError, match="it has no log of that name"):
        deployment.operator.wait(job)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("log", "add", "again", "{root}/orders.csv"), "a second privacy budget"),
        (("log", "add", "../up", "{root}/orders.csv"), "letters, digits"),
        (("log", "add", "default", "{root}/orders.csv"), "has a log default"),
        (("log", "add", "far", "postgresql://me:hunter2@127.0.0.1:1/x"), "127.0.0.1:1"),
        (("log", "remove", "default"), "keeps its default log"),
        (("log", "remove", "other"), "no log other"),
        (("join", "some.invite", "--log", "a", "--log", "b"), "Give --log once"),
    ],
)
def test_a_mistake_changes_nothing(deployment, arguments, message):
    site = deployment.site("a")
    before = site.settings_file.read_bytes()
    said = client(*(one.format(root=deployment.root) for one in arguments), site=site, status=2)
    assert message in said
    assert "hunter2" not in said
    assert site.settings_file.read_bytes() == before


@pytest.mark.parametrize("options", [{"attributes": ["note"]}, {"timestamp": "none"}])
def test_a_snapshot_is_the_same_log_or_none(tmp_path, options):
    events = pl.read_csv(write_log(tmp_path / "log.csv", 1)).with_columns(note=pl.lit("Zürich"))
    log, store = fedpm.read_log(events, **options), Store()
    snapshots = Snapshots(tmp_path)
    snapshots.of("job", store, lambda: log)
    again = snapshots.of("job", store, read=None)
    assert again.to_polars().equals(log.to_polars())
    assert (again.plan, again.options, again.reading) == (log.plan, log.options, log.reading)
    assert again.log.finished.tolist() == log.log.finished.tolist()
    whole = (file := tmp_path / "job.npz").read_bytes()
    for damaged in (b"", whole[:-99], whole[:300] + bytes([whole[300] ^ 1]) + whole[301:]):
        file.write_bytes(damaged)
        with pytest.raises(RefusalError, match="lost its snapshot"):
            snapshots.of("job", store, lambda: log)
