"""A trained model, ready to predict running cases."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field

from fedpm.keywords import with_keywords
from fedpm.prediction import shelf
from fedpm.prediction.decay import PredictorScores
from fedpm.prediction.moment import moment_of
from fedpm.prediction.new_events import NewEvents
from fedpm.prediction.personalization import TuningFigures
from fedpm.prediction.shelf import Chosen, Record
from fedpm_client.logs.cases.completion import ALWAYS
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_client.prediction.inputs import holdout
from fedpm_client.prediction.inputs.features import seconds_since_1970
from fedpm_client.prediction.inputs.hindsight import hindsight_notes
from fedpm_client.prediction.running import Outlook
from fedpm_client.prediction.table import caveats, prediction_table
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.predicting import PredictSettings
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm_client.prediction.learning.fine_tuning import fine_tune

_PACKAGE = str(Path(__file__).parent.parent)
_MAY_BE_SEEN = (
    "The held-out cases are not known to be those of the model's job. It may have trained on them, "
    "and both scores are then too high."
)


class Predictor:
    """Wherever a method takes a log, that is a path, a pandas or polars frame or a pm4py log, and
    its keywords are the options of the command with the same name."""

    def __init__(self, chosen: Chosen) -> None:
        self._chosen = chosen
        self.model = chosen.model
        self.site = chosen.site
        """Whose own model of a job it is, or None."""
        self.plan = chosen.plan
        """How it reads a log, where no option says otherwise."""

    @classmethod
    def from_outcome(cls, outcome: Outcome[TrainResult], site: str | None = None) -> Self:
        return cls(shelf.from_outcome(outcome, site))

    @classmethod
    def load(cls, folder: str | PathLike[str], site: str | None = None) -> Self:
        """Open the folder of a training job or of `personalize`, or a model's own file. `site`
        chooses a site's own model in a simulation's folder."""
        return cls(shelf.from_folder(Path(folder).expanduser(), site))

    @property
    def activities(self) -> tuple[str, ...]:
        return self.model.description.vocabulary

    @with_keywords(PredictSettings, Preparation, ReadOptions)
    def predict(self, log: object, **options: object) -> pl.DataFrame:
        """For each case: its next step, the time to that, the time left and its outcomes. Cases
        that `complete_when` calls finished are left out. Any notes come as warnings."""
        table, notes = self.predict_with_notes(log, **options)
        for note in notes:
            warnings.warn(note, skip_file_prefixes=(_PACKAGE,))
        return table

    @with_keywords(PredictSettings, Preparation, ReadOptions)
    def predict_with_notes(self, log: object, **options: object) -> tuple[pl.DataFrame, list[str]]:
        """The same table, and a sentence for each thing that its reader should know."""
        asked = PredictSettings.take(options)
        description, plan, now = self.model.description, self.plan, None
        if plan and folded(plan.complete_when or "") == ALWAYS:
            plan = plan.without("complete_when")  # That was said of the training log alone.
        new = NewEvents.read(log, description, plan, options)
        cases, notes, has_rule = new.cases, [*new.notes], new.plan.complete_when is not None
        if asked.as_of is not None:
            moment = moment_of(asked.as_of, new.plan.timezone)
            cases, now = self._as_of(cases, moment, notes), float(seconds_since_1970(moment))
        if options.get("complete_when") is None:
            cases = replace(cases, finished=cases.finished & (not asked.running))
        elif not asked.every_prefix and cases.finished.any():
            notes.append(f"Finished cases, which are left out: {cases.finished.sum():,}.")
            cases = cases.take(np.flatnonzero(~cases.finished))
        outlook = Outlook(self.model, now, knows_finished=asked.running or has_rule)
        table = prediction_table(outlook, cases, asked)
        return table, [*notes, *caveats(description, cases)]

    @with_keywords(Preparation, ReadOptions)
    def score(self, log: object, **options: object) -> PredictorScores:
        """How well it predicts the new cases of `log`, and whether that is worse than before."""
        new = NewEvents.read(log, self.model.description, self.plan, options)
        notes = [*new.notes, *caveats(self.model.description, new.cases)]
        return PredictorScores.of(self._chosen, new.cases, notes)

    @with_keywords(PersonalizeSettings, Preparation, ReadOptions)
    def personalize(
        self, log: object, attributes: Sequence[str] = (), **options: object
    ) -> Personalization:
        """Fine-tune on one site's log, with these further columns as inputs. Nothing is sent.

        It starts from the job's shared model. An own one has learned from every case, so no case
        could show whether it improves."""
        if self._chosen.shared is not None:
            shared = Predictor(Chosen(self._chosen.shared, plan=self.plan))
            return shared.personalize(log, attributes, **options)
        if self.model.alone is not None:
            raise InputError("This is a site's own model already. Give the folder of its job.")
        names = [attributes] if isinstance(attributes, str) else list(attributes)
        settings, job = PersonalizeSettings.take(options), self.model.description.settings
        new = NewEvents.read(log, self.model.description, self.plan, options, job, names)
        tuning = fine_tune(self.model, new.cases, names, settings)
        record = Record(tuning.after, tuning.held_out_cases) if tuning.better else None
        kept = Predictor(Chosen(tuning.better or self.model, record, plan=new.plan))
        notes = [*new.notes, *hindsight_notes(new.cases, names, job)]
        return Personalization(
            before=tuning.before,
            after=tuning.after,
            kept="personalized" if tuning.better else "shared",
            attributes=[one.name for one in kept.model.description.attributes],
            held_out_cases=tuning.held_out_cases,
            notes=[*notes, *[_MAY_BE_SEEN] * tuning.may_be_seen],
            predictor=kept,
        )

    def _as_of(self, cases: EventLog, moment: np.datetime64, notes: list[str]) -> EventLog:
        description = self.model.description
        if cases.times is None:
            raise InputError("The log has no times. Drop --as-of.")
        if not (description.predicts_times and description.architecture.has_distributions):
            raise InputError(
                "--as-of needs a model that knows how times are spread, and this one learned no "
                "times or is from fedpm 0.1.0. Train a new one, or drop --as-of."
            )
        then = holdout.as_of(cases, moment)
        if later := cases.events - then.events:
            notes.append(f"Events after --as-of, which are left out: {later:,}.")
        return then

    def __repr__(self) -> str:
        weights = len(self.model.weights)
        return f"<Predictor: {len(self.activities):,} activities, {weights:,} weights>"


class Personalization(TuningFigures, arbitrary_types_allowed=True):
    """Held-out scores `before` and `after` fine-tuning, and the better model as `predictor`."""

    predictor: Predictor = Field(exclude=True)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `fedpm predict` and `Predictor.load` open."""
        self.write(Path(folder), self.predictor.model, self.predictor.plan)
