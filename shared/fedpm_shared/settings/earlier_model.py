"""The shared model of an earlier training job, as a setting of the next."""

import base64
import hashlib
from os import PathLike
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

lazy from fedpm_shared.prediction.model import TrainedModel
lazy from fedpm_shared.prediction.result import MODEL_FILE
lazy from fedpm_shared.results.folder import read_folder


class EarlierModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sha256: str
    file: str = ""
    """In base64. Only the coordinator gets it, since it names what other sites may not know."""

    @property
    def name(self) -> str:
        """For reports."""
        return f"SHA-256 {self.sha256[:12]}…"

    def opened(self) -> TrainedModel:
        return TrainedModel.from_bytes(base64.b64decode(self.file), "The model of --from")

    @classmethod
    def read(cls, folder: str | PathLike[str]) -> Self:
        """Only a job's folder will do, since a site's own model must not reach the coordinator."""
        data = read_folder(Path(folder).expanduser()).get(MODEL_FILE)
        if data is None:
            raise ValueError(f"--from: {folder} is not the folder of a training job")
        return cls(sha256=hashlib.sha256(data).hexdigest(), file=base64.b64encode(data).decode())

    def widths(self) -> dict[str, int]:
        shape = self.opened().description.architecture
        return {name: getattr(shape, name) for name in ("embedding", "hidden", "layers", "readout")}
