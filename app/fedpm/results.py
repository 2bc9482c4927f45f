"""What a job gives back in Python, and how it is saved and loaded."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from fedpm_shared.kinds import kind_named
from fedpm_shared.prediction.result import MODEL_FILE
from fedpm_shared.progress import Watcher
from fedpm_shared.results.folder import read_folder, write_folder
from fedpm_shared.results.outcome import RESULT_FILE, Outcome, outcome_from_files
from fedpm_shared.results.record import JobRecord
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm_client.logs.raw import RawLog

REPORT_FILE = "report.html"


class Finished[Result: JobRecord = JobRecord](ABC):
    """A job that has ended. In a notebook it shows its report."""

    def __init__(self, outcome: Outcome[Result]) -> None:
        self.outcome = outcome

    @property
    def result(self) -> Result:
        """The contents of result.json."""
        return self.outcome.result

    def save(self, folder: str | PathLike[str]) -> None:
        """Write result.json, report.html and the models, as the commands do."""
        write_folder(Path(folder), {**self.outcome.files(), **self.report_files()})

    @abstractmethod
    def report_files(self) -> dict[str, bytes]:
        """They are rendered where they are read. No HTML crosses the wire."""

    @abstractmethod
    def show_findings(self) -> None:
        """Print the few lines that a command ends with."""

    def with_all_logs(self, logs: Mapping[str, RawLog], watcher: Watcher) -> Self:
        """With what only the user of a simulation can know."""
        return self

    def _repr_html_(self) -> str:
        """In a frame of its own, so that the report's script cannot reach the notebook."""
        page = html.escape(self.report_files()[REPORT_FILE].decode())
        return (
            '<iframe title="fedpm report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 780px; border: 0" srcdoc="{page}"></iframe>'
        )


def finished(outcome: Outcome[JobRecord]) -> Finished:
    job: Finished = resolve_name(kind_named(outcome.result.kind).finished)(outcome)
    return job


def load(folder: str | PathLike[str]) -> Any:
    """Open the folder of a finished job, or of `personalize`."""
    if Path(folder, MODEL_FILE).is_file() and not Path(folder, RESULT_FILE).exists():
        return Predictor.load(folder)
    return finished(outcome_from_files(read_folder(Path(folder))))


def save_outcome(outcome: Outcome[JobRecord], folder: Path) -> None:
    finished(outcome).save(folder)
