"""A site's folder: its key, settings, policy, records and results."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from fedpm_client.privacy.audit import AuditLog
from fedpm_client.privacy.policy import Policy
from fedpm_client.runtime.site import Site
from fedpm_client.runtime.source import LogOnDisk
from fedpm_shared.deployment.files import read_key, read_toml
from fedpm_shared.deployment.invite import HOST, SITE_NAME, Port
from fedpm_shared.masking.identity import Identity
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.store import Store


class SiteSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    site: str = Field(pattern=SITE_NAME)
    host: str = Field(pattern=HOST)
    port: Port
    log: Path
    reading: ReadOptions = ReadOptions()


class SiteFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / "site.toml"
        self.policy_file = path / "policy.toml"
        self.key_file = path / "site.key"
        self.authority_file = path / "ca.pem"
        self.store_file = path / "site.db"
        self.audit_file = path / "audit.jsonl"
        self.results = path / "results"

    def settings(self) -> SiteSettings:
        fix = "--dir must be a folder that `fedpm client join` set up."
        return read_toml(self.settings_file, SiteSettings, fix)

    def policy(self) -> Policy:
        return Policy.read(self.policy_file)

    def identity(self) -> Identity:
        return read_key(self.key_file)

    def source(self) -> LogOnDisk:
        settings = self.settings()
        return LogOnDisk(self.path / settings.log, settings.reading)

    def store(self) -> Store:
        self.settings()
        return Store(self.store_file)

    def audit(self) -> AuditLog:
        self.settings()
        return AuditLog(self.audit_file)

    def site(self) -> Site:
        name, record = self.settings().site, self.audit().record
        return Site(name, self.source(), self.policy, self.identity(), self.store(), record)
