"""What a job gives back in Python, and how it is saved and loaded."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import cast

lazy import polars as pl

from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.prediction.result import MODEL_FILE, TrainResult
from fedpm_shared.results.folder import read_folder, write_folder
from fedpm_shared.results.outcome import (
    RESULT_FILE,
    AnyResult,
    Outcome,
    outcome_from_files,
)
lazy from fedpm.discovery.process_model import ProcessModel
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm.report import notebook_html, render


class _Finished[Result: AnyResult]:
    def __init__(self, outcome: Outcome[Result]) -> None:
        self.outcome = outcome

    @property
    def result(self) -> Result:
        """The contents of result.json."""
        return self.outcome.result

    def save(self, folder: str | PathLike[str]) -> None:
        """Write result.json, report.html and the models, as the commands do."""
        save_outcome(self.outcome, Path(folder))

    def _repr_html_(self) -> str:
        return notebook_html(self.outcome)


class Discovery(_Finished[DiscoverResult]):
    """A front of process models. In a notebook it shows its report."""

    @cached_property
    def models(self) -> list[ProcessModel]:
        """From the smallest to the most detailed."""
        return ProcessModel.all_of(self.outcome)

    @property
    def selected(self) -> ProcessModel:
        """The model that best balances size and fit."""
        return self.models[self.result.models.index(self.result.selected_model)]

    def __repr__(self) -> str:
        return f"<Discovery: {len(self.result.models)} models, selected {self.selected!r}>"


class Training(_Finished[TrainResult]):
    """A trained predictor with its held-out figures. In a notebook it shows its report."""

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.from_outcome(self.outcome)

    def predict(
        self, log: object, *, every_prefix: bool = False, top: int = 1, **options: object
    ) -> pl.DataFrame:
        """What happens next in each case of `log`, when, and how long is left."""
        return self.predictor.predict(log, every_prefix=every_prefix, top=top, **options)

    def __repr__(self) -> str:
        return f"<Training: {len(self.result.participants)} sites>"


def load(folder: str | PathLike[str]) -> Discovery | Training | Predictor:
    """Open the folder of a finished job, or of `personalize`."""
    if Path(folder, MODEL_FILE).is_file() and not Path(folder, RESULT_FILE).exists():
        return Predictor.load(folder)
    outcome = outcome_from_files(read_folder(Path(folder)))
    if outcome.result.kind == "discover":
        return Discovery(cast(Outcome[DiscoverResult], outcome))
    return Training(cast(Outcome[TrainResult], outcome))


def save_outcome(outcome: Outcome[AnyResult], folder: Path) -> None:
    """Reports are rendered here, where they are read. No HTML crosses the wire."""
    write_folder(folder, {**outcome.files(), **render(outcome)})
