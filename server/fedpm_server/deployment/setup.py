"""Setting up a coordinator, and inviting its sites."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from fedpm_server.deployment.authority import Authority
from fedpm_server.deployment.certificate import serving
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.registry import Registry
from fedpm_server.deployment.schema import SCHEMA
from fedpm_server.deployment.settings import ServerSettings
from fedpm_shared.database import Database
from fedpm_shared.deployment.files import key_to_pem, write_toml
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file


def initialize(folder: ServerFolder, settings: ServerSettings, ca: Path | None = None) -> None:
    """`ca` holds the root of the operator's own certificate."""
    if folder.settings_file.exists():
        raise InputError(
            f"{folder.path} already holds a coordinator. Edit {folder.settings_file} to change "
            "it, or choose another --dir."
        )
    files = {folder.token_file: secrets.token_hex(32).encode()}
    if settings.certificate and settings.key and ca:
        files[folder.authority_file] = trusted = _certificates(ca)
        serving(settings.certificate, settings.key, settings.host, trusted.decode())
    elif settings.certificate or ca:
        raise InputError("Give --certificate, --key and --ca together, or none of them.")
    else:
        authority = Authority.create()
        files[folder.authority_file] = authority.pem
        files[folder.authority_key_file] = key_to_pem(authority.key)
        files[folder.issued_file] = authority.issue(settings.host)
    for path, data in files.items():
        if path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} is in the way. Move it, or choose another --dir.")

    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, data in files.items():
        write_file(path, data, private=True)
    Database(folder.database_file, SCHEMA)
    write_toml(folder.settings_file, "A change applies when the coordinator next starts.", settings)


def invite_site(folder: ServerFolder, name: str, out: Path, valid_for: timedelta) -> Invite:
    """Any earlier invite for this name stops working."""
    settings, database = folder.settings(), folder.database()
    if out.exists() and not _is_invite_for(name, out):
        raise InputError(f"{out} exists, and is not an invite for {name}. Choose another --out.")
    expires = (datetime.now(UTC) + valid_for).replace(microsecond=0)
    with database.transaction():
        secret = Registry(database).invite(name, expires)
        invite = Invite(
            site=name,
            host=settings.host,
            port=settings.port,
            expires=expires,
            secret=secret,
            authority=folder.authority_file.read_text(),
        )
        invite.write(out)
    return invite


def _is_invite_for(name: str, path: Path) -> bool:
    with suppress(InputError):
        return Invite.read(path).site == name
    return False


def _certificates(path: Path) -> bytes:
    """Only the certificates, since the file may hold a key too and this goes to every site."""
    try:
        found = x509.load_pem_x509_certificates(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} holds no certificate. --ca takes a PEM file.") from None
    return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in found)
