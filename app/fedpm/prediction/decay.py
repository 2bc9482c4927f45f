"""How a predictor does on new cases, beside how it did when it was trained."""

import math
from typing import Self

import numpy as np

from fedpm.console import show
from fedpm.prediction.rivals import FIGURES, listed, show_scores
from fedpm.prediction.shelf import Chosen
from fedpm.wording import percent
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import counted
from fedpm_client.prediction.inputs.features import seconds_since_1970
from fedpm_client.prediction.scores.checkup import check_up
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.result import Scores
from fedpm_shared.results.record import Stored

FEWEST_CASES = 20
"""To tell decay from chance."""


class PredictorScores(Stored):
    cases: int
    scores: Scores
    auc: dict[str, float]
    """By outcome."""
    when_trained: Scores | None
    """On the cases that were held out then."""
    decayed: bool | None
    """Whether it is now worse at anything, by more than chance explains. None if that cannot be
    told."""
    worse_at: list[str] = []
    notes: list[str] = []

    @classmethod
    def of(cls, chosen: Chosen, log: EventLog, notes: list[str]) -> Self:
        new, note = _new_cases(chosen, log)
        if (found := check_up(chosen.model, new or log)) is None:
            raise InputError("There is nothing to score: every case is open and has one event.")
        record, worse = chosen.record if new and new.cases >= FEWEST_CASES else None, []
        for figure in FIGURES if record else ():
            assert record is not None
            now, then = (getattr(of, figure.field) for of in (found.scores, record.scores))
            # The earlier score owed something to chance as well.
            both = math.sqrt(1 + found.cases / record.cases)
            margin = both * (getattr(found.margin, figure.field) or 0)
            if None not in (now, then) and figure.sign_of_gain(now, then, margin) < 0:
                worse.append(figure.measure)
        return cls(
            cases=found.cases,
            scores=found.scores,
            auc=found.auc,
            when_trained=chosen.record and chosen.record.scores,
            decayed=bool(worse) if record else None,
            worse_at=worse,
            notes=[note, *notes],
        )

    @property
    def answer(self) -> str:
        if self.when_trained is None:
            return "That cannot be told, since the model comes with no earlier scores."
        if self.decayed is None:
            return f"That cannot be told from under {FEWEST_CASES} new cases."
        if self.decayed:
            return f"Yes, on {listed(self.worse_at)}. Train it again, with --from to build on it."
        return "No. It does no worse than chance explains."

    def show(self) -> None:
        rows = {
            "When it was trained": self.when_trained,
            f"On {counted(self.cases, 'case')}": self.scores,
        }
        show_scores({name: scores for name, scores in rows.items() if scores}, title="")
        if (share := self.scores.remaining_time_in_range) is not None:
            show(f"The time left lay in its range for {percent(share)}; it should for about 80%.")
        for name, auc in self.auc.items():
            show(f"AUC for {name}: {auc:.3f}")
        show(f"Has it decayed? {self.answer}")


def _new_cases(chosen: Chosen, log: EventLog) -> tuple[EventLog | None, str]:
    """None if too few are new. Only an own model knows where its training log ended."""
    periods = chosen.model.description.periods
    if not periods or log.times is None:
        return log, (
            "Scored every case. Only those that came after the model's training can show decay, "
            "so give no others, or use --since."
        )
    day = np.datetime64(int(periods[-1]), "s").astype("datetime64[D]")
    new = np.flatnonzero(seconds_since_1970(log.time_spans()[0]) > periods[-1])
    if len(new) < min(FEWEST_CASES, log.cases):
        return None, (
            f"Scored every case, since only {len(new)} began after the training log's end, {day}. "
            "Those that the model was trained on flatter it."
        )
    return log.take(new), f"Scored the cases that began after the training log's end, {day}."
