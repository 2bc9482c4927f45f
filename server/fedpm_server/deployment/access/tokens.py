"""People's tokens. Only their hashes are kept."""

import re
import secrets
import time
from dataclasses import dataclass

from fedpm_server.deployment.access.revocations import Revocations, hashed
from fedpm_server.deployment.access.roles import Caller, Role, UnknownCallerError
from fedpm_shared.database import Database
from fedpm_shared.deployment.invite import PERSON_NAME
from fedpm_shared.errors import InputError

_PREFIX, _RANDOM_BYTES = "fedpm_", 32


@dataclass(frozen=True)
class TokenStatus:
    name: str
    role: str
    created: float
    revoked: bool


def new_token() -> str:
    return _PREFIX + secrets.token_hex(_RANDOM_BYTES)


def is_token(text: str) -> bool:
    """A whole one of ours, or one of at least 16 characters that somebody chose."""
    ours = rf"{_PREFIX}[0-9a-f]{{{2 * _RANDOM_BYTES}}}"
    return bool(re.fullmatch(ours if text.startswith(_PREFIX) else r"[!-~]{16,}", text))


class Tokens:
    def __init__(self, database: Database, revocations: Revocations) -> None:
        self._database, self._revocations = database, revocations

    def latest(self) -> dict[str, TokenStatus]:
        """The latest token of each name."""
        return {
            row["name"]: TokenStatus(
                row["name"],
                row["role"],
                row["created"],
                bool(row["revoked"]) or self._revocations.covers(row["secret_hash"]),
            )
            for row in self._database.run("SELECT * FROM tokens ORDER BY name, id")
        }

    def holder(self, token_hash: bytes) -> Caller:
        rows = self._database.run("SELECT * FROM tokens WHERE secret_hash = ?", token_hash)
        if self._revocations.covers(token_hash) or (rows and rows[0]["revoked"]):
            raise UnknownCallerError("The token has been revoked.")
        if not rows:
            raise UnknownCallerError("The token is missing or wrong.")
        return Caller(rows[0]["name"], Role(rows[0]["role"]), token_hash)

    def is_known(self, token: str) -> bool:
        query, token_hash = "SELECT 1 FROM tokens WHERE secret_hash = ?", hashed(token)
        return self._revocations.covers(token_hash) or bool(self._database.run(query, token_hash))

    def add(self, name: str, role: str, token: str) -> None:
        if not re.fullmatch(PERSON_NAME, name):
            raise InputError(
                f"{name!r} cannot name a token. Use up to 64 letters, digits, dots, hyphens, "
                "underscores and @."
            )
        if role not in Role:
            raise InputError(f"There is no role {role!r}. These are: {', '.join(Role)}.")
        with self._database.transaction():
            if (earlier := self.latest().get(name)) and not earlier.revoked:
                raise InputError(f"{name} has a token. Revoke it first, or choose another name.")
            self._database.run(
                "INSERT INTO tokens (name, role, secret_hash, created) VALUES (?, ?, ?, ?)",
                *(name, str(role), hashed(token), time.time()),
            )

    def revoke(self, name: str) -> bool:
        """Tells whether there is such a name."""
        with self._database.transaction():
            update = "UPDATE tokens SET revoked = 1 WHERE name = ? RETURNING secret_hash"
            rows = self._database.run(update, name)
            self._revocations.add(row["secret_hash"] for row in rows)
        return bool(rows)
