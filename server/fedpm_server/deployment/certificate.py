"""The certificate that both ports present. It is renewed or reloaded without a restart."""

import logging
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509

from fedpm_server.deployment.authority import CERTIFICATE_LIFE, Authority
from fedpm_server.deployment.folder import ServerFolder
from fedpm_shared.deployment.files import read_key
from fedpm_shared.errors import InputError, StorageError
from fedpm_shared.files import write_file

logger = logging.getLogger("fedpm")


@dataclass(frozen=True)
class Credentials:
    chain: bytes
    key: bytes
    context: ssl.SSLContext
    expires: datetime


class Certificate:
    def __init__(self, folder: ServerFolder) -> None:
        """Raises InputError if sites would refuse the certificate."""
        self._folder = folder
        self._settings = folder.settings()
        self._lock = threading.Lock()
        self._current: Credentials | None = None
        self._complaint = ""
        if self._settings.certificate is None:
            own_authority(folder)
        self._current = self._load()

    def current(self) -> Credentials:
        """Called for each new connection."""
        with self._lock:
            try:
                self._current = self._load()
            except (InputError, OSError) as error:
                if self._current is None:
                    raise
                if str(error) != self._complaint:
                    self._complaint = str(error)
                    logger.warning("Keeping the certificate in use. %s", error)
            return self._current

    def _load(self) -> Credentials:
        if self._settings.certificate and self._settings.key:
            return self._read(self._settings.certificate, self._settings.key)
        path, usable = self._folder.issued_file, None
        with suppress(InputError):
            usable = self._read(path, path)
        if usable and not _is_due(usable):
            return usable
        try:
            issued = own_authority(self._folder).issue(self._settings.host)
            write_file(path, issued, private=True)
        except StorageError:
            if usable and self._current is None:
                return usable
            raise
        return self._read(path, path)

    def _read(self, chain_file: Path, key_file: Path) -> Credentials:
        try:
            chain, key = chain_file.read_bytes(), key_file.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        if self._current is not None and (self._current.chain, self._current.key) == (chain, key):
            return self._current
        trusted = self._folder.authority().decode()
        context = serving(chain_file, key_file, self._settings.host, trusted)
        expires = x509.load_pem_x509_certificate(chain).not_valid_after_utc
        return Credentials(chain, key, context, expires)


def _is_due(issued: Credentials) -> bool:
    """One with more than its whole life left was issued while the clock was ahead."""
    left = issued.expires - datetime.now(UTC)
    return not CERTIFICATE_LIFE / 3 < left < CERTIFICATE_LIFE + timedelta(days=1)


def own_authority(folder: ServerFolder) -> Authority:
    """Raises InputError unless it can issue a certificate that sites accept."""
    certificate = x509.load_pem_x509_certificate(folder.authority())
    key = read_key(folder.authority_key_file, folder.restoring)
    if key.public_key() != certificate.public_key():
        raise InputError(
            f"{folder.authority_key_file} is not the key of {folder.authority_file}. "
            + folder.restoring
        )
    return Authority(key, certificate)


def serving(chain_file: Path, key_file: Path, host: str, trusted: str) -> ssl.SSLContext:
    """A context that presents this certificate, once a site's handshake with it has succeeded."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        server.load_cert_chain(chain_file, key_file, password="")
        _shake_hands(ssl.create_default_context(cadata=trusted), server, host)
    except ssl.SSLCertVerificationError as error:
        raise InputError(
            f"Sites would refuse {chain_file}: {error.verify_message.rstrip('.')}. It must be "
            f"valid now, name {host}, and lead to the root certificate that was given as --ca."
        ) from None
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot use {chain_file} with {key_file}: {error}. The certificate, its key and the "
            "CA must be PEM files, and the key must have no password."
        ) from None
    return server


def _shake_hands(client: ssl.SSLContext, server: ssl.SSLContext, host: str) -> None:
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, True)
    for end in ends * 2:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
