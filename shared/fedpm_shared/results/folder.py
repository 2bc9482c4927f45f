"""A job's folder: written whole or not at all, and never over files that fedpm did not write."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from fedpm_shared.errors import InputError
from fedpm_shared.files import sync_folder, write_file, writing
from fedpm_shared.results.outcome import RESULT_FILE
from fedpm_shared.results.plans import PLANS_FILE

MANIFEST = ".fedpm-files.json"


def check_writable(folder: Path) -> None:
    """Refuse a folder that `write_folder` would refuse. Call it before the work starts."""
    if str(folder) == "-":
        raise InputError("A result is a folder, so it cannot go to standard output. Name one.")
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"You are working in {folder}. Choose a folder of its own with --out.")
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder. Choose another --out.")
    # The result is built beside its folder, and then takes its place in one step.
    beside = folder.parent if folder.exists() else nearest
    if folder.is_mount() or not os.access(beside, os.W_OK):
        raise InputError(
            f"fedpm cannot make or replace {folder}. Choose a folder inside one that you can "
            "write to with --out."
        )
    written = _manifest(folder)
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if (path.is_dir() and not path.is_symlink()) or name == MANIFEST:
            continue
        if path.is_symlink() or name not in written or written[name] != _digest(path.read_bytes()):
            raise InputError(
                f"{folder} holds {name}, which is not part of an earlier result or has changed "
                "since, and would be lost. Choose another --out."
            )


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold exactly these files. It replaces an earlier, untouched result."""
    check_writable(folder)
    with writing(folder):
        _replace(folder.resolve(), files)


def with_manifest(files: Mapping[str, bytes]) -> dict[str, bytes]:
    manifest = {"format": 1, "files": {name: _digest(data) for name, data in files.items()}}
    return {**files, MANIFEST: json.dumps(manifest, indent=1).encode()}


def _replace(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        for name, data in with_manifest(files).items():
            write_file(_inside(new, name), data)
        if folder.exists():
            shutil.copymode(folder, new)
            folder.rename(old)
        new.rename(folder)
        sync_folder(folder.parent)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(scratch)


def read_folder(folder: Path) -> dict[str, bytes]:
    """result.json, the reading plans and the models of a job's folder."""
    if not (folder / RESULT_FILE).is_file():
        raise InputError(f"{folder} holds no {RESULT_FILE}. Give the --out folder of a job.")
    paths = [
        folder / RESULT_FILE,
        *folder.glob(PLANS_FILE),
        *sorted((folder / "models").glob("*.*")),
    ]
    return {path.relative_to(folder).as_posix(): read_unchanged(path) for path in paths}


def read_unchanged(path: Path) -> bytes:
    """A file of a job's folder, checked against the hash that lies beside it. An .sdfa file is
    text for people to edit, and its counts are kept apart."""
    data, path = path.read_bytes(), path.resolve()
    folder = path.parents[path.parent.name == "models"]
    if path.suffix == ".sdfa" or not (folder / MANIFEST).exists():
        return data
    hashes = _manifest(folder)
    if not hashes or hashes.get(path.relative_to(folder).as_posix()) not in (None, _digest(data)):
        raise InputError(
            f"{path} is damaged or was changed: it does not match {MANIFEST}. Copy or fetch the "
            f"result again. If you changed it on purpose, delete {folder / MANIFEST}."
        )
    return data


def _inside(folder: Path, name: str) -> Path:
    # At a site, these names come from the coordinator.
    if PurePosixPath(name).is_absolute() or ".." in name or "\\" in name or ":" in name:
        raise InputError(f"The result names a file outside its folder: {name!r}.")
    return folder / name


def _manifest(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
