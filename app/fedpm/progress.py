"""A running job, shown on standard error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.progress import BarColumn, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from fedpm.console import messages, plain, say
from fedpm_shared.progress import Progress, Watcher

_MAX_SITE_ROWS = 20


@contextmanager
def watching() -> Iterator[Watcher]:
    """Bars on a terminal or in a notebook, and elsewhere a line for each change."""
    if not (messages.is_terminal or messages.is_jupyter):
        yield _Lines().show
        return
    text = TextColumn("{task.description}", markup=False)
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = (SpinnerColumn(), text, BarColumn(), TimeElapsedColumn(), note)
    with Bars(*columns, console=messages, transient=True, refresh_per_second=5) as bars:
        yield _Rows(bars).show


def missing_sites(states: Mapping[str, str]) -> list[str]:
    return [
        f"{site}: {state}"
        for site, state in sorted(states.items())
        if state not in ("working", "done")
    ]


def _headline(progress: Progress) -> str:
    rounds = f", round {progress.round} of {progress.rounds}" if progress.rounds else ""
    return progress.stage + rounds


class _Rows:
    def __init__(self, bars: Bars) -> None:
        self._bars = bars
        self._job = bars.add_task("Starting", total=None, note="")
        self._sites: dict[str, TaskID] = {}

    def show(self, progress: Progress) -> None:
        done = sum(state == "done" for state in progress.sites.values())
        completed = max(progress.round - 1, 0) if progress.rounds else done
        self._bars.update(
            self._job,
            description=_headline(progress),
            completed=completed,
            total=(progress.rounds or len(progress.sites)) + 1e-9,
            note=plain(progress.note).plain,
        )
        for site, state in sorted(progress.sites.items())[:_MAX_SITE_ROWS]:
            if site not in self._sites:
                self._sites[site] = self._bars.add_task(f"  {plain(site)}", total=1, note="")
            self._bars.update(self._sites[site], completed=0.999 * (state == "done"), note=state)


class _Lines:
    def __init__(self) -> None:
        self._last = ""

    def show(self, progress: Progress) -> None:
        missing = missing_sites(progress.sites)
        line = "; ".join(filter(None, [_headline(progress), progress.note, *missing]))
        if line != self._last:
            self._last = line
            say(line)
