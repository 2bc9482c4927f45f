"""The table from a site's own activity names to the shared ones."""

import fnmatch
import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from fedpm_client.logs.formats.columns import plain
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.names import folded, listed, quoted, tidy
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan
lazy from fedpm_client.logs.formats.delimited import read_small_table
lazy from fedpm_client.logs.formats.workbooks import read_sheets

LOCAL_HEADERS = {"local", "localname", "localactivity", "from", "old", "oldname", "source"}
SHARED_HEADERS = {"shared", "sharedname", "sharedactivity", "to", "new", "newname", "target"}
_STAR = re.compile(r"(?<!\\)\*")


class Renaming:
    """A local name matches as it is, or else in any letter case and spacing, or else as a pattern
    in which * stands for any text. Of several patterns, the one that spells out most wins."""

    def __init__(self, rows: dict[str, str], literal_names: tuple[str, ...] | None) -> None:
        self._rows = rows
        self.literal_names = literal_names

    @classmethod
    def of(cls, options: ReadingPlan) -> Self:
        rows = _checked(_read_rows(options.rename)) if options.rename else {}
        given = (("--rename-activity", *map(tidy, pair)) for pair in options.rename_activity)
        return cls(rows | _checked(given), options.literal_names)

    @property
    def rows(self) -> tuple[tuple[str, str], ...]:
        return tuple(self._rows.items())

    def __bool__(self) -> bool:
        return bool(self._rows)

    def shared_names(self, names: Sequence[str]) -> dict[str, str]:
        """For those of a log's names that a row matches. A row that is one of them, star and
        all, is no pattern."""
        if not self._rows:
            return {}
        keys = {name: folded(name) for name in names}
        if self.literal_names is None:
            own = set(keys.values())
            self.literal_names = tuple(n for n in self._rows if "*" in n and folded(n) in own)
        exact = {local.replace("\\*", "*"): shared for local, shared in self._rows.items()}
        loose: dict[str, set[str]] = {}
        for local, shared in exact.items():
            loose.setdefault(folded(local), set()).add(shared)
        found = {
            name: min(loose[key]) for name, key in keys.items() if len(loose.get(key, ())) == 1
        }
        exact |= self._rows
        found |= {name: exact[name] for name in keys if name in exact}

        patterns = [n for n in self._rows if _STAR.search(n) and n not in self.literal_names]
        for local in sorted(patterns, key=lambda local: -len(folded(local).replace("*", ""))):
            parts = (glob.escape(part.replace("\\*", "*")) for part in _STAR.split(folded(local)))
            matches = re.compile(fnmatch.translate("*".join(parts))).match
            found |= {n: self._rows[local] for n in keys.keys() - found if matches(keys[n])}
        return found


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
