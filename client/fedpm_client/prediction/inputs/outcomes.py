"""Which outcomes each case has, and from which event on that is certain."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.cases.rules import NOWHERE, Judge
from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_shared.prediction.recurrence import Indices, Singles
from fedpm_shared.settings.training import TrainSettings


@dataclass(frozen=True)
class CaseOutcomes:
    """A row for each case, and a column for each outcome."""

    values: Singles
    """1 or 0, or NaN if the case is open and may still go either way."""
    settled_at: Indices
    """The length of the shortest prefix that shows it. If none does, more than any."""

    @classmethod
    def of(
        cls, log: EventLog, settings: TrainSettings, min_cases: int = 1, now: float | None = None
    ) -> Self:
        shape = log.cases, len(settings.outcomes)
        found = cls(np.empty(shape, np.float32), np.empty(shape, np.int64))
        if not found.values.size:
            return found
        judge = Judge(log, min_cases, now=now, labelled=settings.lifecycle == "label")
        for column, rule in enumerate(settings.outcomes):
            verdicts = judge.verdicts(rule)
            is_known = log.finished | verdicts.broken | (verdicts.settled != NOWHERE)
            if not rule.different_people:
                is_known |= verdicts.met
            found.values[:, column] = np.where(is_known, verdicts.broken, np.nan)
            found.settled_at[:, column] = verdicts.settled - log.offsets[:-1] + 1
        return found

    def by_event(self, cases: Indices, log: EventLog) -> dict[str, NDArray[Any]]:
        """The fields of Examples, for the `log` of these cases."""
        rows = np.repeat(cases, log.lengths)
        settled = positions_of(log.offsets)[:, None] >= self.settled_at[rows]
        return {"outcomes": self.values[rows], "settled": settled}
