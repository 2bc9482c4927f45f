"""A site's folder: its key, settings, policy, records and results."""

from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from fedpm_client.privacy.audit import AuditLog
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.records import Records, repair
from fedpm_client.privacy.sampling import site_secret
from fedpm_client.runtime.site import Site
from fedpm_client.runtime.source import LogOnDisk, LogSource
from fedpm_shared.deployment.edits import accept_edit, check_edit
from fedpm_shared.deployment.files import read_key, read_toml, sole_use
from fedpm_shared.deployment.invite import HOST, SITE_NAME, Port
from fedpm_shared.files import write_file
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
        policy = Policy.read(self.policy_file)
        check_edit(self.policy_file, self.records.store, "client")
        return policy

    def identity(self) -> Identity:
        return read_key(
            self.key_file, "Restore it, or run `fedpm client join --replace` with a new invite."
        )

    def source(self) -> LogOnDisk:
        settings = self.settings()
        check_edit(self.settings_file, self.records.store, "client")
        return LogOnDisk(self.path / settings.log, settings.reading)

    @cached_property
    def records(self) -> Records:
        is_new = not any(path.exists() for path in (self.store_file, self.audit_file, self.results))
        return Records(self.store_file, AuditLog(self.audit_file), is_new=is_new)

    def store(self) -> Store:
        self.settings()
        return self.records.store

    def audit(self) -> AuditLog:
        self.settings()
        return AuditLog(self.audit_file)

    def site(self, name: str | None = None, source: LogSource | None = None) -> Site:
        """By default with the name and the log of its settings."""
        name, source, store = (
            name or self.settings().site,
            source or self.source(),
            self.records.store,
        )
        return Site(
            name,
            source,
            self.policy,
            self.identity(),
            site_secret(store),
            store,
            self.records.record,
        )

    def repair(self) -> list[str]:
        """Go on after a file was lost or put back, and tell what was done."""
        self.settings()
        with sole_use(self.path):
            done = repair(self.store_file, self.audit(), has_results=self.results.exists())
            if not (self.policy_file.exists() and self.policy_file.read_bytes().strip()):
                write_file(self.policy_file, Policy(jobs=()).to_toml().encode(), private=True)
                done.append("Wrote a policy.toml that allows no jobs. Set its rules again.")
            Policy.read(self.policy_file)
            for path in (self.settings_file, self.policy_file):
                accept_edit(path, self.records.store)
        return done
