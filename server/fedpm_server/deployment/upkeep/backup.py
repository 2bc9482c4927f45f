"""A backup: one zip file of the settings, the CA and the database, as they were at one moment."""

import shutil
import tempfile
import zipfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from pydantic import AwareDatetime, BaseModel

from fedpm_server.deployment.certificate import own_authority
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.records import Records
from fedpm_server.deployment.schema import FORMATS
from fedpm_shared import __version__
from fedpm_shared.database import Database
from fedpm_shared.errors import InputError
from fedpm_shared.files import replacing

_LABEL = "fedpm-backup.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class Label(BaseModel):
    format: int = 1
    version: str = __version__
    made: AwareDatetime


def write_backup(records: Records, file: BinaryIO) -> None:
    """It holds no token and no checkpoint. A folder that is not whole gives no backup."""
    folder, label = records.folder, Label(made=datetime.now(UTC))
    kept = [folder.settings_file, folder.authority_file]
    folder.authority()
    if folder.settings().certificate is None:
        own_authority(folder)
        kept.append(folder.authority_key_file)
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        records.database.copy_to(snapshot := Path(scratch, folder.database_file.name))
        Database(snapshot, FORMATS, f"So is {folder.database_file}. {folder.restoring}").close()
        archive.writestr(_LABEL, label.model_dump_json())
        for path in (*kept, snapshot):
            archive.write(path, path.name)


def check_replaceable(path: Path) -> None:
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, _LABEL).exists()):
        raise InputError(f"{path} exists, and is not a backup. Choose another --out.")


def unpack_backup(backup: Path, into: ServerFolder) -> Label:
    """Takes only the files that it knows by name."""
    wanted = (into.settings_file, into.authority_file, into.authority_key_file, into.database_file)
    try:
        with zipfile.ZipFile(backup) as archive:
            label = Label.model_validate_json(archive.read(_LABEL))
            if label.format > 1:
                raise InputError(f"{backup} was made by a newer fedpm. Upgrade to restore it.")
            for path in wanted:
                if path != into.authority_key_file or path.name in archive.namelist():
                    with archive.open(path.name) as packed, replacing(path, private=True) as file:
                        shutil.copyfileobj(packed, file)
    except _UNREADABLE:
        raise InputError(f"{backup} is damaged, or not from `fedpm server backup`.") from None
    except FileNotFoundError, IsADirectoryError:
        raise InputError(f"There is no file {backup}.") from None
    return label
