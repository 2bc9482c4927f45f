"""Every job that a coordinator was given, with its result."""

import secrets
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from fedpm_server.deployment.access.registry import SiteEntry
from fedpm_shared.database import Database
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.wire.link_pb2 import Ending
lazy from fedpm_shared.results.outcome import Outcome, outcome_from_files

State = Literal["queued", "running", "finished", "failed", "cancelled"]

STATES: tuple[State, ...] = get_args(State)
OPEN: tuple[State, ...] = ("queued", "running")
ENDED: tuple[State, ...] = ("finished", "failed", "cancelled")
# A failed job can be resumed, so the coordinator and the sites keep what they have of it.
UNFINISHED: tuple[State, ...] = (*OPEN, "failed")
_FINAL = ("finished", "cancelled")
_UNMISTAKABLE = "23456789abcdefghjkmnpqrstuvwxyz"


class NoSuchJobError(InputError):
    """There was no such job, or it is no longer kept."""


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
    submitter: str
    changed: float
    """When it came into its state. 0 in the jobs of 0.1.0."""
    started_by: str
    """The release of fedpm. Empty until the job starts."""

    @property
    def kind(self) -> str:
        return self.id.rpartition("-")[0]

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_final(self) -> bool:
        return self.state in _FINAL


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        settings: JobSettings,
        membership: Membership,
        sites: Iterable[SiteEntry],
        out: str,
        submitter: str,
    ) -> str:
        # Sites keep what they released by job id, so ids must not return with a new coordinator.
        job = f"{settings.kind}-" + "".join(secrets.choice(_UNMISTAKABLE) for _ in range(6))
        values = (job, settings.model_dump_json(), membership.model_dump_json(), out, time.time())
        with self._database.transaction():
            self._database.run(
                "INSERT INTO jobs (id, settings, membership, out, submitted, submitter, state) "
                "VALUES (?, ?, ?, ?, ?, ?, 'queued')",
                *values,
                submitter,
            )
            for site in sites:
                self._database.run("INSERT INTO asked (site, job) VALUES (?, ?)", site.id, job)
        return job

    def jobs(
        self, states: Collection[State] = STATES, latest: int = -1, skip: int = 0
    ) -> list[JobEntry]:
        """Oldest first: all, or the `latest` that come before the last `skip`."""
        query = f"SELECT * FROM jobs WHERE {_among(states)} ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return [_entry(row) for row in reversed(self._database.run(query, latest, skip))]

    def open_ids(self) -> set[str]:
        return {job for (job,) in self._database.run(f"SELECT id FROM jobs WHERE {_among(OPEN)}")}

    def counts(self) -> dict[State, int]:
        rows = self._database.run("SELECT state, count(*) FROM jobs GROUP BY state")
        return dict.fromkeys(STATES, 0) | {row[0]: row[1] for row in rows}

    def get(self, job: str) -> JobEntry:
        if not (rows := self._database.run("SELECT * FROM jobs WHERE id = ?", job)):
            raise NoSuchJobError(f"There is no job {job!r}. `fedpm job list` shows them.")
        return _entry(rows[0])

    def ask_current_holders(self, job: str) -> None:
        """A name may have been revoked and invited again while the job was queued."""
        self._database.run(
            "UPDATE asked SET site = (SELECT max(new.id) FROM sites old JOIN sites new "
            "USING (name) WHERE old.id = asked.site) WHERE job = ?",
            job,
        )

    def move(self, job: str, state: State, error: str = "") -> None:
        update = "UPDATE jobs SET state = ?, error = ?, changed = ? WHERE id = ?"
        self._database.run(update, state, error, time.time(), job)

    def start(self, job: str, release: str) -> None:
        with self._database.transaction():
            self._database.run("UPDATE jobs SET started_by = ? WHERE id = ?", release, job)
            self.move(job, "running")

    def abandon(self, entry: JobEntry, reason: str) -> None:
        """Cancel a job that no resuming could finish."""
        earlier = f" Before that it had failed: {entry.error}" if entry.error else ""
        self.move(entry.id, "cancelled", f"{reason} It cannot go on, so submit it again.{earlier}")

    def keep_latest(self, count: int) -> list[str]:
        """Remove all but the jobs that ended last, with their results. Gives those removed."""
        rows = self._database.run(
            f"SELECT id FROM jobs WHERE {_among(ENDED)} "
            "ORDER BY changed DESC, rowid DESC LIMIT -1 OFFSET ?",
            count,
        )
        with self._database.transaction():
            for (job,) in rows:
                for table, column in (("files", "job"), ("asked", "job"), ("jobs", "id")):
                    self._database.run(f"DELETE FROM {table} WHERE {column} = ?", job)
        return [job for (job,) in rows]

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
            f"WHERE site = ? AND NOT told AND {_among(_FINAL)} ORDER BY jobs.rowid",
            site.id,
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


def _among(states: Iterable[str]) -> str:
    return f"state IN ({', '.join(map(repr, states))})"


def _entry(row: sqlite3.Row) -> JobEntry:
    return JobEntry(**{**row, "membership": Membership.model_validate_json(row["membership"])})
