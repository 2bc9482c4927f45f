"""From what a user passes as logs, to one named log for each site."""

import logging
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from fedpm.simulation.reading import read_each
from fedpm.simulation.shared_cases import check_shared_cases
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.sources import held, is_events, source_files, source_name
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
    named = name_sites(logs)
    if not named:
        raise InputError("Give at least one log.")
    if split is not None and len(named) > 1:
        raise InputError("--split deals out the cases of one log. Give one log, or drop --split.")
    if (len(named) if split is None else split) not in range(1, MAX_SITES + 1):
        raise InputError(f"A simulation has 1 to {MAX_SITES} sites. Change --split or the logs.")
    sites = read_each(named, options, settings)
    if split is None:
        check_shared_cases(sites, declared_separate=isinstance(logs, Mapping))
        return sites
    (whole,) = sites.values()
    parts = whole.split(int(split), settings.seed)
    return dict(zip(_numbered(len(parts)), parts, strict=True))


def name_sites(logs: object) -> dict[str, object]:
    """Each log by the name of its site, which is that of its file, folder or database."""
    if isinstance(logs, Mapping):
        named = {str(name): held(log) for name, log in logs.items()}
        if len(named) < len(logs) or "" in named:
            raise InputError("A site's name is empty or repeated. Give each a name of its own.")
        return named
    # A pm4py log is a sequence too, and so is a list of events.
    logs = held(logs)
    listed: list[object] = logs if isinstance(logs, list) and not is_events(logs) else [logs]
    names = [
        _stem(log) or numbered for log, numbered in zip(listed, _numbered(len(listed)), strict=True)
    ]
    files = Counter(file.resolve() for log in listed for file in source_files(log)[:1])
    for file in (file for file, count in files.items() if count > 1):
        logger.warning("%s is given %d times, and each counts as a site.", file.name, files[file])
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name} ({place})": log
        for place, (name, log) in enumerate(zip(names, listed, strict=True), start=1)
    }


def _stem(log: object) -> str:
    if not isinstance(log, str | PathLike):
        return ""
    path = Path(source_name(log))
    if "*" in path.name:
        return path.absolute().parent.name
    if path.is_dir():
        return path.resolve().name if path.name in ("", "..") else path.name
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem


def _numbered(count: int) -> list[str]:
    return [f"site-{number:0{len(str(count))}}" for number in range(1, count + 1)]
