"""Telling an edit of a folder's settings from an accident. A file that was cut short or put back
from a backup is still valid, and would loosen the rules without a word."""

import logging
from pathlib import Path
from typing import Literal

from fedpm_shared.errors import InputError
from fedpm_shared.store import Store

logger = logging.getLogger("fedpm")


def check_edit(path: Path, store: Store, side: Literal["client", "server"]) -> None:
    """Raise InputError for such a file, and remember any other."""
    changed, text = _version(path)
    if (stored := store.get(f"files/{path.name}")) is not None:
        stamp, _, known = stored.partition(b"\n")
        if text == known:
            return
        if known.startswith(text) or changed < int(stamp):
            fault = "is cut short" if known.startswith(text) else "is older than the one last used"
            raise InputError(
                f"{path} {fault}. Put the right one back or, if this one is right, run "
                f"`fedpm {side} repair --dir {path.parent}`."
            )
        logger.info("%s has changed.", path)
    accept_edit(path, store)


def accept_edit(path: Path, store: Store) -> None:
    store.put(f"files/{path.name}", b"%d\n%b" % _version(path))


def _version(path: Path) -> tuple[int, bytes]:
    return path.stat().st_mtime_ns, path.read_bytes().strip()
