"""A trained model, ready to predict running cases."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field

from fedpm.prediction.personalization import TuningFigures
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.reading import read_log
from fedpm_client.prediction.table import caveats, prediction_table
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import MODEL_FILE, TrainResult
from fedpm_shared.results.folder import read_unchanged
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm_client.prediction.learning.fine_tuning import fine_tune


class Predictor:
    """Wherever a method takes a log, that is a path, a pandas or polars frame or a pm4py log, and
    its keywords are the options of the command with the same name."""

    def __init__(self, model: TrainedModel) -> None:
        self.model = model

    @classmethod
    def from_outcome(cls, outcome: Outcome[TrainResult]) -> Self:
        return cls(TrainedModel.from_bytes(outcome.models.get(MODEL_FILE, b""), MODEL_FILE))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Open the folder of a training job or of `personalize`, or a model's own file."""
        given = Path(folder).expanduser()
        path = given if given.is_file() else given / MODEL_FILE
        if not path.is_file():
            raise InputError(
                f"{given} holds no {MODEL_FILE}. Give the --out folder of a training job."
            )
        return cls(TrainedModel.from_bytes(read_unchanged(path), str(path)))

    @property
    def activities(self) -> tuple[str, ...]:
        return self.model.description.vocabulary

    def predict(
        self, log: object, *, every_prefix: bool = False, top: int = 1, **options: object
    ) -> pl.DataFrame:
        """For each case: its `top` likeliest next steps, the time to the next and the time left.

        Cases that `complete_when` calls finished are left out, unless `every_prefix` asks for a
        row after each event. Activities that the model does not know are counted in a warning.
        """
        table, notes = self.predict_with_notes(log, every_prefix=every_prefix, top=top, **options)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return table

    def predict_with_notes(
        self, log: object, *, every_prefix: bool = False, top: int = 1, **options: object
    ) -> tuple[pl.DataFrame, list[str]]:
        """The same table, and in place of warnings a sentence for each."""
        if top < 1:
            raise InputError("--top must be at least 1.")
        description = self.model.description
        cases, how = self._read(log, description.settings.for_every_case(), (), options)
        notes = []
        if how.complete_when is not None and not every_prefix and cases.finished.any():
            notes.append(f"Finished cases, which are left out: {cases.finished.sum():,}.")
            cases = cases.take(np.flatnonzero(~cases.finished))
        table = prediction_table(self.model, cases, every_prefix=every_prefix, top=top)
        return table, [*notes, *caveats(description, cases)]

    def personalize(
        self, log: object, attributes: Sequence[str] = (), **options: object
    ) -> Personalization:
        """Fine-tune on one site's log, with these further columns as inputs. Nothing is sent."""
        names = [attributes] if isinstance(attributes, str) else list(attributes)
        settings = PersonalizeSettings.take(options)
        cases, _ = self._read(log, self.model.description.settings, names, options)
        tuning = fine_tune(self.model, cases, names, settings)
        kept = Predictor(tuning.tuned) if tuning.improved else self
        return Personalization(
            before=tuning.before,
            after=tuning.after,
            kept="personalized" if tuning.improved else "shared",
            attributes=list(kept.model.description.attributes),
            held_out_cases=tuning.held_out_cases,
            predictor=kept,
        )

    def _read(
        self,
        log: object,
        stored: Preparation,
        attributes: Sequence[str],
        options: dict[str, object],
    ) -> tuple[EventLog, ReadOptions]:
        """Events are prepared as they were for training, unless an option says otherwise."""
        options = stored.model_dump(include=set(Preparation.model_fields)) | options
        preparation = Preparation.take(options)
        wanted = [*self.model.description.attributes, *attributes, *preparation.attributes()]
        raw = read_log(log, ReadOptions.parse(options), wanted)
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
