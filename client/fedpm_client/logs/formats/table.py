"""What all tables share: finding the columns, and turning their rows into events."""

from collections.abc import Mapping, Sequence

import polars as pl

from fedpm_client.logs.formats.columns import USUAL_NAMES, find_columns
from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import listed, quoted
from fedpm_client.logs.times.time_column import looks_like_times, without_blanks
from fedpm_shared.errors import InputError

BATCH_ROWS = 2**19
_TIMES = ("timestamp", "start_timestamp")


class Table:
    """A table with this header, whose rows go to a builder."""

    def __init__(self, header: Sequence[str], builder: LogBuilder) -> None:
        self._builder = builder
        self._columns = find_columns(header, builder.options, builder.attributes, builder.source)
        self._seems_untimed = not (builder.options.timestamp or "timestamp" in self._columns.places)
        builder.settings |= self._columns.describe()
        builder.found |= self._columns.named("+")

    @property
    def needed(self) -> list[int]:
        """The columns to read. With no times found, all are searched for some."""
        return list(range(len(self._columns.header))) if self._seems_untimed else self._columns.used

    def add_all(self, columns: Sequence[pl.Series], first_row: int = 1) -> None:
        for start in range(0, len(columns[0]), BATCH_ROWS):
            cells = [column.slice(start, BATCH_ROWS) for column in columns]
            self._builder.add(self.batch(cells, first_row + start))

    @property
    def ends_with_time(self) -> bool:
        return len(self._columns.header) - 1 in self._columns.places.get("timestamp", ())

    def batch(self, cells: Sequence[pl.Series], first_row: int) -> pl.DataFrame:
        """Rows as the builder takes them. `cells` has a series for each `needed` column."""
        by_place = dict(zip(self.needed, cells, strict=True))
        if self._seems_untimed:
            self._refuse_unnamed_times(by_place)
        batch = pl.DataFrame(
            {
                role: self._join(role, [by_place[place] for place in places])
                for role, places in self._columns.places.items()
            }
        )
        batch = batch.with_row_index("row", first_row)
        names = self._columns.describe()
        if (
            batch["case"].has_nulls()
            or batch["activity"].has_nulls()
            or names["case"] in batch["case"]
        ):
            batch = self._only_events(batch)
        self._check_lengths(batch)
        return self._with_starts(batch) if "start_timestamp" in batch else batch

    def _join(self, role: str, parts: list[pl.Series]) -> pl.Series:
        try:
            if role in _TIMES:
                return without_blanks(parts[0]) if len(parts) == 1 else _date_and_time(parts)
            texts = [_as_text(part) for part in parts]
        except pl.exceptions.PolarsError:
            names = listed(self._columns.header[place] for place in self._columns.places[role])
            raise InputError(
                f"{self._builder.source}: {names} must hold text or numbers or times. Convert it."
            ) from None
        if len(texts) > 1:
            joined = pl.concat_str(texts, separator="+", ignore_nulls=role != "case")
            return pl.select(joined).to_series().replace("", None)
        return texts[0]

    def _only_events(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Skip the rows that are no events, and refuse those that are part of one."""
        source, names = self._builder.source, self._columns.describe()
        roles = pl.col(name for name in batch.columns if name in USUAL_NAMES)
        is_header = [pl.col(role).eq_missing(names[role]) for role in ("case", "activity")]
        for remark, skipped in (
            ("with no case, activity or time", pl.all_horizontal(roles.is_null())),
            ("repeating the header", pl.all_horizontal(is_header)),
        ):
            rows, batch = len(batch), batch.filter(~skipped)
            self._builder.note(rows - len(batch), "row", f"{remark}: skipped")
        for index in batch["case"].is_null().arg_true().head(1):
            row, *values = batch.row(index)
            held = listed(str(value) for value in values if value is not None)
            raise InputError(
                f"{source}, row {row} has {held} and no case id. Fill it in or remove it."
            )
        for index in batch["activity"].is_null().arg_true().head(1):
            raise InputError(
                f"{source}, row {batch['row'][index]} has the case {quoted(batch['case'][index])} "
                "and no activity. Fill it in or remove it."
            )
        return batch

    def _check_lengths(self, batch: pl.DataFrame) -> None:
        for texts in batch.select(pl.col(pl.String)):
            for index in (texts.str.len_bytes() > MAX_FIELD_CHARACTERS).arg_true().head(1):
                raise InputError(
                    f"{self._builder.source}, row {batch['row'][index]} has a field over the "
                    "limit of 1 MB. Shorten it."
                )

    def _with_starts(self, batch: pl.DataFrame) -> pl.DataFrame:
        """An activity that has not been completed takes its start time."""
        ends, starts = batch["timestamp"], batch["start_timestamp"]
        if count := int((ends.is_null() & starts.is_not_null()).sum()):
            self._builder.note(count, "row", "with no completion time: placed at the start time")
            if ends.dtype != starts.dtype:
                ends, starts = ends.cast(pl.String), starts.cast(pl.String)
            batch = batch.with_columns(timestamp=ends.fill_null(starts))
        return batch.drop("start_timestamp")

    def _refuse_unnamed_times(self, by_place: Mapping[int, pl.Series]) -> None:
        """Taking such a table in file order would be wrong without a word."""
        header = self._columns.header
        unused = sorted(set(by_place) - set(self._columns.used))
        if dated := [header[place] for place in unused if looks_like_times(by_place[place])]:
            raise InputError(
                f"Cannot tell which column of {self._builder.source} holds the time. Its columns "
                f"are {listed(filter(None, header))}, and {listed(dated)} may. Name it with "
                "--timestamp, or give --timestamp none to keep the order of the file."
            )


def _as_text(values: pl.Series) -> pl.Series:
    """Null where blank. A frame holds whole numbers as floats if one is missing."""
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    texts = values.cast(pl.String).str.strip_chars()
    return texts if texts.str.len_bytes().min() else texts.replace("", None)


def _date_and_time(parts: list[pl.Series]) -> pl.Series:
    """A spreadsheet gives a date a clock of zeros, and a clock a date before 1900."""
    date, *rest = (without_blanks(part).cast(pl.String).str.strip_chars() for part in parts)
    clock = pl.concat_str(rest, separator=" ").str.replace(r"^1899-12-3[01] ", "")
    day = pl.lit(date).str.replace(r"[ T]00:00:00(\.0+)?$", "")
    joined = (
        pl.when(clock.str.contains(r"^\d+[-/.]\d+[-/.]\d+[ T]\d"))
        .then(clock)
        .otherwise(pl.concat_str(day, clock, separator=" ", ignore_nulls=True))
    )
    return without_blanks(pl.select(joined).to_series())
