"""The settings of fine-tuning at one site."""

from typing import Literal

from pydantic import Field

from fedpm_shared.settings.base import Settings


class PersonalizeSettings(Settings):
    epochs: float | None = Field(default=None, gt=0, le=1000)
    """Passes over the training cases. By default fewer, the larger the log."""
    learning_rate: float = Field(default=0.002, gt=0, le=1)
    """Adam's learning rate at the start. Attributes learn ten times as fast."""
    test_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of cases that decide which model is kept. By default the job's, like the next
    two, so that these are the cases that the shared model never saw."""
    holdout: Literal["time", "random"] | None = None
    """Hold out the latest cases that had time to finish, or random ones."""
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    """The same seed gives the same result."""
