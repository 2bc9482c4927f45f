"""What a site says of a model's quality: totals for a sum, and once its own rounded scores."""

from dataclasses import dataclass
from functools import cache, cached_property

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Examples, examples_of
from fedpm_client.prediction.inputs.holdout import Cases
from fedpm_client.prediction.scores.baselines import baseline_scores
from fedpm_client.prediction.scores.totals import (
    band_totals,
    event_scores,
    fewest_cases,
    score_totals,
)
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.totals import FinalTotals, Mean, RoundTotals, ScoreTotals
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import SiteScores


@dataclass(frozen=True)
class Assessment:
    job: SiteJob[TrainSettings]
    architecture: Architecture
    vocabulary: tuple[str, ...]
    training: Examples
    cases: Cases

    def of_round(self, weights: Weights, *, in_spread: bool) -> Summand:
        sample, held_out = self._of_rounds
        test, validation = (self._totals(weights, cases) for cases in held_out)
        totals = RoundTotals(test, validation)
        if in_spread and (scores := test.scores()):
            percent = round(100 * scores.accuracy)
            totals = RoundTotals(test, validation, Mean(percent, 1), Mean(percent**2, 1))
        counts = [cases.cases_with(cases.has_target) for cases in held_out]
        fewest = min((n for n in counts if n >= self.job.min_cases), default=None)
        return Summand("score totals", totals, sample.support(fewest) if fewest else None)

    def of_selected(self, weights: Weights, alone: Weights | None) -> Summand:
        """The site's exact scores stay. Those that it tells, and its part of the sum, each come
        from a sample of their own."""

        @cache
        def assess(test: EventLog) -> tuple[FinalTotals, int | None]:
            return self._final(weights, alone, examples_of(test, self.vocabulary))

        self.job.keep_own_scores(_figures(assess(self.cases.test)[0]))
        told, summed = (self._sample(figures, self.cases.test) for figures in ("own", "final"))
        totals, fewest = assess(told.log)
        rounded = SiteScores(of={name: float(f"{x:.3g}") for name, x in _figures(totals).items()})
        self.job.once(
            SiteScores, lambda: Disclosure(rounded, told.support(fewest) if fewest else None)
        )
        totals, fewest = assess(summed.log)
        return Summand("score totals", totals, summed.support(fewest) if fewest else None)

    def _final(
        self, weights: Weights, alone: Weights | None, test: Examples
    ) -> tuple[FinalTotals, int | None]:
        min_cases = self.job.min_cases
        model = event_scores(self.architecture, weights, test)
        baseline = baseline_scores(self.training, test, self.architecture)
        totals = FinalTotals(
            federated=score_totals(model, test, min_cases),
            ngram=score_totals(baseline, test, min_cases),
            alone=ScoreTotals() if alone is None else self._totals(alone, test),
            bands=band_totals(model, baseline, test, min_cases),
        )
        return totals, fewest_cases(model, test, min_cases)

    @cached_property
    def _of_rounds(self) -> tuple[Sample, list[Examples]]:
        test, validation = self.cases.test, self.cases.validation
        sample = self._sample("rounds", test)
        logs = (
            sample.log,
            self._sample("patience", validation).log if validation.cases else validation,
        )
        return sample, [examples_of(log, self.vocabulary) for log in logs]

    def _sample(self, figures: str, log: EventLog) -> Sample:
        return self.job.sample(f"{figures} scores", self.vocabulary, log)

    def _totals(self, weights: Weights, examples: Examples) -> ScoreTotals:
        scores = event_scores(self.architecture, weights, examples)
        return score_totals(scores, examples, self.job.min_cases)


def _figures(totals: FinalTotals) -> dict[str, float]:
    own = {"federated": totals.federated, "ngram": totals.ngram, "local": totals.alone}
    return {
        f"{name}.{figure}": value
        for name, total in own.items()
        if (scores := total.scores()) is not None
        for figure, value in scores.model_dump(exclude_none=True).items()
    }
