"""The coordinator's folder, or the three files of it with which another machine reaches it."""

import logging
from datetime import datetime
from pathlib import Path

from cryptography import x509

from fedpm_server.deployment.access.tokens import is_token
from fedpm_server.deployment.schema import FORMATS
from fedpm_server.deployment.settings import ServerSettings
from fedpm_shared.database import Database
from fedpm_shared.deployment.files import read_toml
from fedpm_shared.errors import InputError
from fedpm_shared.store import Store

logger = logging.getLogger("fedpm")


class ServerFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / "server.toml"
        self.authority_file = path / "ca.pem"
        self.authority_key_file = path / "ca.key"
        self.issued_file = path / "server.pem"
        self.token_file = path / "operator.token"
        self.database_file = path / "coordinator.db"
        self.journals_file = path / "journals.db"
        self.revocations_file = path / "revocations.json"
        self.restoring = f"Restore a backup with `fedpm server restore FILE --dir {path}`."

    @property
    def is_remote(self) -> bool:
        """A database is no sign of a coordinator, since 0.1.0 made empty ones in remote folders."""
        own = (self.authority_key_file, self.issued_file, self.journals_file, self.revocations_file)
        if any(path.exists() for path in own):
            return False
        return self.settings().certificate is None or not self.database_file.exists()

    def settings(self) -> ServerSettings:
        fix = "--dir must be a folder that `fedpm server init` or `server token add` set up."
        if self.database_file.exists():
            fix = f"Correct it. Or: {self.restoring}"
        return read_toml(self.settings_file, ServerSettings, fix)

    def authority(self) -> bytes:
        """The certificates that sites pin, as PEM."""
        try:
            x509.load_pem_x509_certificates(pem := self.authority_file.read_bytes())
            pem.decode()
        except OSError, ValueError:
            raise InputError(
                f"{self.authority_file} is missing or damaged. Replace it by any site's ca.pem."
            ) from None
        return pem

    def token(self) -> str:
        there = self.token_file.exists()
        token = self.token_file.read_text("utf-8-sig", errors="replace").strip() if there else ""
        if not is_token(token):
            raise InputError(
                f"{self.token_file} must hold a whole token, of at least 16 letters and digits. "
                + self.token_fix
            )
        return token

    @property
    def token_fix(self) -> str:
        if self.is_remote:
            return f"Ask an administrator for a token, and put it in {self.token_file}."
        return f"`fedpm server repair --dir {self.path}` writes a new one."

    def check_is_here(self) -> None:
        self.settings()
        if self.is_remote:
            raise InputError(
                f"{self.path} only reaches a coordinator. Run this on that machine, in its folder."
            )

    def database(self) -> Database:
        self.check_is_here()
        return Database(self.database_file, FORMATS, self.restoring)

    def journals(self) -> Store:
        """Where each unfinished job stands. Without it they begin again, which is safe: sites
        refuse to answer a step in a second way."""
        path = self.journals_file
        if path.exists() and path.stat().st_size:
            try:
                return Store(path, "Unfinished jobs have lost their checkpoints.")
            except InputError as error:
                aside = path.replace(f"{path}.{datetime.now():%Y%m%d-%H%M%S}.damaged")
                logger.warning("%s It is now %s.", error, aside.name)
        return Store(path)
