"""What all tables share: finding the columns, and turning their rows into events."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import polars as pl

from fedpm_client.logs.cases import lifecycle
from fedpm_client.logs.formats.columns import MAX_TITLE_ROWS, find_columns, other_times, plain
from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS
from fedpm_client.logs.formats.stray_rows import StrayRows
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import listed
from fedpm_client.logs.ocel.object_columns import object_type, row_for_each_object
from fedpm_client.logs.times.placeholders import without_blanks
from fedpm_client.logs.times.time_column import looks_like_times
from fedpm_client.logs.values import as_column, as_texts
from fedpm_shared.errors import InputError

BATCH_ROWS = 2**17
SAMPLE_ROWS = MAX_TITLE_ROWS
_TIMES = ("timestamp", "start_timestamp")

type Sample = Callable[[], Sequence[pl.Series | Sequence[object]]]
"""Gives every column, with at least its first values."""


class Table:
    """A table with this header, whose rows go to a builder."""

    def __init__(self, header: Sequence[str], builder: LogBuilder, sample: Sample | None) -> None:
        self._builder, options = builder, builder.options
        self._columns = find_columns(header, options, builder.attributes, builder.source)
        if not options.is_settled:
            self._look_at_other_columns(sample)
        places = self._columns.places
        self._seems_untimed = not (options.timestamp or "timestamp" in places)
        self._names = self._columns.describe()
        builder.notes.settings |= self._names
        builder.notes.found |= self._columns.named("+")
        self._strays = StrayRows(self._names, builder)

    @property
    def needed(self) -> list[int]:
        """The columns to read. With no times found, all are searched for some."""
        return list(range(len(self._columns.header))) if self._seems_untimed else self._columns.used

    @property
    def ends_with_time(self) -> bool:
        return len(self._columns.header) - 1 in self._columns.places.get("timestamp", ())

    def add_all(self, columns: Sequence[pl.Series], first_row: int = 1) -> None:
        for start in range(0, len(columns[0]), BATCH_ROWS):
            cells = [column.slice(start, BATCH_ROWS) for column in columns]
            self._builder.add(self.batch(cells, first_row + start))

    def add_frame(self, frame: pl.DataFrame | pl.LazyFrame) -> None:
        """One with all the columns. A lazy one is never held whole."""
        if isinstance(frame, pl.DataFrame):
            self.add_all([frame.to_series(place) for place in self.needed])
            return
        row = 1
        for part in frame.select(pl.nth(self.needed)).collect_batches(chunk_size=BATCH_ROWS):
            self.add_all(part.get_columns(), row)
            row += len(part)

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
        ).with_row_index("row", first_row)
        if object_type(self._names["case"]):
            batch = row_for_each_object(batch, self._names["case"], self._builder.notes)
        batch = self._strays.only_events(batch)
        self._check_lengths(batch)
        return batch

    def _look_at_other_columns(self, sample: Sample | None) -> None:
        """For what only their values tell. The builder checks it against the whole log."""
        builder, columns = self._builder, self._columns
        seeks_transition = not builder.options.transition and "transition" not in columns.places
        seeks_times = not builder.options.timestamp and columns.has_time_of_an_end
        if seeks_times:
            builder.other_times |= dict.fromkeys(other_times(columns, builder.options), True)
        taken = {place for role in columns.named("") for place in columns.places[role]}
        if not sample or not (seeks_transition or seeks_times) or len(taken) == len(columns.header):
            return
        firsts = {
            place: list(islice(values, SAMPLE_ROWS))
            for place, values in enumerate(sample())
            if place not in taken and columns.header.count(columns.header[place]) == 1
        }
        likeness = {place: lifecycle.likeness(values) for place, values in firsts.items()}
        if seeks_transition and any(likeness.values()):
            columns.places["transition"] = (max(likeness, key=likeness.__getitem__),)
            builder.guesses_transition = True
        for place, values in firsts.items() if seeks_times else ():
            if looks_like_times(as_column(values)):
                builder.other_times.setdefault(columns.header[place], False)

    def _join(self, role: str, parts: list[pl.Series]) -> pl.Series:
        try:
            if role in _TIMES:
                return (
                    without_blanks(parts[0])
                    if len(parts) == 1
                    else self._builder.clocks.join(parts)
                )
            if role == "case" and parts[0].dtype == pl.List and object_type(self._names[role]):
                return parts[0]
            texts = [as_texts(part) for part in parts]
        except pl.exceptions.PolarsError:
            names = listed(self._columns.header[place] for place in self._columns.places[role])
            raise InputError(
                f"{self._builder.source}: {names} must hold text or numbers or times. Convert it."
            ) from None
        if len(texts) > 1:
            joined = pl.concat_str(texts, separator="+", ignore_nulls=role != "case")
            return pl.select(joined).to_series().replace("", None)
        if role == "transition" and plain(self._names[role]).endswith(plain(lifecycle.STATE_KEY)):
            return lifecycle.from_states(texts[0])
        return texts[0]

    def _check_lengths(self, batch: pl.DataFrame) -> None:
        for texts in batch:
            if texts.dtype == pl.String and texts.estimated_size() > MAX_FIELD_CHARACTERS:
                for index in (texts.str.len_bytes() > MAX_FIELD_CHARACTERS).arg_true().head(1):
                    raise InputError(
                        f"{self._builder.source}, row {batch['row'][index]} has a field over the "
                        "limit of 1 MB. Shorten it."
                    )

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
