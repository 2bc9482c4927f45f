"""What site.toml holds."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from fedpm_shared.deployment.invite import HOST, SITE_NAME, Port
from fedpm_shared.settings.job import DEFAULT_LOG, LOG_NAME
from fedpm_shared.settings.reading import ReadOptions

HEADING = "A change of a log applies from the next job, and any other from the next start."


class LogSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    log: str = Field(repr=False)
    """A file, a folder or a database's URL, which may hold a password."""
    reading: ReadOptions = ReadOptions()


class SiteSettings(LogSettings):
    """Its own `log` is the default one."""

    site: str = Field(pattern=SITE_NAME)
    host: str = Field(pattern=HOST)
    port: Port
    cores: PositiveInt | None = None
    """The most that a job may use. By default all."""
    more_logs: dict[Annotated[str, Field(pattern=LOG_NAME)], LogSettings] = {}

    @property
    def logs(self) -> dict[str, LogSettings]:
        return self.more_logs | {DEFAULT_LOG: LogSettings(log=self.log, reading=self.reading)}
