"""The kinds of job. A site runs no code but what is named here."""

from dataclasses import dataclass

from pydantic import BaseModel

from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.errors import InputError
from fedpm_shared.measuring.result import MeasureResult
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.settings.measuring import MeasureSettings
from fedpm_shared.settings.training import TrainSettings


@dataclass(frozen=True)
class Kind:
    """Code is named as `module:name`, so that each package imports only its own part."""

    purpose: str
    settings: type[JobSettings]
    result: type[JobRecord]
    min_sites: int
    """The fewest sites in a sum, unless a site's policy says otherwise."""
    summed: str
    """What a site adds to sums, for its policy and its preview."""
    task: str
    """The site's part: a `Task`."""
    coordinator: str
    """The coordinator's part: a function from a `Federation` and settings to an `Outcome`."""
    finished: str
    """The user's part, with the report: a `Finished`."""


KINDS = {
    "measure": Kind(
        "Measure times and rules, and set each site against the others.",
        MeasureSettings,
        MeasureResult,
        min_sites=3,
        summed="counts and histograms of times",
        task="fedpm_client.measuring.task:MeasuringTask",
        coordinator="fedpm_server.measuring.job:measure",
        finished="fedpm.measuring.finished:Measurement",
    ),
    "discover": Kind(
        "Find a stochastic process map.",
        DiscoverSettings,
        DiscoverResult,
        min_sites=2,
        summed="counts, histograms of waits and scores of the candidate models",
        task="fedpm_client.discovery.task:DiscoveryTask",
        coordinator="fedpm_server.discovery.job:discover",
        finished="fedpm.discovery.finished:Discovery",
    ),
    "train": Kind(
        "Train a predictor of running cases.",
        TrainSettings,
        TrainResult,
        min_sites=3,
        summed="number of training targets, model updates and totals of scores",
        task="fedpm_client.prediction.task:TrainingTask",
        coordinator="fedpm_server.prediction.job:train",
        finished="fedpm.prediction.finished:Training",
    ),
}


class UnknownKindError(InputError, ValueError):
    """No such kind of job is declared."""


class _Named(BaseModel):
    kind: str


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise UnknownKindError(f"There is no kind of job {name!r}. These are: {', '.join(KINDS)}.")
    return KINDS[name]


def settings_from_json(text: str | bytes) -> JobSettings:
    """Raises ValueError for anything but the settings of a known kind."""
    return kind_named(_Named.model_validate_json(text).kind).settings.model_validate_json(text)
