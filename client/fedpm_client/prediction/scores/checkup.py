"""Scoring a finished model on a local log. Nothing of it leaves."""

from dataclasses import dataclass

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.inputs.holdout import thinned
from fedpm_client.prediction.scores.events import event_scores
from fedpm_client.prediction.scores.outcomes import outcome_totals
from fedpm_client.prediction.scores.totals import Tally
from fedpm_shared.prediction.architecture import REMAINING_TIME, TIMES
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import Scores

MOST_EVENTS = 1_000_000


@dataclass(frozen=True)
class Checkup:
    cases: int
    scores: Scores
    margin: Scores
    """How far the draw of these cases may move each score: two standard errors."""
    auc: dict[str, float]
    """By outcome, where some of the finished cases have it and some do not."""


def check_up(model: TrainedModel, log: EventLog) -> Checkup | None:
    """None if the cases show nothing to predict."""
    log, description = thinned(log, MOST_EVENTS), model.description
    events, tally = event_scores(model, Lessons(log, description)), Tally(log.offsets)
    unlearned = (REMAINING_TIME,) * (not description.knows_endings)
    unlearned += TIMES * (not description.predicts_times)
    figures = {name: of for name, of in events.figures.items() if not name.startswith(unlearned)}
    scores, margin = tally.totals(figures).scores(), tally.variances(figures).scores()
    if scores is None or margin is None:
        return None
    auc = {
        rule.name: outcome_totals({"personal": events}, column, log.offsets, 1)
        .auc["personal"]
        .value
        for column, rule in enumerate(description.settings.outcomes)
    }
    return Checkup(log.cases, scores, margin, {n: of for n, of in auc.items() if of is not None})
