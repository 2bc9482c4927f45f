"""CSV and its relatives.

Blocks of regular rows go to polars, which is fast but forgives too much. Any other block goes to
Python's reader, row by row, where a fault can be named."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

import polars as pl

from fedpm_client.logs.building import LogBuilder
from fedpm_client.logs.columns import MAX_TITLE_ROWS, find_header, header_score
from fedpm_client.logs.files import MAX_FIELD_CHARACTERS, LogFile
from fedpm_client.logs.names import quoted
from fedpm_client.logs.rows import Table
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
MAX_ROW_CHARACTERS = 16 * MAX_FIELD_CHARACTERS
BLOCK_CHARACTERS = 2**23
_WIDEST_REGULAR = 1000
"""The pattern of a wider row would outgrow the regular expression engine."""


def read_delimited(file: LogFile, builder: LogBuilder) -> None:
    encoding = builder.options.encoding or file.detect_encoding()
    with file.open_text(encoding) as text:
        rows = _Rows(text, builder.source)
        header = rows.read_header(builder.options)
        builder.settings |= {
            "format": f"text separated by {SEPARATORS[rows.separator]}",
            "encoding": encoding,
        }
        builder.note(rows.count - 1, "row", "above the header: skipped")
        table = Table(header, builder)
        for first_row, cells in rows.blocks(header, table.needed):
            table.add(cells, first_row)
        builder.note(
            rows.short, "row", "with fewer fields than the header: the rest taken as empty"
        )
        builder.note(
            rows.unterminated, "last row", "with no line end: check that the file is whole"
        )


def read_small_table(file: LogFile) -> list[list[str]]:
    """All the rows of a short table, split at the separator that gives most of them two fields."""
    with file.open_text(file.detect_encoding()) as text:
        lines = [line for line in _Rows(text, str(file.path)).lines() if not _hint(line)]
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

        self.separator = max(SEPARATORS, key=header_under)
        self.count = header_under(self.separator)[1]
        rest = iter(lines[self.count :])
        header = next(self._parse(rest))
        self._pending = "".join(rest)
        return header

    def blocks(
        self, header: Sequence[str], needed: list[int]
    ) -> Iterator[tuple[int, list[pl.Series]]]:
        """The number of each block's first row, and its `needed` columns."""
        separator = re.escape(self.separator).replace("\\\t", "\t")
        field = rf'(?:"(?:[^"\x00]|"")*"|(?:[^"\n\x00{separator}]*))'
        regular = rf"\A(?:(?:{field}(?:{separator}{field}){{{len(header) - 1}}})?\n)*\z"
        schema = {str(place): pl.String for place in range(len(header))}
        while block := self._pending + self._text.read(BLOCK_CHARACTERS) + next(self.lines(), ""):
            self._pending, first_row = "", self.count + 1
            if len(header) <= _WIDEST_REGULAR and pl.Series([block]).str.contains(regular).item():
                # The leading header keeps polars from skipping empty rows at the start.
                data = f"{self.separator.join(schema)}\n{block}".encode()
                frame = pl.read_csv(data, separator=self.separator, schema=schema, columns=needed)
                self.count += len(frame)
            else:
                rows = [[row[n] for n in needed] for row in self._irregular(block, len(header))]
                frame = pl.DataFrame(rows, {str(n): pl.String for n in needed}, orient="row")
            yield first_row, frame.get_columns()

    def _irregular(self, block: str, width: int) -> Iterator[list[str]]:
        if "\0" in block:
            raise self._not_text()
        lines = io.StringIO(block)
        # A quoted field may go on past the block.
        for row in self._parse(chain(lines, self.lines())):
            last = lines.tell() == len(block)
            self.unterminated = last and not block.endswith("\n")
            filled = any(map(str.strip, row))
            if any(map(str.strip, row[width:])) or (
                self.unterminated and filled and len(row) < width
            ):
                cause = "Put quotes around fields that hold the separator."
                raise InputError(
                    f"{self._source}, row {self.count} has {len(row)} fields and the header has "
                    f"{width}: {quoted(self.separator.join(row))}. "
                    + (cause if len(row) > width else "The file is cut short. Export it again.")
                )
            self.short += filled and len(row) < width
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
            f"{self._source} is damaged, or is not a log that fedpm reads: XES, CSV, Parquet or "
            "xlsx. If it is text in an unusual encoding, name that with --encoding."
        )


def _hint(line: str) -> bool:
    return line.strip('"').lower().startswith("sep=")


def _leniently(lines: Sequence[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
