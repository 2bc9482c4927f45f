"""The settings of a first look at a log."""

from pydantic import Field

from fedpm_shared.settings.job import DEFAULT_MIN_CASES
from fedpm_shared.settings.preparation import Preparation


class InspectSettings(Preparation):
    min_cases: int = Field(default=DEFAULT_MIN_CASES, ge=1, lt=2**31)
    """Show what a policy with this min_cases would hold back."""
