"""How a coordinator is reached."""

import ipaddress
import re
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from fedpm_shared.deployment.invite import HOST
from fedpm_shared.deployment.listening import EVERYWHERE, LOOPBACK
from fedpm_shared.deployment.routes import address
from fedpm_shared.settings.base import Settings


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
    console_port: int | None = Field(default=None, ge=1, le=65535)
    """The port of the console, health and metrics. By default the second after the sites' port."""
    console_listen: str = LOOPBACK
    """The IP address that the console listens on. On any but loopback it speaks TLS only."""
    console_url: str | None = Field(default=None, json_schema_extra={"metavar": "URL"})
    """The console's address in sign-in links, where a proxy or a container changes it."""
    keep_jobs: int | None = Field(default=None, ge=1, le=10**9)
    """Keep only this many ended jobs, and remove older ones with their results. By default all
    are kept."""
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

    @field_validator("listen", "operator_listen", "console_listen")
    @classmethod
    def _is_ip(cls, listen: str | None) -> str | None:
        return None if listen is None else str(ipaddress.ip_address(listen))

    @field_validator("console_url")
    @classmethod
    def _is_origin(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", url):
            raise ValueError("Give an address with no path, such as https://fedpm.example.org")
        return url and url.rstrip("/")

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
        if self.console_port in (self.port, self.operator_endpoint[1]):
            raise ValueError("Give --console-port a port of its own")
        return self

    @property
    def sites_endpoint(self) -> tuple[str, int]:
        ip = as_ip(LOOPBACK if self.host == "localhost" else self.host)
        return self.listen or (str(ip) if ip and ip.is_loopback else EVERYWHERE), self.port

    @property
    def operator_endpoint(self) -> tuple[str, int]:
        return self.operator_listen, self.operator_port or self.port + 1

    @property
    def console_endpoint(self) -> tuple[str, int]:
        near = (self.port + step for step in (2, 1, -1, -2))
        free = next(port for port in near if port != self.operator_endpoint[1] and port < 2**16)
        return self.console_listen, self.console_port or free

    @property
    def console_has_tls(self) -> bool:
        return not ipaddress.ip_address(self.console_listen).is_loopback

    @property
    def console_address(self) -> str:
        ip, port = self.console_endpoint
        scheme, host = ("https", self.host) if self.console_has_tls else ("http", ip)
        return self.console_url or f"{scheme}://{address(host, port)}"


def as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
