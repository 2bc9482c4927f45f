"""result.json of a training job."""

from typing import Literal

from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.training import TrainSettings


class TrainResult(JobRecord):
    kind: Literal["train"] = "train"
    settings: TrainSettings
