"""The table from a site's own activity names to the shared ones."""

from pathlib import Path

from fedpm_client.logs.delimited import read_small_table
from fedpm_client.logs.files import LogFile
from fedpm_client.logs.names import folded, listed, quoted, tidy
from fedpm_client.logs.workbooks import read_sheets
from fedpm_shared.errors import InputError


def read_renaming(path: Path) -> dict[str, str]:
    """The shared name of each local name, and of its `folded` form where that is unambiguous.
    A header needs no special care: it renames an activity that no log has."""
    file = LogFile(path)
    if file.is_workbook:
        rows = [list(row) for row in next(iter(read_sheets(file).values())).fill_null("").rows()]
    else:
        rows = read_small_table(file)
    exact: dict[str, str] = {}
    loose: dict[str, set[str]] = {}
    for number, row in enumerate(rows, start=1):
        cells = [tidy(cell) for cell in row]
        if not any(cells) or (not exact and not any(cells[1:])):
            continue
        if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
            raise InputError(
                f"{path}, row {number} holds {listed(cells)}. "
                "Each row of --rename must hold a local name and a shared name."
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
