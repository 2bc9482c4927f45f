"""Every job that a coordinator was given, with its result."""

import secrets
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from fedpm_server.deployment.registry import SiteEntry
from fedpm_shared.database import Database
from fedpm_shared.errors import InputError
from fedpm_shared.results.outcome import Outcome, outcome_from_files
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.wire.link_pb2 import Ending

State = Literal["queued", "running", "finished", "failed", "cancelled"]

_OPEN = ("queued", "running")
# A failed job can be resumed, so the coordinator and the sites keep what they have of it.
_FINAL = ("finished", "cancelled")
_UNMISTAKABLE = "23456789abcdefghjkmnpqrstuvwxyz"


@dataclass(frozen=True)
class JobEntry:
    id: str
    settings: str
    """As JSON, so that the history stays readable whatever becomes of the settings."""
    membership: Membership
    out: str
    submitted: float
    state: State
    error: str

    @property
    def is_open(self) -> bool:
        return self.state in _OPEN

    @property
    def is_final(self) -> bool:
        return self.state in _FINAL


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, settings: JobSettings, membership: Membership, sites: Iterable[SiteEntry], out: str
    ) -> str:
        # Sites keep what they released by job id, so ids must not return with a new coordinator.
        job = f"{settings.kind}-" + "".join(secrets.choice(_UNMISTAKABLE) for _ in range(6))
        values = (job, settings.model_dump_json(), membership.model_dump_json(), out, time.time())
        with self._database.transaction():
            self._database.run("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, 'queued', '')", *values)
            for site in sites:
                self._database.run("INSERT INTO asked (site, job) VALUES (?, ?)", site.id, job)
        return job

    def jobs(self) -> list[JobEntry]:
        return list(map(_entry, self._database.run("SELECT * FROM jobs ORDER BY rowid")))

    def get(self, job: str) -> JobEntry:
        if not (rows := self._database.run("SELECT * FROM jobs WHERE id = ?", job)):
            raise InputError(f"There is no job {job!r}. `fedpm job list` shows them.")
        return _entry(rows[0])

    def next_to_run(self) -> JobEntry | None:
        """The job that a restart interrupted, or else the oldest that waits."""
        order = "ORDER BY state = 'queued', rowid LIMIT 1"
        rows = self._database.run(f"SELECT * FROM jobs WHERE state IN (?, ?) {order}", *_OPEN)
        return _entry(rows[0]) if rows else None

    def ask_current_holders(self, job: str) -> None:
        """A name may have been revoked and invited again while the job was queued."""
        self._database.run(
            "UPDATE asked SET site = (SELECT max(new.id) FROM sites old JOIN sites new "
            "USING (name) WHERE old.id = asked.site) WHERE job = ?",
            job,
        )

    def move(self, job: str, state: State, error: str = "") -> None:
        self._database.run("UPDATE jobs SET state = ?, error = ? WHERE id = ?", state, error, job)

    def keep_result(self, job: str, files: Mapping[str, bytes]) -> None:
        with self._database.transaction():
            for name, data in files.items():
                self._database.run("INSERT INTO files VALUES (?, ?, ?)", job, name, data)
            self.move(job, "finished")

    def files(self, job: str) -> dict[str, bytes]:
        rows = self._database.run("SELECT name, data FROM files WHERE job = ? ORDER BY rowid", job)
        return {row["name"]: row["data"] for row in rows}

    def next_ending(self, site: SiteEntry, postponed: Collection[str]) -> Ending:
        """The oldest job whose end the site has not heard of, with its copy of the result."""
        rows = self._database.run(
            "SELECT job FROM asked JOIN jobs ON jobs.id = job "
            "WHERE site = ? AND NOT told AND state IN (?, ?) ORDER BY jobs.rowid",
            site.id,
            *_FINAL,
        )
        job = next((row["job"] for row in rows if row["job"] not in postponed), "")
        if files := self.files(job):
            outcome = outcome_from_files(files)
            if site.name in outcome.result.participants:
                copy = Outcome(outcome.result.for_site(site.name), outcome.models)
                return Ending(job=job, files=copy.files())
        return Ending(job=job)

    def mark_told(self, site: SiteEntry, job: str) -> None:
        self._database.run("UPDATE asked SET told = 1 WHERE site = ? AND job = ?", site.id, job)


def _entry(row: sqlite3.Row) -> JobEntry:
    return JobEntry(**{**row, "membership": Membership.model_validate_json(row["membership"])})
