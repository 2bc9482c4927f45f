"""The only code that a job can start at a site."""

from typing import cast

from fedpm_client.runtime.task import SiteJob, Task
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.kinds import AnySettings
from fedpm_shared.settings.training import TrainSettings
lazy from fedpm_client.discovery.task import DiscoveryTask
lazy from fedpm_client.prediction.task import TrainingTask


def start_task(job: SiteJob[AnySettings]) -> Task:
    if job.settings.kind == "discover":
        return DiscoveryTask(cast(SiteJob[DiscoverSettings], job))

    return TrainingTask(cast(SiteJob[TrainSettings], job))
