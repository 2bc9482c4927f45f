"""What differential privacy costs in accuracy."""

from benchmarks.harness import Table
from benchmarks.prediction_runs import SEEDS, SUBJECTS, log_of, mean_days, percent, train
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.inputs.holdout import divide
from fedpm_client.prediction.scores.events import event_scores
from fedpm_client.prediction.scores.totals import Tally
from fedpm_shared.prediction.result import Scores
from fedpm_shared.settings.preparation import Preparation

EPSILONS = 1, 3, 8


def exact_scores(name: str, seed: int, epsilon: float) -> Scores:
    """The job's own figure is noised, so the model is scored here on the same held-out cases."""
    log = prepare(log_of(name), Preparation(lifecycle=SUBJECTS[name].lifecycle))
    trained = train(name, seed, epsilon=epsilon, activities=log.activities)
    model, test = trained.predictor.model, divide(log, trained.result.settings, 0, seed).test
    scores = event_scores(model, Lessons(test, model.description))
    return Tally(test.offsets).totals(scores.figures).scores()


def run() -> list[Table]:
    rows = []
    for name in ("Helpdesk", "BPI 2012"):
        for epsilon in EPSILONS:
            runs = [exact_scores(name, seed, epsilon) for seed in SEEDS]
            accuracy = percent((one.accuracy for one in runs), spread=True)
            rows.append((name, epsilon, accuracy, *mean_days(runs)))
    method = """Exact held-out scores of `simulate train --split 3 --epsilon E`, with delta
1e-5 and the log's own activities as the public list. Mean and standard deviation of three runs;
the noise is fresh in each. The shared model in "Next activity" is one without it."""
    headers = "Log", "Epsilon", "Accuracy, %", "Next time, days", "Remaining time, days"
    return [Table("Differential privacy", method, headers, rows)]
