"""The coordinator's folder."""

from dataclasses import dataclass
from pathlib import Path

from fedpm_server.deployment.schema import SCHEMA
from fedpm_server.deployment.settings import ServerSettings
from fedpm_shared.database import Database
from fedpm_shared.deployment.files import read_toml
from fedpm_shared.store import Store


@dataclass(frozen=True)
class ServerFolder:
    path: Path

    @property
    def settings_file(self) -> Path:
        return self.path / "server.toml"

    @property
    def authority_file(self) -> Path:
        return self.path / "ca.pem"

    @property
    def authority_key_file(self) -> Path:
        return self.path / "ca.key"

    @property
    def issued_file(self) -> Path:
        return self.path / "server.pem"

    @property
    def token_file(self) -> Path:
        return self.path / "operator.token"

    @property
    def database_file(self) -> Path:
        return self.path / "coordinator.db"

    def settings(self) -> ServerSettings:
        fix = "--dir must be a folder that `fedpm server init` set up."
        return read_toml(self.settings_file, ServerSettings, fix)

    def token(self) -> str:
        return self.token_file.read_text().strip()

    def database(self) -> Database:
        self.settings()
        return Database(self.database_file, SCHEMA)

    def journals(self) -> Store:
        """Where each unfinished job stands."""
        return Store(self.path / "journals.db")
