"""What a site says of the models' quality: totals for a sum, and once its own rounded scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.inputs.holdout import Cases, thinned
from fedpm_client.prediction.scores.baselines import baseline_scores
from fedpm_client.prediction.scores.events import event_scores
from fedpm_client.prediction.scores.mixing import mix
from fedpm_client.prediction.scores.outcomes import outcome_totals
from fedpm_client.prediction.scores.ranges import range_totals
from fedpm_client.prediction.scores.totals import Tally
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample, Support
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import own_name
from fedpm_shared.prediction.totals import OUTCOME_MODELS, FinalTotals, Mean, RoundTotals, Variances
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import SiteScores

EVENTS_A_ROUND, MOST_SCORED_EVENTS = 20_000, 40_000
"""A site scores no more of its held-out events than these, in each round and at the end."""


@dataclass(frozen=True)
class Rivals:
    shared: TrainedModel
    own: Description | None = None
    own_networks: Sequence[Sequence[Weights]] = ()
    """As `mix` takes them."""
    alone: TrainedModel | None = None
    """In a job that compares, and has no own models."""


@dataclass(frozen=True)
class Findings:
    totals: FinalTotals
    fewest_cases: int | None
    own: TrainedModel | None
    """Mixed as did best."""

    def figures(self) -> dict[str, float]:
        return {
            f"{model}.{figure}": value
            for model, scores in self.totals.scores().items()
            for figure, value in scores.model_dump(exclude_none=True).items()
        }

    def support(self, sample: Sample) -> Support | None:
        return sample.support(self.fewest_cases) if self.fewest_cases else None


@dataclass(frozen=True)
class Assessment:
    job: SiteJob[TrainSettings]
    vocabulary: tuple[str, ...]
    training: EventLog
    cases: Cases

    def of_round(self, shared: TrainedModel, *, in_spread: bool) -> Summand:
        sample, logs = self._of_rounds
        totals, counts = [], []
        for log in logs:
            scores = event_scores(shared, Lessons(log, shared.description), with_times=False)
            tally = Tally(log.offsets, self.job.min_cases)
            totals.append(tally.totals(scores.figures))
            counts.append(tally.fewest_cases(scores.figures))
        spread = Mean(), Mean()
        if in_spread and (test := totals[0].scores()):
            spread = Mean(percent := round(100 * test.accuracy), 1), Mean(percent**2, 1)
        fewest = min(filter(None, counts), default=None)
        support = sample.support(fewest) if fewest else None
        return Summand("score totals", RoundTotals(totals[0], totals[1], *spread), support)

    def of_ranges(self, shared: TrainedModel) -> Summand:
        sample = self._sample("ranges", self.cases.test)
        test = Lessons(thinned(sample.log, EVENTS_A_ROUND), shared.description)
        totals = range_totals(shared, test, self.job.min_cases)
        fewest = min((round(of.count) for of in totals.low.values() if of.count), default=None)
        return Summand("score totals", totals, sample.support(fewest) if fewest else None)

    def of_selected(self, rivals: Rivals) -> tuple[Summand, Findings]:
        """What goes into the sum, and what stays. The scores that the site tells, and its part of
        the sum, each come from a sample of their own."""

        @cache
        def assess(test: EventLog) -> Findings:
            return self._findings(rivals, thinned(test, MOST_SCORED_EVENTS), test is not every)

        every = self.cases.test
        exact = assess(every).figures()
        self.job.keep_own_scores({_own_key(key): value for key, value in exact.items()})
        told, summed = (self._sample(figures, every) for figures in ("own", "final"))
        rounded = {key: float(f"{x:.3g}") for key, x in assess(told.log).figures().items()}
        support = assess(told.log).support(told)
        self.job.once(SiteScores, lambda: Disclosure(SiteScores(of=rounded), support))
        findings = assess(summed.log)
        return Summand("score totals", findings.totals, findings.support(summed)), assess(every)

    def _findings(self, rivals: Rivals, test: EventLog, is_sample: bool) -> Findings:
        min_cases, outcomes = self.job.min_cases, range(len(self.job.settings.outcomes))
        models, own = {}, None
        if rivals.own is not None:
            mixing = mix(rivals.own_networks, Lessons(test, rivals.own, min_cases))
            models = {"personal": mixing.personal, "joined": mixing.joined, "alone": mixing.alone}
            own = mixing.model
        if not test.cases:
            return Findings(FinalTotals.zero(len(outcomes)), None, own)
        for name, model in (("federated", rivals.shared), ("alone", rivals.alone)):
            if model is not None:
                models[name] = event_scores(model, Lessons(test, model.description, min_cases))
        figures = {name: scores.figures for name, scores in models.items()}
        figures["ngram"] = baseline_scores(self.training, test, (own or rivals.shared).description)

        tally, margin = Tally(test.offsets, min_cases, caps_errors=is_sample), Variances()
        if "alone" in figures:
            # A mix is chosen on these cases and resembles its parts, so it would understate chance.
            margin = tally.variances(figures.get("joined", figures["federated"]), figures["alone"])
        ranked = {name: models[name] for name in OUTCOME_MODELS if name in models}
        totals = FinalTotals(
            **{name: tally.totals(scores) for name, scores in figures.items()},
            margin=margin,
            bands=tally.bands(figures["federated"], figures["ngram"], figures.get("personal", {})),
            outcomes={n: outcome_totals(ranked, n, test.offsets, min_cases) for n in outcomes},
        )
        fewest = tally.fewest_cases(figures["federated"])
        # The cells of a calibration are joined until they reach min_cases, and no further.
        is_calibrated = any(one.share.count for one in totals.outcomes.values())
        return Findings(totals, min_cases if is_calibrated else fewest, own)

    @cached_property
    def _of_rounds(self) -> tuple[Sample, list[EventLog]]:
        test, validation = self.cases.test, self.cases.validation
        sample = self._sample("rounds", test)
        if validation.cases:
            validation = self._sample("patience", validation).log
        return sample, [thinned(log, EVENTS_A_ROUND) for log in (sample.log, validation)]

    def _sample(self, figures: str, log: EventLog) -> Sample:
        return self.job.sample(f"{figures} scores", self.vocabulary, log)


def _own_key(key: str) -> str:
    model, _, figure = key.partition(".")
    return f"{own_name(model)}.{figure}"
