"""A job works on the log as it was when the site joined it, however the source grows meanwhile
and however often the site restarts."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.raw import EventKind, RawLog, Reading
from fedpm_shared.files import replacing
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

_TAKEN = "snapshot"


class _Heading(BaseModel):
    activities: tuple[str, ...]
    finished_is_guess: bool
    kinds: tuple[EventKind, ...]
    reading: Reading
    options: ReadOptions
    plan: ReadingPlan


@dataclass(frozen=True)
class Snapshots:
    folder: Path

    def of(self, job: str, store: Store, read: Callable[[], RawLog]) -> RawLog:
        """Raises RefusalError if the job has had a snapshot that is now lost."""
        if store.get(_TAKEN) is None:
            _write(log := read(), self._file(job))
            store.put(_TAKEN, b"")
            return log
        try:
            return _read(self._file(job))
        except OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile:
            raise RefusalError(Rule.CHANGED) from None

    def drop(self, job: str) -> None:
        self._file(job).unlink(missing_ok=True)

    def _file(self, job: str) -> Path:
        return self.folder / f"{job}.npz"


def _write(raw: RawLog, path: Path) -> None:
    log = raw.log
    parts = vars(raw) | vars(log)
    heading = _Heading(**{name: parts[name] for name in _Heading.model_fields})
    arrays = {name: parts[name] for name in ("offsets", "codes", "times", "finished")}
    arrays |= {"case_ids": _packed(log.case_ids.to_frame()), "attributes": _packed(log.attributes)}
    arrays["heading"] = np.frombuffer(
        heading.model_dump_json(exclude_unset=True).encode(), np.uint8
    )
    with replacing(path, private=True) as file:
        np.savez(file, allow_pickle=False, **{n: a for n, a in arrays.items() if a is not None})


def _read(path: Path) -> RawLog:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        heading = _Heading.model_validate_json(stored["heading"].tobytes())
        log = EventLog(
            pl.read_ipc(stored["case_ids"].tobytes()).to_series(),
            stored["offsets"],
            heading.activities,
            stored["codes"],
            stored.get("times"),
            stored["finished"],
            pl.read_ipc(stored["attributes"].tobytes()),
            heading.finished_is_guess,
        )
    return RawLog(log, heading.kinds, heading.reading, heading.options, heading.plan)


def _packed(frame: pl.DataFrame) -> NDArray[np.uint8]:
    frame.write_ipc(buffer := io.BytesIO(), compression="lz4")
    return np.frombuffer(buffer.getbuffer(), np.uint8)
