"""What people do with sites, tokens and backups. It needs the folder, and no running server."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import BinaryIO

from fedpm_server.deployment.access.registry import SiteEntry
from fedpm_server.deployment.access.roles import OPERATOR, Caller, Role
from fedpm_server.deployment.access.tokens import TokenStatus, new_token
from fedpm_server.deployment.records import Records
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import InputError
from fedpm_shared.masking.identity import fingerprint
lazy from fedpm_server.deployment.upkeep.backup import write_backup

logger = logging.getLogger("fedpm")

INVITE_HOURS, MAX_INVITE_HOURS = 72, 24 * 365


@dataclass(frozen=True)
class SiteStatus:
    """As operator.proto describes it."""

    name: str
    state: str
    key: str
    last_seen: float
    version: str
    trouble: str = ""


class Administration:
    """Each method checks the caller's role."""

    def __init__(self, records: Records, caller: Caller) -> None:
        self._records = records
        self.caller = caller

    def sites(self) -> list[SiteStatus]:
        return [self._site_status(site) for site in self._records.registry.sites().values()]

    def invite(self, name: str, hours: float = INVITE_HOURS) -> Invite:
        """Any earlier invite for this name stops working."""
        self.caller.require(Role.ADMINISTRATOR)
        if not 0 < hours <= MAX_INVITE_HOURS:
            raise InputError(f"--hours must be more than 0, and at most {MAX_INVITE_HOURS}.")
        settings, authority = self._records.folder.settings(), self._records.folder.authority()
        expires = (datetime.now(UTC) + timedelta(hours=hours)).replace(microsecond=0)
        secret = self._records.registry.invite(name, expires)
        self._note(f"invited {name}")
        return Invite(
            site=name,
            host=settings.host,
            port=settings.port,
            expires=expires,
            secret=secret,
            authority=authority.decode(),
        )

    def revoke(self, name: str) -> None:
        self.caller.require(Role.ADMINISTRATOR)
        self._records.registry.revoke(name)
        self._note(f"revoked the site {name}")

    def readmit(self, name: str) -> None:
        self.caller.require(Role.ADMINISTRATOR)
        self._records.registry.readmit(name)
        self._note(f"readmitted {name}")

    def tokens(self) -> list[TokenStatus]:
        self.caller.require(Role.ADMINISTRATOR)
        return list(self._records.tokens.latest().values())

    def add_token(self, name: str, role: str) -> str:
        self.caller.require(Role.ADMINISTRATOR)
        if name == OPERATOR.name:
            raise InputError(f"{name} is the name of the folder's own token. Choose another.")
        self._records.tokens.add(name, role, token := new_token())
        self._note(f"gave {name} a token as {role}")
        return token

    def revoke_token(self, name: str) -> None:
        """The folder's own token is replaced, so that commands there go on working."""
        self.caller.require(Role.ADMINISTRATOR)
        if name == OPERATOR.name:
            self._records.renew_operator_token()
        elif not self._records.tokens.revoke(name):
            raise InputError(f"No token is named {name!r}. `fedpm server token list` shows them.")
        self._note(f"revoked the token of {name}")

    def backup(self, file: BinaryIO) -> None:
        self.caller.require(Role.ADMINISTRATOR)
        write_backup(self._records, file)
        self._note("made a backup")

    def _site_status(self, site: SiteEntry) -> SiteStatus:
        key = fingerprint(site.identity) if site.identity else ""
        return SiteStatus(site.name, site.state, key, site.last_seen, site.version)

    def _note(self, deed: str) -> None:
        logger.info("%s %s.", self.caller.name, deed)
