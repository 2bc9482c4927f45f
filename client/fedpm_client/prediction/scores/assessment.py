"""What a site says of a model's quality: totals for a sum, and once its own rounded scores."""

from dataclasses import dataclass

from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.scores.baselines import baseline_scores
from fedpm_client.prediction.scores.totals import (
    band_totals,
    event_scores,
    fewest_cases,
    score_totals,
)
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.totals import FinalTotals, Mean, RoundTotals, ScoreTotals
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import SiteScores


@dataclass(frozen=True)
class Assessment:
    job: SiteJob[TrainSettings]
    architecture: Architecture
    training: Examples
    validation: Examples
    test: Examples

    def of_round(self, weights: Weights, *, in_spread: bool) -> Summand:
        test, validation = (self._totals(weights, cases) for cases in (self.test, self.validation))
        totals = RoundTotals(test, validation)
        if in_spread and (scores := test.scores()):
            percent = round(100 * scores.accuracy)
            totals = RoundTotals(test, validation, Mean(percent, 1), Mean(percent**2, 1))
        counts = [cases.cases_with(cases.has_target) for cases in (self.test, self.validation)]
        support = min((n for n in counts if n >= self.job.min_cases), default=None)
        return Summand("score totals", totals, support)

    def of_selected(self, weights: Weights, alone: Weights | None) -> Summand:
        min_cases, test = self.job.min_cases, self.test
        model = event_scores(self.architecture, weights, test)
        baseline = baseline_scores(self.training, test, self.architecture)
        totals = FinalTotals(
            federated=score_totals(model, test, min_cases),
            ngram=score_totals(baseline, test, min_cases),
            alone=ScoreTotals() if alone is None else self._totals(alone, test),
            bands=band_totals(model, baseline, test, min_cases),
        )
        own = {"federated": totals.federated, "ngram": totals.ngram, "local": totals.alone}
        figures = {
            f"{name}.{figure}": value
            for name, total in own.items()
            if (scores := total.scores()) is not None
            for figure, value in scores.model_dump(exclude_none=True).items()
        }
        self.job.keep_own_scores(figures)
        rounded = SiteScores(of={name: float(f"{value:.3g}") for name, value in figures.items()})
        support = fewest_cases(model, test, min_cases)
        self.job.once(SiteScores, lambda: Disclosure(rounded, support))
        return Summand("score totals", totals, support)

    def _totals(self, weights: Weights, examples: Examples) -> ScoreTotals:
        scores = event_scores(self.architecture, weights, examples)
        return score_totals(scores, examples, self.job.min_cases)
