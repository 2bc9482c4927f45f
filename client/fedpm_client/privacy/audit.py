"""The site's own record of every message that left it."""

import os
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file, writing
from fedpm_shared.settings.job import DEFAULT_LOG


class AuditEntry(BaseModel):
    format: Literal[1] = 1
    time: datetime
    job: str
    submitter: str = ""
    """Who asked for the job, as the coordinator says."""
    log: str = DEFAULT_LOG
    step: str
    kind: str
    size: int
    sha256: str
    fewest_cases: int | None = None
    """The fewest distinct cases behind anything in the message."""
    held_back: dict[str, int] = {}
    sample: str = ""
    """Names the sample of cases that it was taken from."""
    cost: tuple[float, float] | None = None
    """The epsilon and delta that its job was charged."""
    number: int = 0
    """Its place in the log, which site.db holds too. 0 in the entries of 0.1.0."""


Recorder = Callable[[AuditEntry], None]


class AuditLog:
    """A file of JSON lines that is only ever appended to."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def record(self, entry: AuditEntry) -> None:
        """Returns once the entry is on disk. If it raises, the message must not be sent."""
        if not self.path.exists():
            write_file(self.path, b"", private=True)
        with writing(self.path), self.path.open("ab+") as file:
            # A crash can leave half a line, which must not swallow this one.
            file.seek(max(file.tell() - 1, 0))
            separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(separator + entry.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def entries(self) -> Iterator[AuditEntry | str]:
        """Each entry, oldest first, or for a damaged line a note that says so."""
        if not self.path.exists():
            return
        try:
            with self.path.open("rb") as file:
                for number, line in enumerate(file, start=1):
                    try:
                        yield AuditEntry.model_validate_json(line)
                    except ValidationError:
                        yield f"Line {number} of {self.path} is damaged."
        except OSError as error:
            raise InputError(f"Cannot read the audit log: {error}.") from None
