"""What has been shut out, kept where an older coordinator.db cannot undo it.

Each revoked invite or token leaves a mark, in a file of its own and at every site. A mark is a hash
of the secret's hash. So it tells a site nothing, and a site can forge none but its own.
"""

import hashlib
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from fedpm_shared.database import Database
from fedpm_shared.deployment.routes import MARK_BYTES
from fedpm_shared.files import write_file
from fedpm_shared.store import Store

_ORIGIN = "origin"


class MarksFile(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    format: Literal[1] = 1
    origin: bytes
    """Names the unbroken line of databases whose every revocation is here."""
    marks: list[bytes]

    @classmethod
    def read(cls, path: Path) -> MarksFile | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError, ValueError:
            return None


def hashed(secret: str) -> bytes:
    """Secrets are random, so a fast hash will do."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def origin_of(database: Database) -> bytes:
    return Store(database).get(_ORIGIN) or start_new_origin(database)


def start_new_origin(database: Database) -> bytes:
    Store(database).put(_ORIGIN, origin := secrets.token_bytes(16))
    return origin


class Revocations:
    def __init__(self, database: Database, path: Path) -> None:
        self._database, self._path = database, path
        self._marks: dict[bytes, None] = {}
        self._read_at: tuple[int, int, int] | None = None

    def marks(self) -> dict[bytes, None]:
        """Oldest first. Another process may add to the file, and none that was seen is lost."""
        try:
            stat = self._path.stat()
        except OSError:
            return self._marks
        if (stamp := (stat.st_ino, stat.st_size, stat.st_mtime_ns)) != self._read_at:
            if stored := MarksFile.read(self._path):
                self._marks = self._marks | dict.fromkeys(stored.marks)
            self._read_at = stamp
        return self._marks

    def covers(self, secret_hash: bytes, *, is_unused_invite: bool = False) -> bool:
        marks = self.marks()
        was_used = is_unused_invite and _mark(b"used", secret_hash) in marks
        return was_used or _mark(b"revoked", secret_hash) in marks

    def add(self, secret_hashes: Iterable[bytes]) -> None:
        self.keep(_mark(b"revoked", one) for one in secret_hashes)

    def add_used_invite(self, secret_hash: bytes) -> None:
        """In an older database it would be open again."""
        self.keep([_mark(b"used", secret_hash)])

    def reconcile(self, heard: Iterable[bytes] = ()) -> list[str]:
        """Bring the database and the file up to each other, and to the marks `heard` of elsewhere.
        Gives the names that the database would have let in again."""
        known, marks, forgotten = {*self.marks(), *heard}, [], []
        run = self._database.run
        with self._database.transaction():
            for kind in ("site", "token"):
                for row in run(f"SELECT id, name, secret_hash, revoked FROM {kind}s"):
                    mark = _mark(b"revoked", row["secret_hash"])
                    if mark in known and not row["revoked"]:
                        run(f"UPDATE {kind}s SET revoked = 1 WHERE id = ?", row["id"])
                        forgotten.append(f"the {kind} {row['name']}")
                    if mark in known or row["revoked"]:
                        marks.append(mark)
            for secret_hash, identity in run("SELECT secret_hash, identity FROM sites"):
                if (mark := _mark(b"used", secret_hash)) in known or identity:
                    marks.append(mark)
            self.keep(marks)
        return forgotten

    def keep(self, marks: Iterable[bytes]) -> None:
        # The transaction keeps other processes from writing the file meanwhile.
        with self._database.transaction():
            every = self.marks() | dict.fromkeys(marks)
            content = MarksFile(origin=origin_of(self._database), marks=list(every))
            if content != MarksFile.read(self._path):
                write_file(self._path, content.model_dump_json(indent=1).encode(), private=True)
            self._marks = every


def _mark(how: bytes, secret_hash: bytes) -> bytes:
    return hashlib.sha256(how + secret_hash).digest()[:MARK_BYTES]
