"""The certificate that both ports present. It is renewed or reloaded without a restart."""

import logging
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from fedpm_server.deployment.authority import CERTIFICATE_LIFE, Authority, subject_name
from fedpm_server.deployment.folder import ServerFolder
from fedpm_shared.deployment.files import read_key
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file

logger = logging.getLogger("fedpm")


@dataclass(frozen=True)
class Credentials:
    chain: bytes
    key: bytes
    context: ssl.SSLContext


class Certificate:
    def __init__(self, folder: ServerFolder) -> None:
        """Raises InputError if sites would refuse the certificate."""
        self._folder = folder
        self._settings = folder.settings()
        self._lock = threading.Lock()
        self._current: Credentials | None = None
        self._current = self._load()

    def current(self) -> Credentials:
        """Called for each new connection."""
        with self._lock:
            try:
                self._current = self._load()
            except (InputError, OSError) as error:
                if self._current is None:
                    raise
                logger.warning("Keeping the certificate in use. %s", error)
            return self._current

    def _load(self) -> Credentials:
        chain_file = self._settings.certificate or self._folder.issued_file
        key_file = self._settings.key or self._folder.issued_file
        if self._settings.certificate is None and self._is_due():
            self._renew()
        chain, key = chain_file.read_bytes(), key_file.read_bytes()
        if self._current is not None and (self._current.chain, self._current.key) == (chain, key):
            return self._current
        trusted = self._folder.authority_file.read_text()
        return Credentials(chain, key, serving(chain_file, key_file, self._settings.host, trusted))

    def _is_due(self) -> bool:
        try:
            issued = x509.load_pem_x509_certificate(self._folder.issued_file.read_bytes())
        except FileNotFoundError, ValueError:
            return True
        names = issued.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        left = issued.not_valid_after_utc - datetime.now(UTC)
        return subject_name(self._settings.host) not in names or left < CERTIFICATE_LIFE / 3

    def _renew(self) -> None:
        certificate = x509.load_pem_x509_certificate(self._folder.authority_file.read_bytes())
        authority = Authority(read_key(self._folder.authority_key_file), certificate)
        write_file(self._folder.issued_file, authority.issue(self._settings.host), private=True)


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
