"""Federated averaging (McMahan et al., 2017) of updates that the coordinator sees only as a sum."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from fedpm_server.federation.federation import Federation, Total, VoidSumError
from fedpm_server.federation.strategy import JobStrategy, Question, answer_in
from fedpm_server.prediction.checkpoint import Checkpoint
from fedpm_server.prediction.optimizer import optimize
from fedpm_shared.flower import ArrayRecord, ConfigRecord, Grid, Message, MetricRecord
from fedpm_shared.prediction.compression import LARGEST_UPDATE, UpdateCode, digest_of, encode_model
from fedpm_shared.prediction.result import Round, SiteBytes
from fedpm_shared.prediction.totals import RoundTotals, Update
from fedpm_shared.progress import Progress
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import Attributes, Model, ScoreRound, TrainRound, Workload

_MOST_VOID_ROUNDS = 3
_STEPS = "ahead", "train", "evaluate"


class SecureFedAvg(JobStrategy):
    def __init__(
        self,
        federation: Federation,
        settings: TrainSettings,
        work: Workload,
        attributes: Attributes,
        state: Checkpoint,
    ) -> None:
        super().__init__(federation)
        self._settings = settings
        self._work = work
        self._attributes = attributes
        self.state = state
        self.first_round = len(state.history.rounds) + 1
        self._figures: dict[str, Any] = {}

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        history, introductions = self.state.history, self.federation.introductions
        accuracy = history.rounds[-1].accuracy if history.rounds else None
        note = "" if accuracy is None else f"accuracy {accuracy:.1%}"
        self.federation.report(Progress("Training", server_round, self._settings.rounds, note=note))
        self._figures = {}
        sites, question = self._call_on_sites(server_round)
        question.span, question.targets = history.span, history.targets
        question.cases = sum(introductions[site].profile.cases for site in sites)
        return [Question(question, self._code(server_round).zero(), sites)]

    def _call_on_sites(self, number: int) -> tuple[list[str], TrainRound]:
        """The sites of this round's sum, and the work that they must do for it."""
        sites = self.federation.sample(self._settings.site_share, number)
        model = self._model_for(sites)
        return sites, TrainRound(
            round=number, model=model, workload=self._work, attributes=self._attributes
        )

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord | None, MetricRecord | None]:
        total: Total[Update] = answer_in(replies)
        state, code = self.state, self._code(server_round)
        levels, targets = total.figures.levels, total.figures.targets
        if targets == 0:
            return None, None
        update = code.decode(levels, targets / state.history.targets, len(state.weights))
        if np.abs(update).max() > 2 * LARGEST_UPDATE:
            raise VoidSumError("its update is out of range")
        state.weights, state.moments = optimize(
            self._settings, server_round, state.weights, state.weights + update, state.moments
        )
        state.history.span, state.history.holders = code.next_span(levels), []
        self._figures["sites"] = len(total.sites)
        return None, None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        if not self._settings.scores_rounds:
            return []
        model = encode_model(self.state.weights, self._settings.bits)
        question = ScoreRound(model=model, attributes=self._attributes)
        return [Question(question, RoundTotals())]

    def aggregate_evaluate(
        self, server_round: int, replies: Iterable[Message]
    ) -> MetricRecord | None:
        if not self._settings.scores_rounds:
            return None
        total: Total[RoundTotals] = answer_in(replies)
        self.state.history.holders = total.sites
        scores = _round_scores(total.figures)
        self._figures |= scores
        return MetricRecord({**scores})

    def void(self, number: int, error: VoidSumError) -> None:
        earlier = self.state.history.rounds[1 - _MOST_VOID_ROUNDS :]
        if sum(one.void for one in earlier) == _MOST_VOID_ROUNDS - 1:
            raise error
        self._figures["void"] = True

    def end_round(self, number: int) -> None:
        history, by_site = self.state.history, self._bytes_by_site(number)
        latest = Round(
            round=number,
            bytes_up=sum(site.bytes_up for site in by_site.values()),
            bytes_down=sum(site.bytes_down for site in by_site.values()),
            bytes_by_site=by_site,
            **self._figures,
        )
        history.rounds.append(latest)
        if latest.sites and self._improves(latest):
            history.selected_round, self.state.selected = number, self.state.weights
        self.federation.checkpoint(self.state.to_bytes())

    def is_finished(self) -> bool:
        history, patience = self.state.history, self._settings.patience
        return patience is not None and len(history.rounds) - history.selected_round >= patience

    def _improves(self, latest: Round) -> bool:
        """Without validation cases, each round replaces the one before."""
        history = self.state.history
        best = history.rounds[history.selected_round - 1].validation_loss
        if not history.selected_round or best is None:
            return True
        return latest.validation_loss is not None and latest.validation_loss < best

    def _model_for(self, sites: Collection[str]) -> Model:
        model = encode_model(self.state.weights, self._settings.bits)
        held = set(sites) <= set(self.state.history.holders)
        return Model(digest=digest_of(model)) if held else model

    def _code(self, number: int) -> UpdateCode:
        state = self.state
        return UpdateCode.of(self._settings, len(state.weights), number, state.history.span)

    def _bytes_by_site(self, number: int) -> dict[str, SiteBytes]:
        steps = [self.federation.traffic(f"{number}/{step}") for step in _STEPS]
        return {
            site: SiteBytes(
                bytes_up=sum(step[site].up for step in steps if site in step),
                bytes_down=sum(step[site].down for step in steps if site in step),
            )
            for site in sorted({site for step in steps for site in step})
        }


def _round_scores(totals: RoundTotals) -> dict[str, float]:
    scores: dict[str, float] = {}
    if test := totals.test.scores():
        scores |= {"accuracy": test.accuracy, "cross_entropy": test.cross_entropy}
    if (mean := totals.percent.value) is not None:
        variance = (totals.percent_squared.value or 0) - mean**2
        scores["accuracy_spread"] = math.sqrt(max(variance, 0)) / 100
    if validation := totals.validation.scores():
        scores["validation_loss"] = validation.cross_entropy
    return scores
