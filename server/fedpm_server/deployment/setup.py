"""Setting up a coordinator, and the files that let others reach it."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from fedpm_server.deployment.access.tokens import new_token
from fedpm_server.deployment.authority import Authority
from fedpm_server.deployment.certificate import serving
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.records import Records
from fedpm_server.deployment.schema import FORMATS
from fedpm_server.deployment.settings import ServerSettings
from fedpm_shared.database import Database
from fedpm_shared.deployment.files import key_to_pem, write_toml
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import InputError
from fedpm_shared.files import replacing, write_file


def initialize(folder: ServerFolder, settings: ServerSettings, ca: Path | None = None) -> None:
    """`ca` holds the root of the operator's own certificate."""
    if folder.settings_file.exists():
        raise InputError(
            f"{folder.path} already holds a coordinator. Edit {folder.settings_file} to change "
            "it, or choose another --dir."
        )
    files = {folder.token_file: new_token().encode()}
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
    for path, data in {**files, folder.database_file: None}.items():
        if path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} is in the way. Move it, or choose another --dir.")

    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, data in files.items():
        write_file(path, data, private=True)
    Database(folder.database_file, FORMATS).close()
    write_toml(folder.settings_file, "A change applies when the coordinator next starts.", settings)
    records = Records(folder)
    with closing(records.database):
        records.accept_operator_token()


def write_invite(name: str, out: Path, invite: Callable[[], Invite]) -> Invite:
    """The file is begun first, since a new invite ends the last."""
    if out.exists() and not _is_invite_for(name, out):
        raise InputError(f"{out} exists, and is not an invite for {name}. Choose another --out.")
    with replacing(out, private=True) as file:
        file.write((made := invite()).to_toml())
    return made


def write_remote_folder(folder: ServerFolder, out: ServerFolder, token: Callable[[], str]) -> None:
    """The three files with which another machine reaches the coordinator of `folder`."""
    if out.path.exists() and (not out.path.is_dir() or any(out.path.iterdir())):
        raise InputError(f"{out.path} is not an empty folder. Choose another --out.")
    try:
        with replacing(out.token_file, private=True) as file:
            write_file(out.authority_file, folder.authority(), private=True)
            write_toml(out.settings_file, "How to reach the coordinator.", folder.settings())
            file.write(token().encode())
    except BaseException:
        for path in (out.authority_file, out.settings_file):
            with suppress(OSError):
                path.unlink()
        raise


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
