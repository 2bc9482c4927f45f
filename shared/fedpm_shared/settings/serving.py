"""The settings of `fedpm serve`."""

from pathlib import Path
from typing import Self

from pydantic import Field, IPvAnyAddress, field_validator, model_validator

from fedpm_shared.deployment.listening import LOOPBACK
from fedpm_shared.settings.base import Settings


class ServeSettings(Settings):
    host: IPvAnyAddress = Field(
        default=LOOPBACK,
        validate_default=True,
        json_schema_extra={"metavar": "IP"},
    )
    """The address to listen on. Any but this machine's own needs --token-file."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The port to listen on, or 0 for any free one."""
    token_file: Path | None = None
    """A file with a secret, which callers send as "Authorization: Bearer SECRET"."""
    certificate: Path | None = None
    """A PEM file with a certificate chain and its private key, to serve HTTPS."""

    @field_validator("host", mode="before")
    @classmethod
    def _take_localhost(cls, given: object) -> object:
        return LOOPBACK if str(given).lower() == "localhost" else given

    @model_validator(mode="after")
    def _guard_the_network(self) -> Self:
        if not self.host.is_loopback and self.token_file is None:
            raise ValueError(
                f"Other machines can reach {self.host}, so callers must show a token. Put a long "
                "random secret in a file, and give --token-file"
            )
        return self
