"""The one way of writing a file: whole or not at all."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fedpm_shared.errors import StorageError

_PROBE_BYTES = 2**20


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A failure in the block is a StorageError that names `path`, whichever draft it met."""
    try:
        yield
    except OSError as error:
        cause = error.__cause__ if isinstance(error, StorageError) else error
        if not isinstance(cause, OSError):
            raise
        # By its text, since polars gives no errno.
        is_full = any(os.strerror(code) in str(cause) for code in (errno.ENOSPC, errno.EDQUOT))
        reason = "the disk is full. Free some space" if is_full else cause.strerror or cause
        failure = StorageError(f"Cannot write {path}: {reason}.")
        failure.strerror = str(reason)
        raise failure from cause


def check_room(folder: Path) -> None:
    """Raises StorageError unless the folder takes a new file. Free space would not show a quota."""
    with writing(folder), tempfile.TemporaryFile(dir=folder) as file:
        file.write(os.urandom(_PROBE_BYTES))
        file.flush()


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends, and is then on disk. Only its
    owner can read a `private` one."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.parent / f".{path.name[:200]}-{secrets.token_hex(4)}"
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            sync_folder(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    """Without this, a power cut can undo a rename. Windows cannot open a folder, nor needs to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
