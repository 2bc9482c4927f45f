"""The jobs as Python functions. Their keywords are the options of `fedpm simulate`."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import cast

from fedpm.progress import watching
from fedpm.results import Discovery, Training, save_outcome
from fedpm.simulation.filters import check_cases_are_left, warn_of_stray_names
from fedpm.simulation.sites import read_sites
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.errors import TooLittleDataError
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.progress import Progress, unwatched
from fedpm_shared.results.folder import check_writable
from fedpm_shared.results.outcome import AnyResult, Outcome
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.kinds import AnySettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.prediction.pooled import with_pooled
lazy from fedpm.simulation.run import simulate


def discover(
    logs: object,
    *,
    split: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **options: object,
) -> Discovery:
    """Find process models, from small to detailed, in a simulated federation.

    `logs` is one log, a list with one for each site, or a dict by site name. `split` deals one
    log's cases out to that many sites. `out` is a folder for the result and its report.
    """
    how = ReadOptions.take(options)
    settings = DiscoverSettings.parse(options)
    outcome = run_simulation(logs, how, settings, split=split, out=out, progress=progress)
    return Discovery(cast(Outcome[DiscoverResult], outcome))


def train(
    logs: object,
    *,
    split: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **options: object,
) -> Training:
    """Train a predictor of running cases in a simulated federation. See `discover` for the
    arguments."""
    how = ReadOptions.take(options)
    settings = TrainSettings.parse(options)
    outcome = run_simulation(logs, how, settings, split=split, out=out, progress=progress)
    return Training(cast(Outcome[TrainResult], outcome))


def run_simulation(
    logs: object,
    options: ReadOptions,
    settings: AnySettings,
    *,
    split: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Outcome[AnyResult]:
    """From logs to a saved result. The command line and the functions above all come here."""
    if out is not None:
        check_writable(Path(out))
    with watching() if progress else nullcontext(unwatched) as watcher:
        watcher(Progress("Reading"))
        sites = read_sites(logs, options, settings, split)
        warn_of_stray_names(sites.values(), settings)
        try:
            outcome = simulate(sites, settings, watcher)
        except TooLittleDataError:
            check_cases_are_left(sites.values(), settings)
            raise
        if settings.kind == "train" and settings.compare:
            outcome = with_pooled(cast(Outcome[TrainResult], outcome), sites, watcher)
    if out is not None:
        save_outcome(outcome, Path(out))
    return outcome
