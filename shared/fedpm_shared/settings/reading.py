"""How a file is read. Each site sets this for itself, and it never leaves the site."""

import codecs
import zoneinfo
from pathlib import Path

from pydantic import Field, field_validator

from fedpm_shared.settings.base import Settings

DATE_ORDERS = ("day-first", "month-first", "year-first")
NUMBER_FORMATS = ("seconds", "milliseconds", "excel")


class ReadOptions(Settings):
    case: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column of case ids, where it has an unusual name. A+B joins two columns."""
    activity: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column or XES attribute of activities. A+B joins two."""
    timestamp: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column of completion times, or none to keep the order of the file. A+B joins a date
    and a time."""
    start_timestamp: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column of start times, which stand in where a row has no completion time."""
    transition: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column of lifecycle transitions, such as start and complete, or none."""
    classifier: str | None = None
    """Name activities by this classifier of an XES file."""
    sheet: str | None = None
    """The sheet of a workbook, where several hold a log."""
    time_format: str | None = None
    """How times are spelled: day-first, month-first, year-first, seconds, milliseconds, excel,
    or a pattern such as '%d/%m/%Y %H:%M'. By default it is found from the whole column."""
    timezone: str = "UTC"
    """The zone of times that name none, such as Europe/Berlin."""
    encoding: str | None = None
    """The text encoding, such as cp1252. By default it is detected."""
    complete_when: str | None = None
    """Which cases are finished: always, ATTRIBUTE=VALUE, or last activities separated by commas.
    By default a case is open if, at the end of the log, it was still likely to go on."""
    rename: Path | None = None
    """A table with two columns: a local activity name, and the shared name that it takes."""
    collapse_repeats: bool = False
    """Make one event of consecutive events that have the same name after renaming."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name.upper() == "UTC":
            return "UTC"
        for zone in zoneinfo.available_timezones():
            if zone.lower() == name.lower():
                return zone
        raise ValueError(f"{name!r} is no time zone. Give a name such as Europe/Berlin")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "a".encode(codecs.lookup(name).name)
        except LookupError, UnicodeError:
            raise ValueError(f"{name!r} is no text encoding. Try utf-8 or cp1252") from None
        return name

    @field_validator("time_format")
    @classmethod
    def _known_format(cls, spelling: str | None) -> str | None:
        if spelling is None or "%" in spelling or spelling in DATE_ORDERS + NUMBER_FORMATS:
            return spelling
        names = ", ".join(DATE_ORDERS + NUMBER_FORMATS)
        raise ValueError(f"Give one of {names}, or a pattern such as '%d/%m/%Y %H:%M'")

    @field_validator("rename")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        """A site stores its options, and may start in another folder."""
        return path and path.expanduser().absolute()


class ReadingPlan(ReadOptions):
    """The options, with all filled in that was worked out from a whole log. A few rows do not
    show such things, and are read alike under it."""

    own_statuses: bool | None = None
    """Whether the transitions are statuses of the log's own, and no standard lifecycle."""
