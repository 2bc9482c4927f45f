"""A finished training job."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self, override

lazy import polars as pl

from fedpm.console import show
from fedpm.prediction.attendance import attendance_of
from fedpm.prediction.rivals import scores_by_name, show_scores
from fedpm.prediction.verdict import verdict_of
from fedpm.results import REPORT_FILE, Finished
from fedpm.wording import whom
from fedpm_client.logs.names import counted
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.progress import Watcher
lazy from fedpm.prediction.decay import PredictorScores
lazy from fedpm.prediction.pooled import with_pooled
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm.prediction.report import training_page
lazy from fedpm_client.logs.raw import RawLog


class Training(Finished[TrainResult]):
    """A trained predictor with its held-out figures."""

    @cached_property
    def predictor(self) -> Predictor:
        """The site's own in its copy or in a job of one site, and otherwise the shared one."""
        return Predictor.from_outcome(self.outcome)

    def predictor_of(self, site: str | None) -> Predictor:
        """A site's own."""
        return self.predictor if site is None else Predictor.from_outcome(self.outcome, site)

    def predict(self, log: object, *, site: str | None = None, **options: object) -> pl.DataFrame:
        """What happens next in each case of `log`, when, and how long is left."""
        return self.predictor_of(site).predict(log, **options)

    def score(self, log: object, *, site: str | None = None, **options: object) -> PredictorScores:
        """How well it predicts new cases, and whether it has decayed."""
        return self.predictor_of(site).score(log, **options)

    @override
    def with_all_logs(self, logs: Mapping[str, RawLog], watcher: Watcher) -> Self:
        if not self.result.settings.compare:
            return self
        return type(self)(with_pooled(self.outcome, logs, watcher))

    @override
    def report_files(self) -> dict[str, bytes]:
        return {REPORT_FILE: training_page(self.result)}

    @override
    def show_findings(self) -> None:
        result = self.result
        show(f"Trained a predictor in {counted(len(result.rounds), 'round')} with {whom(result)}.")
        if attendance := attendance_of(result):
            show(attendance)
        show_scores(scores_by_name(result.metrics))
        for outcome in result.outcomes:
            auc = next(iter(outcome.auc.values()), None)
            show(f"{outcome.name}: {'too few cases to score' if auc is None else f'AUC {auc:.3f}'}")
        show(f"Did joining help? {verdict_of(result).answer}")
        if len(result.own_models) > 1:
            show("Each site has a model of its own: use it with `fedpm predict --site NAME`.")

    def __repr__(self) -> str:
        return f"<Training: {len(self.result.participants)} sites>"
