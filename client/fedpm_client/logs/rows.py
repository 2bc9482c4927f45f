"""What all tables share: finding the columns, and turning their rows into events."""

from collections.abc import Mapping, Sequence

import polars as pl

from fedpm_client.logs.building import LogBuilder
from fedpm_client.logs.columns import USUAL_NAMES, find_columns
from fedpm_client.logs.files import MAX_FIELD_CHARACTERS
from fedpm_client.logs.names import listed, quoted
from fedpm_client.logs.timestamps import looks_like_times, without_blanks
from fedpm_shared.errors import InputError

_TIMES = ("timestamp", "start_timestamp")


class Table:
    """A table with this header, whose rows go to a builder."""

    def __init__(self, header: Sequence[str], builder: LogBuilder) -> None:
        self._builder = builder
        self._columns = find_columns(header, builder.options, builder.attributes, builder.source)
        self._seems_untimed = not (builder.options.timestamp or "timestamp" in self._columns.places)
        builder.settings |= self._columns.describe()

    @property
    def needed(self) -> list[int]:
        """The columns to read. With no times found, all are searched for some."""
        return list(range(len(self._columns.header))) if self._seems_untimed else self._columns.used

    @property
    def ends_with_time(self) -> bool:
        return len(self._columns.header) - 1 in self._columns.places.get("timestamp", ())

    def add(self, cells: Sequence[pl.Series], first_row: int) -> None:
        """`cells` has a series for each of the `needed` columns."""
        by_place = dict(zip(self.needed, cells, strict=True))
        if self._seems_untimed:
            self._refuse_unnamed_times(by_place)
        batch = pl.DataFrame(
            {
                role: self._join(role, [by_place[place] for place in places])
                for role, places in self._columns.places.items()
            }
        )
        filled = pl.any_horizontal(
            pl.col(name for name in batch.columns if name in USUAL_NAMES).is_not_null()
        )
        batch = batch.with_row_index("row", first_row)
        batch = self._keep(batch, filled, "with no case, activity or time: skipped")
        names = self._columns.describe()
        repeats_header = [pl.col(role).eq_missing(names[role]) for role in ("case", "activity")]
        batch = self._keep(
            batch, ~pl.all_horizontal(repeats_header), "repeating the header: skipped"
        )
        self._check(batch)
        if "start_timestamp" in batch:
            batch = self._with_starts(batch)
        self._builder.add(batch)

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

    def _keep(self, batch: pl.DataFrame, condition: pl.Expr, remark: str) -> pl.DataFrame:
        kept = batch.filter(condition)
        self._builder.note(len(batch) - len(kept), "row", remark)
        return kept

    def _check(self, batch: pl.DataFrame) -> None:
        source = self._builder.source
        for row in batch.filter(pl.col("case").is_null()).head(1).iter_rows(named=True):
            values = listed(str(value) for value in list(row.values())[1:] if value is not None)
            raise InputError(
                f"{source}, row {row['row']} has {values} and no case id. Fill it in or remove it."
            )
        for row in batch.filter(pl.col("activity").is_null()).head(1).iter_rows(named=True):
            raise InputError(
                f"{source}, row {row['row']} has the case {quoted(row['case'])} and no activity. "
                "Fill it in or remove it."
            )
        too_long = pl.any_horizontal(pl.col(pl.String).str.len_bytes() > MAX_FIELD_CHARACTERS)
        for row in batch.filter(too_long)["row"].head(1):
            raise InputError(f"{source}, row {row} has a field over the limit of 1 MB. Shorten it.")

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
    date, *rest = (without_blanks(part).cast(pl.String) for part in parts)
    clock = pl.concat_str(rest, separator=" ").str.replace(r"^1899-12-3[01] ", "")
    day = pl.lit(date).str.replace(r"[ T]00:00:00(\.0+)?$", "")
    joined = (
        pl.when(clock.str.contains(r"^\d+[-/.]\d+[-/.]\d+[ T]\d"))
        .then(clock)
        .otherwise(pl.concat_str(day, clock, separator=" ", ignore_nulls=True))
    )
    return without_blanks(pl.select(joined).to_series())
