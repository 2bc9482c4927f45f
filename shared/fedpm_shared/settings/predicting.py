"""The settings of `fedpm predict`."""

from datetime import date
from typing import Self

from pydantic import Field, field_validator, model_validator

from fedpm_shared.settings.base import Settings


class PredictSettings(Settings):
    as_of: str | None = Field(default=None, json_schema_extra={"metavar": "TIME|now"})
    """Allow for how long each case has been silent by this time."""
    running: bool = False
    """No case of the log has ended yet."""
    explain: bool = False
    """Name the events and attributes that weighed the most."""
    every_prefix: bool = False
    """Give a row after each event of each case."""
    top: int = Field(default=1, ge=1)
    """Next steps to list."""

    @field_validator("as_of", mode="before")
    @classmethod
    def _take_date(cls, given: object) -> object:
        return given.isoformat() if isinstance(given, date) else given

    @model_validator(mode="after")
    def _check_prefixes(self) -> Self:
        if self.every_prefix and (self.as_of is not None or self.explain):
            raise ValueError(
                "--as-of and --explain are for cases as they stand. Drop --every-prefix"
            )
        return self
