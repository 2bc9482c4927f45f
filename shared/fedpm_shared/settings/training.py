"""The settings of a training job."""

from typing import Literal

from pydantic import Field

from fedpm_shared.settings.job import JobSettings


class TrainSettings(JobSettings):
    kind: Literal["train"] = "train"
    rounds: int = Field(default=5, ge=1)
    """Rounds of training."""

    def work(self) -> dict[str, int]:
        return {"max_rounds": self.rounds}
