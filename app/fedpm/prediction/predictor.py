"""A trained model, ready to predict running cases."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field

from fedpm.prediction import shelf
from fedpm.prediction.decay import PredictorScores
from fedpm.prediction.moment import moment_of
from fedpm.prediction.personalization import TuningFigures
from fedpm.prediction.shelf import Chosen, Record
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.reading import read_log
from fedpm_client.prediction.inputs import holdout
from fedpm_client.prediction.inputs.features import seconds_since_1970
from fedpm_client.prediction.inputs.hindsight import hindsight_notes
from fedpm_client.prediction.running import Outlook
from fedpm_client.prediction.table import caveats, prediction_table
from fedpm_client.runtime.job_cases import read_where_present
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm_client.prediction.learning.fine_tuning import fine_tune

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

    def predict(self, log: object, **options: object) -> pl.DataFrame:
        """For each case: its next step, the time to that, the time left and its outcomes. The
        options are those of `predict_with_notes`, whose notes come as warnings."""
        table, notes = self.predict_with_notes(log, **options)  # type: ignore[arg-type]
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return table

    def predict_with_notes(
        self,
        log: object,
        *,
        every_prefix: bool = False,
        top: int = 1,
        as_of: str | date | None = None,
        running: bool = False,
        explain: bool = False,
        **options: object,
    ) -> tuple[pl.DataFrame, list[str]]:
        """The table, and a sentence for each thing that its reader should know.

        Cases that `complete_when` calls finished are left out, unless `every_prefix` asks for a
        row after each event. `as_of` is a time, or "now", until which cases have been silent.
        `running` says that none of them has ended.
        """
        description, notes, now = self.model.description, list[str](), None
        if top < 1:
            raise InputError("--top must be at least 1.")
        if every_prefix and (as_of is not None or explain):
            raise InputError(
                "--as-of and --explain are for cases as they stand. Drop --every-prefix."
            )
        cases, how = self._read(log, description.settings.for_every_case(), (), options)
        if as_of is not None:
            moment = moment_of(as_of, how.timezone)
            cases, now = self._as_of(cases, moment, notes), float(seconds_since_1970(moment))
        if running and how.complete_when is None:
            cases = replace(cases, finished=np.zeros_like(cases.finished))
        if how.complete_when is not None and not every_prefix and cases.finished.any():
            notes.append(f"Finished cases, which are left out: {cases.finished.sum():,}.")
            cases = cases.take(np.flatnonzero(~cases.finished))
        outlook = Outlook(self.model, now, knows_finished=running or how.complete_when is not None)
        table = prediction_table(
            outlook, cases, every_prefix=every_prefix, top=top, explain=explain
        )
        return table, [*notes, *caveats(description, cases)]

    def score(self, log: object, **options: object) -> PredictorScores:
        """How well it predicts the new cases of `log`, and whether that is worse than before."""
        cases, _ = self._read(log, self.model.description.settings.for_every_case(), (), options)
        return PredictorScores.of(self._chosen, cases, [*caveats(self.model.description, cases)])

    def personalize(
        self, log: object, attributes: Sequence[str] = (), **options: object
    ) -> Personalization:
        """Fine-tune on one site's log, with these further columns as inputs. Nothing is sent.

        It starts from the job's shared model. An own one has learned from every case, so no case
        could show whether it improves."""
        if self._chosen.shared is not None:
            return Predictor(Chosen(self._chosen.shared)).personalize(log, attributes, **options)
        if self.model.alone is not None:
            raise InputError("This is a site's own model already. Give the folder of its job.")
        names = [attributes] if isinstance(attributes, str) else list(attributes)
        settings, job = PersonalizeSettings.take(options), self.model.description.settings
        cases, _ = self._read(log, job, names, options)
        tuning = fine_tune(self.model, cases, names, settings)
        record = Record(tuning.after, tuning.held_out_cases)
        kept = Predictor(Chosen(tuning.better, record)) if tuning.better else self
        return Personalization(
            before=tuning.before,
            after=tuning.after,
            kept="personalized" if tuning.better else "shared",
            attributes=[one.name for one in kept.model.description.attributes],
            held_out_cases=tuning.held_out_cases,
            notes=[*hindsight_notes(cases, names, job), *[_MAY_BE_SEEN] * tuning.may_be_seen],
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

    def _read(
        self,
        log: object,
        stored: Preparation,
        attributes: Sequence[str],
        options: dict[str, object],
    ) -> tuple[EventLog, ReadOptions]:
        """Events are prepared as they were for training, unless an option says otherwise. A
        newcomer may lack the attributes of a shared model."""
        description = self.model.description
        options = stored.model_dump(include=set(Preparation.model_fields)) | options
        preparation, known = Preparation.take(options), [one.name for one in description.attributes]
        people = (name for rule in description.settings.rules for name in rule.attributes)
        needed = [*known * description.is_own, *attributes, *people, *preparation.attributes()]
        how = ReadOptions.parse(options)
        raw = read_where_present(lambda names: read_log(log, how, names), needed, known)
        prepared = prepare(raw, preparation).respell(self.activities)
        if not prepared.cases:
            raise InputError(
                f"No event of {raw.reading.source} passes the filters of the model's job and of "
                "this call. Check them with `fedpm inspect`."
            )
        return prepared, raw.options

    def __repr__(self) -> str:
        weights = len(self.model.weights)
        return f"<Predictor: {len(self.activities):,} activities, {weights:,} weights>"


class Personalization(TuningFigures, arbitrary_types_allowed=True):
    """Held-out scores `before` and `after` fine-tuning, and the better model as `predictor`."""

    predictor: Predictor = Field(exclude=True)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `fedpm predict` and `Predictor.load` open."""
        self.write(Path(folder), self.predictor.model)
