"""The table from a site's own activity names to the shared ones."""

from pathlib import Path

from fedpm_client.logs.formats.columns import plain
from fedpm_client.logs.formats.delimited import read_small_table
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.workbooks import read_sheets
from fedpm_client.logs.names import folded, listed, quoted, tidy
from fedpm_shared.errors import InputError

LOCAL_HEADERS = {"local", "localname", "localactivity", "from", "old", "oldname", "source"}
SHARED_HEADERS = {"shared", "sharedname", "sharedactivity", "to", "new", "newname", "target"}


def read_renaming(path: Path) -> dict[str, str]:
    """The shared name of each local name, and of its `folded` form where that is unambiguous."""
    exact: dict[str, str] = {}
    loose: dict[str, set[str]] = {}
    for number, cells in _pairs(LogFile(path)):
        if not any(cells) or (not exact and not any(cells[1:])):
            continue
        if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
            raise InputError(
                f"{path}, row {number} holds {listed(cells)}. Each row of --rename must hold a "
                "local name and a shared name. In a wider table, head them local and shared."
            )
        local, shared = cells[:2]
        if exact.setdefault(local, shared) != shared:
            raise InputError(
                f"{path}, row {number} renames {quoted(local)} to {quoted(shared)}, and an "
                f"earlier row to {quoted(exact[local])}. Keep one."
            )
        loose.setdefault(folded(local), set()).add(shared)
    if not exact:
        raise InputError(f"{path} has no rows with a local name and a shared name for --rename.")
    return {name: min(shared) for name, shared in loose.items() if len(shared) == 1} | exact


def _pairs(file: LogFile) -> list[tuple[int, list[str]]]:
    """The numbered rows, with the local name first. A header that is not known does no harm: it
    renames an activity that no log has."""
    if file.is_workbook:
        cells = next(iter(read_sheets(file).values())).fill_null("").rows()
    else:
        cells = [tuple(row) for row in read_small_table(file)]
    rows = [(number, [tidy(cell) for cell in row]) for number, row in enumerate(cells, start=1)]
    for number, header in [(n, row) for n, row in rows if any(row[1:])][:1]:
        local = [place for place, name in enumerate(header) if plain(name) in LOCAL_HEADERS]
        shared = [place for place, name in enumerate(header) if plain(name) in SHARED_HEADERS]
        if local and shared:
            padded = [(n, row + [""] * len(header)) for n, row in rows[number:]]
            return [(n, [row[local[0]], row[shared[0]]]) for n, row in padded]
    return rows
