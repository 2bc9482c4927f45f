"""What a site says of a model's quality: totals for a sum, and once its own rounded scores."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from fedpm_client.prediction.forecast import forecast
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.scores.baselines import baseline_forecast
from fedpm_client.prediction.scores.totals import band_totals, fewest_cases, tally
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.masking.ring import to_fixed
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.totals import FinalTally, RoundTally, Tally
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import SiteScores
from fedpm_shared.wire.rules import RefusalError, Rule


@dataclass(frozen=True)
class Assessment:
    job: SiteJob[TrainSettings]
    architecture: Architecture
    training: Examples
    validation: Examples
    test: Examples

    def of_round(self, weights: Weights, *, in_spread: bool) -> Summand:
        test, validation = (self._tally(weights, cases) for cases in (self.test, self.validation))
        in_spread &= test.prefixes > 0
        percent = round(100 * test.correct / test.prefixes) if in_spread else 0
        totals = RoundTally(
            prefixes=test.prefixes,
            correct=test.correct,
            cross_entropy=test.cross_entropy,
            validation_prefixes=validation.prefixes,
            validation_loss=validation.cross_entropy,
            sites=in_spread,
            percent=percent,
            percent_squared=percent**2,
        )
        counts = [cases.cases_with(cases.has_target) for cases in (self.test, self.validation)]
        return _summand(totals, min((n for n in counts if n >= self.job.min_cases), default=None))

    def of_selected(self, weights: Weights, alone: Weights | None) -> Summand:
        min_cases = self.job.min_cases
        model = forecast(self.architecture, weights, self.test)
        baseline = baseline_forecast(self.training, self.test, self.architecture.activities)
        if not self.architecture.times:
            baseline = replace(baseline, durations=np.full_like(baseline.durations, np.nan))
        totals = FinalTally(
            federated=tally(model, self.test, min_cases),
            ngram=tally(baseline, self.test, min_cases),
            alone=Tally() if alone is None else self._tally(alone, self.test),
            bands=band_totals(model, baseline, self.test, min_cases),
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
        self.job.store.put("rounded_scores", rounded.SerializeToString())
        return _summand(totals.flatten(), fewest_cases(self.test, min_cases))

    def rounded_scores(self) -> Disclosure:
        if (stored := self.job.store.get("rounded_scores")) is None:
            raise RefusalError(Rule.PROTOCOL)
        return Disclosure(
            SiteScores.FromString(stored), fewest_cases(self.test, self.job.min_cases)
        )

    def _tally(self, weights: Weights, examples: Examples) -> Tally:
        return tally(forecast(self.architecture, weights, examples), examples, self.job.min_cases)


def _summand(totals: ArrayLike, support: int | None) -> Summand:
    return Summand("score totals", [to_fixed(totals)], support)
