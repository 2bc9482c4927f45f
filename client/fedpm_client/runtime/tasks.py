"""The only code that a job can start at a site."""

from typing import cast

from fedpm_client.runtime.task import SiteJob, Task
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.kinds import AnySettings
from fedpm_shared.settings.training import TrainSettings


def start_task(job: SiteJob[AnySettings]) -> Task:
    # Imported here, so that discovery never loads torch.
    if job.settings.kind == "discover":
        from fedpm_client.discovery.task import DiscoveryTask

        return DiscoveryTask(cast(SiteJob[DiscoverSettings], job))

    from fedpm_client.prediction.task import TrainingTask

    return TrainingTask(cast(SiteJob[TrainSettings], job))
