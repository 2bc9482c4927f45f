"""How a log is read. Each site sets this for itself, and it never leaves the site."""

import codecs
import zoneinfo
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from fedpm_shared.settings.base import Settings

DATE_ORDERS = ("day-first", "month-first", "year-first")
NUMBER_FORMATS = ("seconds", "milliseconds", "excel")
_MANY = (list, tuple)


class ReadOptions(Settings):
    table: str | None = Field(default=None, json_schema_extra={"metavar": "NAME"})
    """The table or view of a database that holds the events."""
    query: str | None = Field(default=None, repr=False, json_schema_extra={"metavar": "SQL"})
    """A SELECT that gives a database's events, one in each row."""
    case: str | None = Field(default=None, json_schema_extra={"metavar": "COLUMN"})
    """The column of case ids, where it has an unusual name. A+B joins two columns. In an OCEL
    log, the type of object to follow."""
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
    newest_first: bool | None = None
    """Whether rows with one timestamp are listed backwards. By default they are taken so in a
    file whose times run backwards."""
    complete_when: str | None = None
    """Which cases are finished: always, ATTRIBUTE=VALUE, or last activities separated by commas.
    By default a case is open if, at the end of the log, it was still likely to go on."""
    rename: Path | None = None
    """A table with two columns: a local activity name, and the shared name that it takes. A *
    in a local name stands for any text."""
    rename_activity: tuple[tuple[str, str], ...] = ()
    """One row of such a table, as LOCAL=SHARED. Repeat the option for each."""
    collapse_repeats: bool = False
    """Make one event of consecutive events that have the same name after renaming."""

    @model_validator(mode="before")
    @classmethod
    def _table_as_dict(cls, values: object) -> object:
        """In Python, `rename` may be the table itself."""
        if not isinstance(values, Mapping) or not isinstance(values.get("rename"), Mapping):
            return values
        rows = [*values["rename"].items(), *_rows(values.get("rename_activity", ()))]
        return {**values, "rename": None, "rename_activity": rows}

    @model_validator(mode="after")
    def _table_or_query(self) -> Self:
        if self.table and self.query:
            raise ValueError("Give --table or --query, and not both")
        return self

    @field_validator("rename_activity", mode="before")
    @classmethod
    def _pairs(cls, given: object) -> list[tuple[str, ...]]:
        """Activities may be numbers."""
        pairs = []
        for row in _rows(given):
            pair = row.rsplit("=", 1) if isinstance(row, str) else row
            names = [n for n in pair if isinstance(n, str | int)] if isinstance(pair, _MANY) else []
            if len(names) != 2 or not all(str(name).strip() for name in names):
                raise ValueError(f"{row!r} is not a local name and a shared name, as LOCAL=SHARED")
            pairs.append(tuple(map(str, names)))
        return pairs

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name.upper() == "UTC":
            return "UTC"
        if name.lower() not in time_zones():
            raise ValueError(f"{name!r} is no time zone. Give a name such as Europe/Berlin")
        return time_zones()[name.lower()]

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
    show such things, and are read alike under it. It says how to read and not what, so it has no
    `table` or `query`, and it holds the rows of `rename` in place of their file."""

    own_statuses: bool | None = None
    """Whether the transitions are statuses of the log's own, and no standard lifecycle."""
    guessed_encoding: str | None = None
    """It stands in for another guess, in a file that is not Unicode."""
    clock_digits: int | None = None
    """In a column of clocks that are plain numbers: 4 for HHMM, or 6 for HHMMSS."""
    real_dates: tuple[str, ...] | None = None
    """Dates such as 1970-01-01 that are no placeholders here, since the log lies around them."""
    literal_names: tuple[str, ...] | None = None
    """Local names with a * that are the log's own activities, and so no patterns."""

    @classmethod
    def of(cls, options: ReadOptions, **more: object) -> ReadingPlan:
        """From values that have been checked already."""
        return _BLANK_PLAN.model_copy(update=options.given() | more)

    def without(self, *names: str) -> ReadingPlan:
        kept = {name: value for name, value in self.given().items() if name not in names}
        return _BLANK_PLAN.model_copy(update=kept)

    @property
    def is_settled(self) -> bool:
        """Whether it comes from a whole log, so that a few rows must not decide anything anew."""
        return self.own_statuses is not None


@cache
def time_zones() -> dict[str, str]:
    """By their names in lower case."""
    return {zone.lower(): zone for zone in zoneinfo.available_timezones()}


def _rows(given: object) -> list[object]:
    if isinstance(given, Mapping):
        return list(given.items())
    return list(given) if isinstance(given, _MANY) else [given]


_BLANK_PLAN = ReadingPlan()
