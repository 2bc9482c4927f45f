"""Reading the rows of --rename and --rename-activity."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fedpm_client.logs.formats.columns import plain
from fedpm_client.logs.formats.delimited import read_small_table
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.workbooks import read_sheets
from fedpm_client.logs.names import listed, quoted, tidy
from fedpm_client.logs.renaming import Renaming
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan

LOCAL_HEADERS = {"local", "localname", "localactivity", "from", "old", "oldname", "source"}
SHARED_HEADERS = {"shared", "sharedname", "sharedactivity", "to", "new", "newname", "target"}


def read_renaming(plan: ReadingPlan) -> Renaming:
    rows = _checked(_read_rows(plan.rename)) if plan.rename else {}
    given = (("--rename-activity", *map(tidy, pair)) for pair in plan.rename_activity)
    return Renaming(rows | _checked(given), plan.literal_names)


def _checked(rows: Iterable[Sequence[str]]) -> dict[str, str]:
    table: dict[str, str] = {}
    for place, local, shared in rows:
        if table.setdefault(local, shared) != shared:
            raise InputError(
                f"{place} renames {quoted(local)} to {quoted(shared)}, and an earlier row to "
                f"{quoted(table[local])}. Keep one."
            )
    return table


def _read_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    begun = False
    for number, cells in _pairs(LogFile(path)):
        if not any(cells) or (not begun and not any(cells[1:])):
            continue
        if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
            raise InputError(
                f"{path}, row {number} holds {listed(cells)}. Each row of --rename must hold a "
                "local name and a shared name. In a wider table, head them local and shared."
            )
        begun = True
        yield f"{path}, row {number}", cells[0], cells[1]
    if not begun:
        raise InputError(f"{path} has no rows with a local name and a shared name for --rename.")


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
