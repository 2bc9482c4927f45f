"""The folder of a personalized model."""

from pathlib import Path
from typing import Literal, Self

from fedpm_shared.errors import InputError
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import MODEL_FILE, Scores
from fedpm_shared.results.folder import read_unchanged, write_folder
from fedpm_shared.results.outcome import RESULT_FILE
from fedpm_shared.results.plans import plan_files
from fedpm_shared.results.record import Stored
from fedpm_shared.settings.reading import ReadingPlan

FIGURES_FILE = "personalization.json"


class TuningFigures(Stored):
    format: Literal[1] = 1
    kind: Literal["personalize"] = "personalize"
    before: Scores
    after: Scores
    kept: Literal["personalized", "shared"]
    attributes: list[str]
    held_out_cases: int
    notes: list[str] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json(read_unchanged(folder / FIGURES_FILE))
        except ValueError as error:
            raise InputError(f"{folder / FIGURES_FILE} is damaged.") from error

    @property
    def of_kept(self) -> Scores:
        return self.after if self.improved else self.before

    @property
    def improved(self) -> bool:
        return self.kept == "personalized"

    def write(self, folder: Path, model: TrainedModel, plan: ReadingPlan | None) -> None:
        check_not_a_job(folder)
        text = self.model_dump_json(indent=1).encode()
        plans = plan_files({"own": plan} if plan else {})
        write_folder(folder, {FIGURES_FILE: text, MODEL_FILE: model.to_bytes(), **plans})


def check_not_a_job(folder: Path) -> None:
    """A job's result took every site to make, so a personalized model never replaces one."""
    if (folder / RESULT_FILE).exists():
        raise InputError(f"{folder} holds the result of a job. Choose another --out.")
