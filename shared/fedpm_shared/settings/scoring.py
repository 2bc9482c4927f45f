"""How a process model is scored on a local log."""

from typing import Literal

from fedpm_shared.settings.preparation import Preparation


class ScoreSettings(Preparation):
    background: Literal["uniform", "zero-order", "restricted"] = "uniform"
    """How relevance prices the cases that do not fit: every activity alike, by the activities'
    frequencies in the log, or by their frequencies in those cases."""
