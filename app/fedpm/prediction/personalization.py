"""What fine-tuning at one site gives back, and its folder."""

from os import PathLike
from pathlib import Path
from typing import Literal

from fedpm_shared.errors import InputError
from fedpm_shared.prediction.result import MODEL_FILE, Scores
from fedpm_shared.results.folder import write_folder
from fedpm_shared.results.outcome import RESULT_FILE
from fedpm_shared.results.record import Stored
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm_client.prediction.learning.fine_tuning import FineTuning

FIGURES_FILE = "personalization.json"


class _Figures(Stored):
    format: Literal[1] = 1
    kind: Literal["personalize"] = "personalize"
    before: Scores
    after: Scores
    kept: Literal["personalized", "shared"]
    attributes: list[str]
    held_out_cases: int


class Personalization:
    """Held-out scores `before` and `after` fine-tuning, and the better model as `predictor`."""

    def __init__(self, tuning: FineTuning, predictor: Predictor) -> None:
        self.before, self.after = tuning.before, tuning.after
        self.improved = tuning.improved
        self.held_out_cases = tuning.held_out_cases
        self.predictor = predictor

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `fedpm predict` and `Predictor.load` open."""
        figures = _Figures(
            before=self.before,
            after=self.after,
            kept="personalized" if self.improved else "shared",
            attributes=list(self.predictor.model.description.attributes),
            held_out_cases=self.held_out_cases,
        )
        check_not_a_job(Path(folder))
        text = figures.model_dump_json(indent=1).encode()
        write_folder(
            Path(folder), {FIGURES_FILE: text, MODEL_FILE: self.predictor.model.to_bytes()}
        )

    def __repr__(self) -> str:
        accuracies = f"{self.before.accuracy:.1%} before, {self.after.accuracy:.1%} after"
        return f"<Personalization: accuracy {accuracies}>"


def check_not_a_job(folder: Path) -> None:
    """A job's result took every site to make, so a personalized model never replaces one."""
    if (folder / RESULT_FILE).exists():
        raise InputError(f"{folder} holds the result of a job. Choose another --out.")
