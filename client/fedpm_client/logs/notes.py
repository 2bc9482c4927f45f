"""What is found out about a log while it is read."""

from fedpm_client.logs.names import counted

_MOST_SHOWN = 5


class Notes:
    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        """How the present file is read, for people."""
        self.found: dict[str, object] = {}
        """The fields of the plan that were worked out from the present file."""
        self._files = [(self.settings, self.found)]
        self._counts: dict[tuple[str, str], int] = {}
        self._sentences: dict[str, None] = {}

    def count(self, count: int, noun: str, remark: str) -> None:
        """Count something that was skipped or assumed."""
        if count:
            self._counts[noun, remark] = self._counts.get((noun, remark), 0) + count

    def say(self, *sentences: str) -> None:
        self._sentences |= dict.fromkeys(sentences)

    def next_file(self) -> None:
        self.settings, self.found = {}, {}
        self._files.append((self.settings, self.found))

    def forget(self, name: str) -> None:
        for settings, found in self._files:
            settings.pop(name, None)
            found.pop(name, None)

    def sentences(self) -> tuple[str, ...]:
        counts = (f"{counted(n, noun)} {remark}." for (noun, remark), n in self._counts.items())
        return (*counts, *self._sentences)

    def all_settings(self) -> dict[str, str]:
        values = _by_name([settings for settings, _ in self._files])
        return {name: "; ".join(found[:_MOST_SHOWN]) for name, found in values.items()}

    def agreed(self) -> dict[str, object]:
        """What no two files differ in."""
        values = _by_name([found for _, found in self._files])
        return {name: found[0] for name, found in values.items() if len(found) == 1}


def _by_name[T](files: list[dict[str, T]]) -> dict[str, list[T]]:
    values: dict[str, dict[T, None]] = {}
    for file in files:
        for name, value in file.items():
            if value is not None:
                values.setdefault(name, {})[value] = None
    return {name: list(found) for name, found in values.items()}
