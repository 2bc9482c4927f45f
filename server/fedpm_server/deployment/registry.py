"""The sites that a coordinator has invited, enrolled and revoked."""

import hashlib
import re
import secrets
import sqlite3
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fedpm_shared.database import Database
from fedpm_shared.deployment.invite import SITE_NAME
from fedpm_shared.errors import InputError

_ASK_AGAIN = "Ask the coordinator's operator for a new invite."

Standing = Literal["invited", "invite expired", "enrolled", "revoked"]


@dataclass(frozen=True)
class SiteEntry:
    id: int
    name: str
    state: Standing
    identity: bytes
    """Its public key as DER. Empty until it enrols."""


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sites(self) -> dict[str, SiteEntry]:
        """The latest entry of each name."""
        rows = self._database.run("SELECT * FROM sites ORDER BY name, id")
        return {row["name"]: _entry(row) for row in rows}

    def holder(self, identity: bytes) -> SiteEntry | None:
        rows = self._database.run("SELECT * FROM sites WHERE identity = ?", identity)
        return _entry(rows[0]) if rows else None

    def invite(self, name: str, expires: datetime) -> str:
        """The invite's secret. Only its hash is kept."""
        if not re.fullmatch(SITE_NAME, name):
            raise InputError(
                f"{name!r} cannot name a site. Use up to 64 letters, digits, dots, hyphens and "
                "underscores."
            )
        known = self.sites().get(name)
        if known is not None and known.state == "enrolled":
            raise InputError(
                f"{name} is already enrolled. To replace its key, first run "
                f"`fedpm server revoke {name}`."
            )
        secret = secrets.token_hex(32)
        self._database.run(
            "INSERT OR REPLACE INTO sites (id, name, secret_hash, expires) VALUES (?, ?, ?, ?)",
            known.id if known is not None and known.state != "revoked" else None,
            name,
            _hash(secret),
            expires.timestamp(),
        )
        return secret

    def enrol(self, secret: str, identity: bytes) -> str:
        """Spend an invite on this key, and give the site's name. A site whose answer was lost
        may ask again with the same key."""
        with self._database.transaction():
            rows = self._database.run("SELECT * FROM sites WHERE secret_hash = ?", _hash(secret))
            site = _entry(rows[0]) if rows else None
            if site is None or site.state == "revoked":
                raise InputError(f"The invite was replaced or withdrawn. {_ASK_AGAIN}")
            if site.state == "invite expired":
                raise InputError(f"The invite has expired. {_ASK_AGAIN}")
            if site.identity not in (b"", identity):
                raise InputError(f"The invite has already been used. {_ASK_AGAIN}")
            if not site.identity and self.holder(identity) is not None:
                raise InputError("This key has been enrolled before. Join in a new folder.")
            self._database.run("UPDATE sites SET identity = ? WHERE id = ?", identity, site.id)
        return site.name

    def revoke(self, name: str) -> None:
        """Shut out the site's key for good, or withdraw its invite."""
        if not self._database.run("UPDATE sites SET revoked = 1 WHERE name = ? RETURNING id", name):
            raise InputError(f"No site is named {name!r}. `fedpm server sites` lists them.")


def _entry(row: sqlite3.Row) -> SiteEntry:
    state: Standing
    if row["revoked"]:
        state = "revoked"
    elif row["identity"]:
        state = "enrolled"
    else:
        state = "invited" if time.time() < row["expires"] else "invite expired"
    return SiteEntry(row["id"], row["name"], state, row["identity"] or b"")


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
