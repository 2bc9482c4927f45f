"""Excel workbooks."""

import re
import zipfile

import polars as pl
lazy import fastexcel

from fedpm_client.logs.formats.columns import MAX_TITLE_ROWS, find_header, header_score
from fedpm_client.logs.formats.files import BLOCK_BYTES, ZIP, LogFile
from fedpm_client.logs.formats.table import Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import folded, listed, quoted
from fedpm_shared.errors import InputError

MAX_CELLS = 50_000_000
_EXTENT = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(file: LogFile, builder: LogBuilder) -> None:
    options = builder.options
    sheets = read_sheets(file, options.sheet)
    tops = {
        name: cells.head(MAX_TITLE_ROWS + 1).fill_null("").rows() for name, cells in sheets.items()
    }
    places = {name: find_header(rows, options) for name, rows in tops.items()}
    roles = {name: header_score(tops[name][place], options)[0] for name, place in places.items()}
    logs = [name for name, count in roles.items() if count >= 2]
    if len(logs) > 1:
        raise InputError(f"{file.name} has logs in the sheets {listed(logs)}. Choose a --sheet.")
    name = logs[0] if logs else max(sheets, key=lambda name: len(sheets[name]))
    place = places[name]
    builder.notes.settings |= {"format": "Excel workbook", "sheet": name}
    builder.notes.found["sheet"] = name
    builder.notes.count(place, "row", "above the header: skipped")
    builder.notes.count(len(sheets) - 1, "other sheet", "with no log's header: skipped")
    rows = sheets[name][place + 1 :]
    table = Table(tops[name][place], builder, rows.get_columns)
    table.add_all(rows[:, table.needed].get_columns(), place + 2)


def read_sheets(file: LogFile, only: str | None = None) -> dict[str, pl.DataFrame]:
    """The cells of each sheet that has any, as text."""
    _check_parts(file)
    try:
        workbook = fastexcel.read_excel(file.read())
        names = [n for n in workbook.sheet_names if only is None or folded(n) == folded(only)]
        if not names:
            raise InputError(
                f"{file.name} has no sheet {quoted(only)}. It has {listed(workbook.sheet_names)}."
            )
        sheets = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in names
        }
        filled = {name: sheet.to_polars() for name, sheet in sheets.items() if sheet.height}
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.name} is damaged or needs a password ({reason}). Save it again as xlsx."
        ) from None
    if not filled:
        raise InputError(f"{file.name} is empty: it has no events.")
    return filled


def _check_parts(file: LogFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell in a far corner would fill the memory."""
    if not file.head.startswith(ZIP):
        return
    with file.open() as content, zipfile.ZipFile(content) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
                # Reading to the end checks the sum, which the sheet reader does not.
                while part.read(BLOCK_BYTES):
                    pass
            if extent:
                columns = sum(26**n * (letter - 64) for n, letter in enumerate(extent[1][::-1]))
                if columns * int(extent[2]) > MAX_CELLS:
                    raise InputError(
                        f"{file.name} reaches to cell {(extent[1] + extent[2]).decode()}, over the "
                        f"limit of {MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
                    )
