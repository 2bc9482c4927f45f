"""What a user may give as a log, and the parts that it consists of."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from glob import iglob
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO

from fedpm_client.logs.databases.address import Address, is_url, without_password
from fedpm_shared.errors import InputError

STANDARD_INPUT = "-"
MAX_STREAM_BYTES = 4 * 2**30
MAX_FILES = 100_000

_NO_LOG = re.compile(
    r"[_~].*|(?:readme|licen[cs]e|changelog)(?:\W.*)?|thumbs\.db|.*(?:~|-wal|-shm|-journal)"
    r"|.*\.(?:md|pdf|docx?|pptx?|html?|png|jpe?g|svg|ini|toml|ya?ml|sql|py|sh|bak|tmp|part|wal"
    r"|crc|md5|sha\d*|lock|crdownload)",
    re.IGNORECASE,
)
"""Any other file in a folder must be a log, so that none is left out unnoticed."""


@dataclass(frozen=True)
class Stream:
    """All that came through standard input or a pipe, which can be read only once."""

    name: str
    content: bytes = field(repr=False)


def held(source: object) -> object:
    """The same source, in a form that can be read many times."""
    if isinstance(source, list | tuple | Iterator):
        items = list(source)
        return items if is_events(items) else [held(item) for item in items]
    if not isinstance(source, str | PathLike) or is_url(source):
        return source
    if str(source) == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- reads a log from standard input. Pipe one into the command.")
        return _drained(sys.stdin.buffer, source_name(source))
    if (path := Path(source).expanduser()).is_fifo():
        with path.open("rb") as pipe:
            return _drained(pipe, str(source))
    return source


def is_events(source: object) -> bool:
    """Whether it is a list of event dicts, which is one log and not several."""
    return isinstance(source, list | tuple) and bool(source) and isinstance(source[0], Mapping)


def source_name(source: object) -> str:
    """What messages call a source. It holds no password."""
    if isinstance(source, Stream):
        return source.name
    if isinstance(source, str | PathLike):
        return "standard input" if str(source) == STANDARD_INPUT else without_password(str(source))
    if is_events(source):
        return "the list of events"
    if isinstance(source, list | tuple):
        more = f" and {len(source) - 1:,} more" if len(source) > 1 else ""
        return f"{source_name(source[0])}{more}" if source else "the empty list"
    return "pm4py EventLog" if _is_pm4py(source) else type(source).__name__.replace("Lazy", "Data")


def source_files(source: object) -> list[Path]:
    """The files whose content decides the events. A server, a stream or a frame has none."""
    if isinstance(source, list | tuple) and not is_events(source):
        return [file for item in source for file in source_files(item)]
    if not isinstance(source, str | PathLike) or str(source) == STANDARD_INPUT:
        return []
    files = [part for part in parts_of(source)[0] if isinstance(part, Path)]
    # A database keeps its latest rows in a file beside its own.
    journals = (Path(f"{file}{ending}") for file in files for ending in ("-wal", ".wal"))
    return [*files, *(path for path in journals if path.is_file() and path.stat().st_size)]


def parts_of(source: object) -> tuple[list[object], list[str]]:
    """Each file as a `Path`, each server as an `Address` and all else as it is, in order. Also
    the names of what a folder holds besides."""
    if isinstance(source, list | tuple) and not is_events(source):
        found = [parts_of(item) for item in source]
        return [p for parts, _ in found for p in parts], [n for _, names in found for n in names]
    if not isinstance(source, str | PathLike):
        return [source], []
    if is_url(source):
        address = Address.parse(source)
        return [address.file or address], []
    path = Path(source).expanduser()
    # Unlike pathlib, os.path takes a name that is too long as one that does not exist.
    if os.path.isdir(path):  # noqa: PTH112
        files = _limited(_below(path), source)
    elif "*" in str(source) and not os.path.exists(path):  # noqa: PTH110
        matches = map(Path, iglob(str(path).replace("[", "[[]"), recursive=True))  # noqa: PTH207
        files = _limited(filter(Path.is_file, matches), source)
    else:
        return [path], []
    logs = [file for file in files if not _NO_LOG.fullmatch(file.name)]
    if not logs:
        raise InputError(f"{source} holds no log. Check the path, or give a file.")
    return [*logs], [file.name for file in files if _NO_LOG.fullmatch(file.name)]


def absolute(source: object) -> object:
    """The same source from any working folder."""
    if isinstance(source, list) and not is_events(source):
        return [absolute(item) for item in source]
    if isinstance(source, str | PathLike) and not is_url(source):
        return Path(source).expanduser().absolute()
    return source


def _is_pm4py(source: object) -> bool:
    return hasattr(type(source), "classifiers")


def _below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in folder.walk(on_error=refuse, follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        yield from (parent / name for name in names if not name.startswith("."))


def _limited(files: Iterator[Path], source: object) -> list[Path]:
    """Sorted as people count: part-2 comes before part-10."""
    found = [file for _, file in zip(range(MAX_FILES + 1), files, strict=False)]
    if len(found) > MAX_FILES:
        raise InputError(f"{source} holds over {MAX_FILES:,} files. Give the folder of one log.")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _drained(stream: IO[bytes], name: str) -> Stream:
    content = BytesIO()
    while content.write(stream.read(2**24)):
        if content.tell() > MAX_STREAM_BYTES:
            raise InputError(f"{name} is over the limit of 4 GB. Save it, and give the file.")
    return Stream(name, content.getvalue())
