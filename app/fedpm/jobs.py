"""The jobs as Python functions. Their keywords are the options of `fedpm simulate`."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import cast

from fedpm.keywords import with_keywords
from fedpm.progress import watching
from fedpm.results import Finished, finished
from fedpm.simulation.filters import check_cases_are_left, warn_of_stray_names
from fedpm.simulation.sites import read_sites
from fedpm_shared.errors import TooLittleDataError
from fedpm_shared.progress import Progress, unwatched
from fedpm_shared.results.folder import check_writable
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm.discovery.finished import Discovery
lazy from fedpm.measuring.finished import Measurement
lazy from fedpm.prediction.finished import Training
lazy from fedpm.simulation.run import simulate


@with_keywords(MeasureSettings, ReadOptions)
def measure(
    logs: object,
    *,
    split: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **options: object,
) -> Measurement:
    """Measure times, steps and rules in a simulated federation, and set each site against the
    others. See `discover` for the arguments."""
    how, settings = ReadOptions.take(options), MeasureSettings.parse(options)
    return cast("Measurement", run_simulation(logs, how, settings, split, out, progress))


@with_keywords(DiscoverSettings, ReadOptions)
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
    how, settings = ReadOptions.take(options), DiscoverSettings.parse(options)
    return cast("Discovery", run_simulation(logs, how, settings, split, out, progress))


@with_keywords(TrainSettings, ReadOptions)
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
    how, settings = ReadOptions.take(options), TrainSettings.parse(options)
    return cast("Training", run_simulation(logs, how, settings, split, out, progress))


def run_simulation(
    logs: object,
    options: ReadOptions,
    settings: JobSettings,
    split: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Finished:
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
        job = finished(outcome).with_all_logs(sites, watcher)
    if out is not None:
        job.save(out)
    return job
