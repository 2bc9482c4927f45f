"""A site's folder: its key, settings, policy, records and results."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path

from fedpm_client.deployment.settings import HEADING, SiteSettings
from fedpm_client.logs.databases.address import is_url
from fedpm_client.privacy.audit import AuditLog
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.records import Records, repair
from fedpm_client.privacy.sampling import site_secret
from fedpm_client.runtime.site import Site
from fedpm_client.runtime.snapshots import Snapshots
from fedpm_client.runtime.source import HeldLog, LiveLog
from fedpm_shared.deployment.edits import accept_edit, check_edit
from fedpm_shared.deployment.files import read_key, read_toml, sole_use, write_toml
from fedpm_shared.files import write_file
from fedpm_shared.masking.identity import Identity
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.store import Store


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
        # Only the log that was used last stays in memory.
        self._source = lru_cache(maxsize=1)(LiveLog)

    def settings(self) -> SiteSettings:
        fix = "--dir must be a folder that `fedpm client join` set up."
        return read_toml(self.settings_file, SiteSettings, fix)

    def checked_settings(self) -> SiteSettings:
        """Raises InputError for a file that was cut short or put back."""
        settings = self.settings()
        check_edit(self.settings_file, self.records.store, "client")
        return settings

    def save_settings(self, settings: SiteSettings) -> None:
        write_toml(self.settings_file, HEADING, settings)
        accept_edit(self.settings_file, self.records.store)

    def policy_file_of(self, log: str) -> Path:
        return self.policy_file if log == DEFAULT_LOG else self.path / f"policy.{log}.toml"

    def policy(self, log: str = DEFAULT_LOG) -> Policy:
        policy = Policy.read(self.policy_file_of(log))
        check_edit(self.policy_file_of(log), self.records.store, "client")
        return policy

    def identity(self) -> Identity:
        return read_key(
            self.key_file, "Restore it, or run `fedpm client join --replace` with a new invite."
        )

    def log(self, name: str) -> HeldLog | None:
        if (found := self.checked_settings().logs.get(name)) is None:
            return None
        place = found.log if is_url(found.log) else str(self.path / found.log)
        return HeldLog(self._source(place, found.reading), partial(self.policy, name))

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

    def site(self) -> Site:
        return self.site_with(self.checked_settings().site, self.log)

    def site_with(self, name: str, logs: Callable[[str], HeldLog | None]) -> Site:
        """For a runtime that has these from elsewhere than site.toml."""
        store = self.records.store
        return Site(
            name,
            logs,
            self.identity(),
            site_secret(store),
            store,
            self.records.record,
            snapshots=Snapshots(self.path / "snapshots"),
        )

    def repair(self) -> list[str]:
        """Go on after a file was lost or put back, and tell what was done."""
        policies = [*map(self.policy_file_of, self.settings().logs)]
        with sole_use(self.path):
            done = repair(self.store_file, self.audit(), has_results=self.results.exists())
            for path in policies:
                if not (path.exists() and path.read_bytes().strip()):
                    write_file(path, Policy(jobs=()).to_toml().encode(), private=True)
                    done.append(f"Wrote a {path.name} that allows no jobs. Set its rules again.")
                Policy.read(path)
            for path in (self.settings_file, *policies):
                accept_edit(path, self.records.store)
        return done
