"""The coordinator's folder."""

import re
from pathlib import Path

from fedpm_server.deployment.schema import SCHEMA
from fedpm_server.deployment.settings import ServerSettings
from fedpm_shared.database import Database
from fedpm_shared.deployment.files import read_toml
from fedpm_shared.errors import InputError
from fedpm_shared.store import Store

_SHORTEST_TOKEN = 16


class ServerFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / "server.toml"
        self.authority_file = path / "ca.pem"
        self.authority_key_file = path / "ca.key"
        self.issued_file = path / "server.pem"
        self.token_file = path / "operator.token"
        self.database_file = path / "coordinator.db"

    def settings(self) -> ServerSettings:
        fix = "--dir must be a folder that `fedpm server init` set up."
        return read_toml(self.settings_file, ServerSettings, fix)

    def token(self) -> str:
        token = self.token_file.read_text(errors="replace").strip()
        if not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
            raise InputError(
                f"{self.token_file} must hold a token of at least {_SHORTEST_TOKEN} letters and "
                "digits. Write a new one into it, and restart the coordinator."
            )
        return token

    def database(self) -> Database:
        self.settings()
        return Database(self.database_file, SCHEMA, "Restore the whole folder from a backup.")

    def journals(self) -> Store:
        """Where each unfinished job stands."""
        return Store(self.path / "journals.db")
