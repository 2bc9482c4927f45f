"""What a model expects of running cases, given all that is known of them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.heads.forecast import Forecast, Forecaster, Standing
from fedpm_client.prediction.inputs.examples import inputs_of
from fedpm_client.prediction.inputs.features import positions_of, seconds_of
from fedpm_client.prediction.inputs.outcomes import CaseOutcomes
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.recurrence import Indices, Singles


@dataclass(frozen=True)
class Outlook:
    model: TrainedModel
    now: float | None = None
    """In seconds since 1970. No event is later, and each case has been silent until then."""
    knows_finished: bool = False
    """Whether a rule of the user's, and no guess, has marked the finished cases."""

    def of_cases(self, log: EventLog) -> Forecast:
        """A row for each case as it stands."""
        last = log.offsets[1:] - 1
        waited = (np.nan if self.now is None else self.now) - seconds_of(log)[last]
        standing = Standing(np.nan_to_num(waited), ~log.finished & self.knows_finished)
        forecaster, inputs = Forecaster(self.model), inputs_of(log, self.model.description)
        outputs = forecaster.outputs_at(inputs, every_prefix=False)
        forecast = forecaster.read(outputs, standing)
        if not self.model.description.settings.outcomes:
            return forecast
        ending = Forecaster(self.model, with_times=False).read(outputs).chances[:, -1:]
        if_ended = self._outcomes(log, np.ones(log.cases, np.bool_)).values
        # What a case's standing says of its end, it also says of its outcomes.
        if_not = ((forecast.outcomes - ending * if_ended) / (1 - ending).clip(1e-6)).clip(0, 1)
        chances = forecast.outcomes + (forecast.chances[:, -1:] - ending) * (if_ended - if_not)
        return self._with_certainties(replace(forecast, outcomes=chances.clip(0, 1)), log, last)

    def of_prefixes(self, log: EventLog) -> Forecast:
        """A row after each event."""
        forecaster, inputs = Forecaster(self.model), inputs_of(log, self.model.description)
        forecast = forecaster.read(forecaster.outputs_at(inputs, every_prefix=True))
        return self._with_certainties(forecast, log, np.arange(log.events))

    def _with_certainties(self, forecast: Forecast, log: EventLog, rows: Indices) -> Forecast:
        """An outcome that the case shows already is no matter of chance."""
        known = self._outcomes(log, log.finished & self.knows_finished)
        cases, positions = log.case_of_events()[rows], positions_of(log.offsets)[rows, None]
        is_shown = (positions >= known.settled_at[cases]) | (positions == log.lengths[cases, None])
        values: Singles = known.values[cases]
        chances = np.where(is_shown & ~np.isnan(values), values, forecast.outcomes)
        return replace(forecast, outcomes=chances)

    def _outcomes(self, log: EventLog, finished: NDArray[np.bool_]) -> CaseOutcomes:
        now = -np.inf if self.now is None else self.now
        settings = self.model.description.settings
        return CaseOutcomes.of(replace(log, finished=finished), settings, now=now)
