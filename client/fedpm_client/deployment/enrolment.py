"""Enrolment: the site makes its key, and spends its invite on it."""

from pathlib import Path

from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.logs import try_log
from fedpm_client.deployment.settings import HEADING, SiteSettings
from fedpm_client.link.connection import Connection
from fedpm_client.link.failures import ShutOutError
from fedpm_client.privacy.policy import Policy
from fedpm_shared.deployment.edits import accept_edit
from fedpm_shared.deployment.files import key_to_pem, read_key, sole_use, write_toml
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.settings.reading import ReadOptions


def enrol(
    folder: SiteFolder,
    invite: Invite,
    log: str | Path,
    reading: ReadOptions,
    *,
    replace: bool = False,
) -> None:
    """`replace` gives an enrolled site a new key. Its other logs and all records stay."""
    _check_room(folder, replace=replace)
    # A mistake in the log's path or columns must not cost the invite.
    found, _ = try_log(log, reading)
    kept = dict(folder.settings()) if folder.settings_file.exists() else {}
    membership = {"site": invite.site, "host": invite.host, "port": invite.port}
    settings = SiteSettings(**kept | dict(found) | membership)
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with sole_use(folder.path):
        # It is on disk first: if the answer is lost, the next try must show the same key.
        new_key = folder.key_file.with_suffix(".key.new")
        if not new_key.exists():
            write_file(new_key, key_to_pem(new_identity()), private=True)
        coordinator = address(invite.host, invite.port)
        with Connection(coordinator, invite.authority, read_key(new_key)) as connection:
            connection.check_release()
            connection.check_clock()
            try:
                connection.enrol(invite.secret)
            except ShutOutError:
                new_key.unlink()
                raise
        if not (folder.policy_file.exists() or folder.settings_file.exists()):
            write_file(folder.policy_file, Policy().to_toml().encode(), private=True)
        write_file(folder.authority_file, invite.authority.encode(), private=True)
        write_toml(folder.settings_file, HEADING, settings)
        new_key.replace(folder.key_file)
        accept_edit(folder.settings_file, folder.store())


def _check_room(folder: SiteFolder, *, replace: bool) -> None:
    if replace:
        return
    if folder.settings_file.exists():
        raise InputError(
            f"{folder.path} has already joined. Add --replace to enrol it anew, with its policy "
            "and records kept, or choose another --dir."
        )
    for path in (folder.key_file, folder.authority_file):
        if path.exists():
            raise InputError(f"{path} is in the way. Move it, or choose another --dir.")
