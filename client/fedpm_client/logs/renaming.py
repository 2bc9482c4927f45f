"""The table from a site's own activity names to the shared ones."""

import fnmatch
import glob
import re
from collections.abc import Sequence

from fedpm_client.logs.names import folded

_STAR = re.compile(r"(?<!\\)\*")


class Renaming:
    """A local name matches as it is, or else in any letter case and spacing, or else as a pattern
    in which * stands for any text. Of several patterns, the one that spells out most wins."""

    def __init__(self, rows: dict[str, str], literal_names: tuple[str, ...] | None) -> None:
        self._rows = rows
        self.literal_names = literal_names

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
