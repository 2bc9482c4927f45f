"""What has been spent of one log, in a part of the store that all of a site's logs share."""

from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.store import Store

ANY_LOG = "*"
"""An entry of this log counts against every log, and its ledger counts every entry."""


class Ledger:
    def __init__(self, site_store: Store, account: str, log: str) -> None:
        self._entries, self._account, self._log = site_store.within(account), account, log

    def key(self, name: str) -> str:
        """In the site's store."""
        return f"{self._account}/{self._own(name)}"

    def get(self, name: str) -> bytes | None:
        return self._entries.get(self._own(name))

    def pin(self, name: str, value: bytes) -> None:
        self._entries.pin(self._own(name), value)

    def values(self) -> list[bytes]:
        of_logs = ((key.rpartition("/")[0] or DEFAULT_LOG, v) for key, v in self._entries.items())
        return [value for log, value in of_logs if log == self._log or ANY_LOG in (log, self._log)]

    def __len__(self) -> int:
        return len(self.values())

    def _own(self, name: str) -> str:
        return name if self._log == DEFAULT_LOG else f"{self._log}/{name}"
