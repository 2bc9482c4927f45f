"""The sites that a coordinator has invited, enrolled and revoked."""

import re
import secrets
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fedpm_server.deployment.access.revocations import Revocations, hashed
from fedpm_shared.database import Database
from fedpm_shared.deployment.invite import SITE_NAME
from fedpm_shared.errors import InputError

_ASK_AGAIN = "Ask the coordinator's operator for a new invite."

Standing = Literal["invited", "invite expired", "enrolled", "on hold", "revoked"]


@dataclass(frozen=True)
class SiteEntry:
    id: int
    name: str
    state: Standing
    identity: bytes
    """Its public key as DER. Empty until it enrols."""
    last_seen: float
    version: str
    entries: int
    """The longest that its audit log has been."""
    receipt: bytes
    """What it had spent by then, sealed for itself."""


class Registry:
    def __init__(self, database: Database, revocations: Revocations) -> None:
        self._database, self._revocations = database, revocations

    def sites(self) -> dict[str, SiteEntry]:
        """The latest entry of each name."""
        rows = self._database.run("SELECT * FROM sites ORDER BY name, id")
        return {row["name"]: self._entry(row) for row in rows}

    def holder(self, identity: bytes) -> SiteEntry | None:
        rows = self._database.run("SELECT * FROM sites WHERE identity = ?", identity)
        return self._entry(rows[0]) if rows else None

    def invite(self, name: str, expires: datetime) -> str:
        """The invite's secret. Only its hash is kept."""
        if not re.fullmatch(SITE_NAME, name):
            raise InputError(
                f"{name!r} cannot name a site. Use up to 64 letters, digits, dots, hyphens and "
                "underscores."
            )
        secret = secrets.token_hex(32)
        with self._database.transaction():
            known = self.sites().get(name)
            if known is not None and known.state in ("enrolled", "on hold"):
                raise InputError(
                    f"{name} is already enrolled. To replace its key, first run "
                    f"`fedpm server revoke {name}`."
                )
            if known is not None:
                self.revoke(name)
            self._database.run(
                "INSERT OR REPLACE INTO sites (id, name, secret_hash, expires) VALUES (?, ?, ?, ?)",
                known.id if known is not None and known.state != "revoked" else None,
                name,
                hashed(secret),
                expires.timestamp(),
            )
        return secret

    def enrol(self, secret: str, identity: bytes) -> str:
        """Spend an invite on this key, and give the site's name. A site whose answer was lost
        may ask again with the same key."""
        with self._database.transaction():
            rows = self._database.run("SELECT * FROM sites WHERE secret_hash = ?", hashed(secret))
            site = self._entry(rows[0]) if rows else None
            if site is None or site.state == "revoked":
                raise InputError(f"The invite was replaced or withdrawn. {_ASK_AGAIN}")
            if site.state == "invite expired":
                raise InputError(f"The invite has expired. {_ASK_AGAIN}")
            if site.identity not in (b"", identity):
                raise InputError(f"The invite has already been used. {_ASK_AGAIN}")
            if not site.identity and self.holder(identity) is not None:
                raise InputError("This key has been enrolled before. Join in a new folder.")
            self._database.run("UPDATE sites SET identity = ? WHERE id = ?", identity, site.id)
        self._revocations.add_used_invite(hashed(secret))
        return site.name

    def revoke(self, name: str) -> None:
        """Shut out the site's key for good, or withdraw its invite."""
        with self._database.transaction():
            update = "UPDATE sites SET revoked = 1 WHERE name = ? RETURNING secret_hash"
            if not (rows := self._database.run(update, name)):
                raise InputError(f"No site is named {name!r}. `fedpm server sites` lists them.")
            self._revocations.add(row["secret_hash"] for row in rows)

    def hold_all(self) -> list[str]:
        """Let no site in until it is readmitted, and withdraw each invite. Gives those held."""
        for name, site in self.sites().items():
            if not site.identity:
                self.revoke(name)
        self._database.run("UPDATE sites SET on_hold = 1")
        return [name for name, site in self.sites().items() if site.state == "on hold"]

    def readmit(self, name: str) -> None:
        if (site := self.sites().get(name)) is None or site.state != "on hold":
            raise InputError(f"No site {name!r} is on hold. `fedpm server sites` lists them.")
        self._database.run("UPDATE sites SET on_hold = 0 WHERE id = ?", site.id)

    def keep_receipt(self, site: SiteEntry, entries: int, receipt: bytes, version: str) -> None:
        self._database.run(
            "UPDATE sites SET entries = ?1, receipt = ?2, version = ?3 "
            "WHERE id = ?4 AND entries <= ?1",
            *(entries, receipt, version, site.id),
        )

    def keep_last_seen(self, times: Mapping[int, float]) -> None:
        """By the id of each site."""
        with self._database.transaction():
            for site, seen in times.items():
                self._database.run("UPDATE sites SET last_seen = ? WHERE id = ?", seen, site)

    def _entry(self, row: sqlite3.Row) -> SiteEntry:
        state: Standing
        identity = row["identity"] or b""
        is_marked = self._revocations.covers(row["secret_hash"], is_unused_invite=not identity)
        if row["revoked"] or is_marked:
            state = "revoked"
        elif identity:
            state = "on hold" if row["on_hold"] else "enrolled"
        else:
            state = "invited" if time.time() < row["expires"] else "invite expired"
        rest = (row[column] for column in ("last_seen", "version", "entries", "receipt"))
        return SiteEntry(row["id"], row["name"], state, identity, *rest)
