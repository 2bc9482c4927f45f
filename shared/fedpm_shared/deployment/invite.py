"""The one file that a coordinator gives to a new site."""

from pathlib import Path
from typing import Annotated, Self

from cryptography import x509
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

from fedpm_shared.deployment.files import as_toml, read_toml

SITE_NAME = r"^\w[\w.-]{0,63}$"
PERSON_NAME = r"^\w[\w.@-]{0,63}$"
HOST = r"^[A-Za-z0-9_.:-]{1,253}$"

Port = Annotated[int, Field(ge=1, le=65535)]


class Invite(BaseModel):
    model_config = ConfigDict(frozen=True)

    site: str = Field(pattern=SITE_NAME)
    host: str = Field(pattern=HOST)
    port: Port
    expires: AwareDatetime
    secret: str
    authority: str
    """The only certificates that the site will trust, as PEM."""

    @field_validator("authority")
    @classmethod
    def _holds_certificates(cls, authority: str) -> str:
        x509.load_pem_x509_certificates(authority.encode())
        return authority

    @classmethod
    def read(cls, path: Path) -> Self:
        return read_toml(path, cls, "Give the file that `fedpm server invite` wrote.")

    def to_toml(self) -> bytes:
        return as_toml("Whoever holds this file can enrol once, with `fedpm client join`.", self)
