"""From what a user passes as logs, to one named log for each site."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from fedpm.simulation.reading import read_each
from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.reading import ReadOptions

logger = logging.getLogger("fedpm")

MAX_SITES = 256


def read_sites(
    logs: object, options: ReadOptions, settings: JobSettings, split: int | None = None
) -> dict[str, RawLog]:
    """`logs` is one log, a list of them or a dict by site name. `split` deals one log's cases
    out at random."""
    named = _name(logs)
    if not named:
        raise InputError("Give at least one log.")
    if split is not None and len(named) > 1:
        raise InputError("--split deals out the cases of one log. Give one log, or drop --split.")
    if (len(named) if split is None else split) not in range(1, MAX_SITES + 1):
        raise InputError(f"A simulation has 1 to {MAX_SITES} sites. Change --split or the logs.")
    sites = read_each(named, options, settings.attributes())
    if split is None:
        return sites
    (whole,) = sites.values()
    parts = whole.split(int(split), settings.seed)
    return dict(zip(_numbered(len(parts)), parts, strict=True))


def _name(logs: object) -> dict[str, object]:
    if isinstance(logs, Mapping):
        named = {str(name): log for name, log in logs.items()}
        if len(named) < len(logs) or "" in named:
            raise InputError("A site's name is empty or repeated. Give each a name of its own.")
        return named
    # A pm4py log is a sequence too, so only these count as several logs.
    listed: Sequence[object] = list(logs) if isinstance(logs, list | tuple | Iterator) else [logs]
    names = [
        _stem(Path(log)) if isinstance(log, str | PathLike) else numbered
        for log, numbered in zip(listed, _numbered(len(listed)), strict=True)
    ]
    files = Counter(Path(log).resolve() for log in listed if isinstance(log, str | PathLike))
    for file in (file for file, count in files.items() if count > 1):
        logger.warning("%s is given %d times, and each counts as a site.", file.name, files[file])
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name} ({place})": log
        for place, (name, log) in enumerate(zip(names, listed, strict=True), start=1)
    }


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem


def _numbered(count: int) -> list[str]:
    return [f"site-{number:0{len(str(count))}}" for number in range(1, count + 1)]
