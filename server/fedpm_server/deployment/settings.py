"""How a coordinator is reached."""

import ipaddress
import re
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from fedpm_shared.deployment.invite import HOST
from fedpm_shared.settings.base import Settings

LOOPBACK = "127.0.0.1"
EVERYWHERE = "::"


class ServerSettings(Settings):
    host: str
    """The name or IP address by which sites reach this machine. Required."""
    port: int = Field(default=9443, ge=1, le=65535)
    """The port for sites."""
    listen: str | None = None
    """The IP address that the sites' port listens on. By default all of them, or loopback alone
    if the host is loopback."""
    operator_port: int | None = Field(default=None, ge=1, le=65535)
    """The port for `fedpm job`. By default the one after the sites' port."""
    operator_listen: str = LOOPBACK
    """The IP address that the operator's port listens on."""
    certificate: Path | None = None
    """Your own certificate for the host, with its chain, as PEM. By default the coordinator
    issues and renews one itself."""
    key: Path | None = None
    """The private key of your own certificate, as PEM."""

    @field_validator("host")
    @classmethod
    def _is_host(cls, host: str) -> str:
        host = host.strip().strip("[]").rstrip(".").lower()
        if not re.fullmatch(HOST, host) or (":" in host and as_ip(host) is None):
            raise ValueError("Give a bare name or IP address, with no scheme and no port")
        if (ip := as_ip(host)) is not None and ip.is_unspecified:
            raise ValueError("Give the address that sites connect to; --listen takes this one")
        return host

    @field_validator("listen", "operator_listen")
    @classmethod
    def _is_ip(cls, listen: str | None) -> str | None:
        return listen and str(ipaddress.ip_address(listen))

    @field_validator("certificate", "key")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        # Not resolved: tools that renew certificates move a link.
        return path and path.absolute()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.certificate is None) != (self.key is None):
            raise ValueError("Give --certificate and --key together")
        if self.operator_endpoint[1] in (self.port, 65536):
            raise ValueError("Give --operator-port a port of its own")
        return self

    @property
    def sites_endpoint(self) -> tuple[str, int]:
        ip = as_ip(LOOPBACK if self.host == "localhost" else self.host)
        return self.listen or (str(ip) if ip and ip.is_loopback else EVERYWHERE), self.port

    @property
    def operator_endpoint(self) -> tuple[str, int]:
        return self.operator_listen, self.operator_port or self.port + 1


def as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
