"""Short-lived stand-ins for a token: the console's sign-in links and sessions."""

import secrets
import threading
import time

from fedpm_server.deployment.access.revocations import hashed

_MOST_FOR_A_TOKEN = 50


class Passes:
    """They live in memory, so a restart ends them all."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._issued: dict[bytes, tuple[bytes, float]] = {}
        self._lock = threading.Lock()

    def issue(self, token_hash: bytes) -> str:
        secret = secrets.token_urlsafe(32)
        with self._lock:
            self._issued[hashed(secret)] = token_hash, time.monotonic() + self.seconds
            alike = [key for key, (owner, _) in self._issued.items() if owner == token_hash]
            for key in alike[:-_MOST_FOR_A_TOKEN]:
                del self._issued[key]
        return secret

    def token_hash(self, secret: str, *, spend: bool = False) -> bytes:
        """Of the token that it stands for. Empty if there is none."""
        with self._lock:
            find = self._issued.pop if spend else self._issued.get
            token_hash, end = find(hashed(secret), (b"", 0))
        return token_hash if time.monotonic() < end else b""
