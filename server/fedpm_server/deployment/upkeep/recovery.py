"""Getting a coordinator going again: from a backup, or after an accident to a small file."""

import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from fedpm_server.deployment.access.revocations import (
    MarksFile,
    Revocations,
    origin_of,
    start_new_origin,
)
from fedpm_server.deployment.access.roles import OPERATOR
from fedpm_server.deployment.certificate import own_authority
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.history import UNFINISHED
from fedpm_server.deployment.records import Records
from fedpm_server.deployment.upkeep.backup import unpack_backup
from fedpm_shared.deployment.edits import accept_edit
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.errors import InputError
from fedpm_shared.files import sync_folder, write_file, writing
from fedpm_shared.store import Store


def restore_backup(backup: Path, folder: ServerFolder) -> list[str]:
    """Tells what was done. The folder changes only once the backup has proved whole."""
    with writing(folder.path):
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        sole_use(folder.path),
        writing(folder.path),
        tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder.path) as scratch,
    ):
        staged = ServerFolder(Path(scratch))
        label = unpack_backup(backup, staged)
        if staged.settings().certificate is None:
            own_authority(staged)
        done = [f"Restored the backup of {label.made:%F %R} UTC."]
        done += _make_safe(staged, folder)
        if aside := _move_aside(folder):
            done.append(f"The files that it replaces are in {aside}.")
        # The settings go last, since nothing starts without them.
        for path in sorted(staged.path.iterdir(), key=lambda path: path == staged.settings_file):
            path.rename(folder.path / path.name)
        sync_folder(folder.path)
    return done


def repair_folder(folder: ServerFolder) -> list[str]:
    """Accept server.toml as it is, and replace an operator.token that cannot be used."""
    records, done = Records(folder), ["The coordinator will use server.toml as it is now."]
    accept_edit(folder.settings_file, Store(records.database))
    try:
        records.accept_operator_token()
    except InputError:
        records.renew_operator_token()
        done.append(f"Wrote a new {folder.token_file}. Copies of the last one no longer work.")
    return done


def _make_safe(staged: ServerFolder, folder: ServerFolder) -> list[str]:
    """Let nobody in whom the backup admits and who may have been revoked since."""
    with closing(staged.database()) as database:
        later = MarksFile.read(folder.revocations_file)
        revoked = Revocations(database, staged.revocations_file).reconcile(
            later.marks if later else ()
        )
        if not (is_informed := later is not None and later.origin == origin_of(database)):
            # Nor does this folder know any more when the same backup is restored here again.
            start_new_origin(database)
    done = [f"Revoked since, and so still revoked: {', '.join(revoked)}."] if revoked else []
    records = Records(staged)
    with closing(records.database):
        if later and is_informed:
            records.revocations.keep(later.marks)
            with suppress(InputError):
                write_file(staged.token_file, folder.token().encode(), private=True)
        else:
            done += _put_on_hold(records, folder)
        try:
            records.accept_operator_token()
        except InputError:
            records.renew_operator_token()
            done.append("operator.token is new, so copies of the last one no longer work.")
        accept_edit(staged.settings_file, Store(records.database))
        for entry in (unfinished := records.history.jobs(UNFINISHED)):
            records.history.abandon(entry, "The coordinator was restored from a backup.")
    if unfinished:
        jobs = ", ".join(entry.id for entry in unfinished)
        done.append(f"The sites may be further with these jobs, so they are cancelled: {jobs}.")
    return done


def _put_on_hold(records: Records, folder: ServerFolder) -> list[str]:
    done = [f"Nothing in {folder.path} shows what was revoked after that."]
    if sites := records.registry.hold_all():
        done.append(
            f"So these sites are on hold: {', '.join(sites)}. For each that still belongs, run "
            f"`fedpm server readmit NAME --dir {folder.path}`. Open invites are withdrawn."
        )
    people = [
        name
        for name, token in records.tokens.latest().items()
        if not token.revoked and name != OPERATOR.name
    ]
    for name in people:
        records.tokens.revoke(name)
    if people:
        done.append(f"These tokens are revoked, so add them again: {', '.join(people)}.")
    return done


def _move_aside(folder: ServerFolder) -> Path | None:
    databases = (folder.database_file, folder.journals_file)
    files = (
        *(folder.settings_file, folder.authority_file, folder.authority_key_file),
        *(folder.issued_file, folder.token_file, folder.revocations_file),
        *databases,
        *(Path(f"{path}-journal") for path in databases),
    )
    if not (present := [path for path in files if path.exists()]):
        return None
    prefix = f"replaced-{datetime.now():%Y%m%d}-"
    aside = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.path))
    for path in present:
        path.rename(aside / path.name)
    return aside
