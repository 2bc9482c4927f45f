"""CSV and its relatives.

Blocks of regular rows go to polars, which is fast but forgives too much. Any other block goes to
Python's reader, row by row, where a fault can be named."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import IO

import polars as pl

from fedpm_client.logs.formats.columns import MAX_TITLE_ROWS, find_header, header_score
from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS, LogFile, read_ahead
from fedpm_client.logs.formats.quoting import doubled, is_regular, uses_backslashes
from fedpm_client.logs.formats.table import Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import quoted
from fedpm_client.logs.times.time_formats import shapes
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
MAX_ROW_CHARACTERS = 16 * MAX_FIELD_CHARACTERS
BLOCK_CHARACTERS = 2**22
_REMARK = re.compile(r"[^\W\d]{3}[:.,]? [^\W\d]|^\(.*\)$|^[-+=]{3}")
"""A last line that is a footer, and not the first field of a row that was cut."""


def read_delimited(file: LogFile, builder: LogBuilder) -> None:
    encoding = builder.options.encoding or file.detect_encoding()
    if not builder.options.encoding and not encoding.startswith(("ascii", "utf")):
        encoding = builder.notes.found["guessed_encoding"] = (
            builder.options.guessed_encoding or encoding
        )
        builder.notes.say(
            f"The encoding is a guess: {encoding}. If names look wrong, give --encoding."
        )
    with file.open_text(encoding) as text:
        rows = _Rows(text, builder.source)
        header = rows.read_header(builder.options)
        builder.notes.settings |= {
            "format": f"text separated by {SEPARATORS[rows.separator]}",
            "encoding": encoding,
        }
        builder.notes.count(rows.count - 1, "row", "above the header: skipped")
        table = Table(header, builder, partial(rows.first_columns, len(header)))
        with closing(read_ahead(rows.batches(len(header), table))) as batches:
            for batch in batches:
                builder.add(batch)
    builder.notes.count(
        rows.short, "row", "with fewer fields than the header: the rest taken as empty"
    )
    if rows.unterminated and table.needed[-1] == len(header) - 1:
        builder.notes.count(
            1, "row", "with no line break, at the end: check that the file is whole"
        )


def read_small_table(file: LogFile) -> list[list[str]]:
    """All the rows of a short table, split at the separator that gives most of them two fields."""
    with file.open_text(file.detect_encoding()) as text:
        lines = [line for line in _Rows(text, file.name).lines() if not _hint(line)]
    splits = [_leniently(lines, separator) for separator in SEPARATORS]
    return max(splits, key=lambda rows: sum(len(row) > 1 for row in rows))


class _Rows:
    def __init__(self, text: IO[str], source: str) -> None:
        self._text = text
        self._source = source
        self._pending = ""
        self.separator = ","
        self.count = 0
        """Rows read so far, as a spreadsheet would number them."""
        self.short = 0
        self.unterminated = False
        self._backslashes: bool | None = None
        """Whether a quote in a field is written \\" and not "". Unknown until one is met."""

    def lines(self) -> Iterator[str]:
        while line := self._text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"{self._source} has a line over the limit of 16 MB. Is it a log?")
            if "\0" in line:
                raise self._not_text()
            yield line.removeprefix("\ufeff")

    def read_header(self, options: ReadOptions) -> list[str]:
        lines = list(islice(self.lines(), MAX_TITLE_ROWS + 1))
        if not any(map(str.strip, lines)):
            raise InputError(f"{self._source} is empty: it has no events.")

        def header_under(separator: str) -> tuple[tuple[int, int], int]:
            rows = [next(iter(_leniently([line], separator)), []) for line in lines]
            place = find_header(rows, options)
            return header_score(rows[place], options), place

        headers = {separator: header_under(separator) for separator in SEPARATORS}
        self.separator = max(headers, key=lambda separator: headers[separator][0])
        self.count = headers[self.separator][1]
        rest = iter(lines[self.count :])
        header = next(self._parse(rest))
        self._pending = "".join(rest)
        return header

    def first_columns(self, width: int) -> list[list[str]]:
        rows = _leniently(self._pending.splitlines(), self.separator)
        return [[row[place] for row in rows if len(row) == width] for place in range(width)]

    def batches(self, width: int, table: Table) -> Generator[pl.DataFrame]:
        schema = {str(place): pl.String for place in range(width)}
        # A header before each block keeps polars from skipping empty rows at its start.
        header, needed = f"{self.separator.join(schema)}\n", table.needed
        while any(
            parts := (self._pending, self._text.read(BLOCK_CHARACTERS), next(self.lines(), ""))
        ):
            self._pending, first_row = "", self.count + 1
            if any("\\" in part for part in parts):
                text = "".join(parts)
                if self._backslashes is None:
                    self._backslashes = uses_backslashes(text, self.separator, width)
                parts = doubled(text) if self._backslashes else text, "", ""
            data = "".join((header, *parts)).encode()
            self.unterminated = not data.endswith(b"\n")
            if is_regular(data, self.separator, width):
                frame = pl.read_csv(data, separator=self.separator, schema=schema, columns=needed)
                self.count += len(frame)
            else:
                rows = [[row[n] for n in needed] for row in self._irregular("".join(parts), width)]
                frame = pl.DataFrame(rows, {str(n): pl.String for n in needed}, orient="row")
            cells = frame.get_columns()
            if self.unterminated and table.ends_with_time and _last_is_clipped(cells[-1]):
                raise self._cut_short(cells[-1][-1])
            yield table.batch(cells, first_row)

    def _cut_short(self, text: str) -> InputError:
        return InputError(
            f"{self._source} is cut short: row {self.count} stops at {quoted(text)}. Export it "
            "again. If the row is whole, end it with a line break."
        )

    def _irregular(self, block: str, width: int) -> Iterator[list[str]]:
        if "\0" in block:
            raise self._not_text()
        lines = io.StringIO(block)
        # A quoted field may go on past the block.
        rest = map(doubled, self.lines()) if self._backslashes else self.lines()
        below_table = False
        for row in self._parse(chain(lines, rest)):
            last = lines.tell() == len(block)
            if any(map(str.strip, row[width:])):
                raise InputError(
                    f"{self._source}, row {self.count} has {len(row)} fields and the header has "
                    f"{width}: {quoted(self.separator.join(row))}. "
                    "Put quotes around fields that hold the separator."
                )
            if len(row) < width and any(map(str.strip, row)):
                is_remark = len(row) == 1 and (below_table or _REMARK.search(row[0]))
                if last and self.unterminated and not is_remark:
                    raise self._cut_short(self.separator.join(row))
                self.short += len(row) > 1
            below_table = len(row) <= 1
            yield row + [""] * (width - len(row))
            if last:
                return

    def _parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS))
        try:
            for row in csv.reader(
                lines, delimiter=self.separator, skipinitialspace=True, strict=True
            ):
                self.count += 1
                yield row
        except csv.Error as error:
            raise InputError(
                f"{self._source}, row {self.count + 1} has a quote that is not closed or not "
                f"doubled, or a field over 1 MB ({error}). Correct it, or export the file again."
            ) from None

    def _not_text(self) -> InputError:
        return InputError(
            f"{self._source} is damaged, or is not a log that fedpm reads: XES, OCEL, CSV, "
            "Parquet, xlsx, SQLite or DuckDB. If it is text, name its encoding with --encoding."
        )


def _last_is_clipped(times: pl.Series) -> bool:
    """Whether the last time stops short of all the others, as 09:30 does of 09:30:15."""
    found = shapes(times.fill_null("").str.strip_chars())
    last, others = found[-1], found[:-1].filter(found[:-1] != "")
    return bool(last and len(others) and (others.str.starts_with(last) & (others != last)).all())


def _hint(line: str) -> bool:
    return line.strip('"').lower().startswith("sep=")


def _leniently(lines: Sequence[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
