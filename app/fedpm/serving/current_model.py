"""The model in a folder that a new job may replace at any time."""

import hashlib
import logging
import threading
from dataclasses import dataclass
from pathlib import Path

from fedpm.prediction.predictor import Predictor
from fedpm_shared.errors import FedpmError
from fedpm_shared.prediction.result import MODEL_FILE
from fedpm_shared.results.folder import MANIFEST
from fedpm_shared.results.outcome import RESULT_FILE

logger = logging.getLogger("fedpm")


@dataclass(frozen=True)
class Served:
    predictor: Predictor
    version: str
    """Tells one model from another."""

    @classmethod
    def load(cls, folder: Path, site: str | None) -> Served:
        predictor = Predictor.load(folder, site)
        return cls(predictor, hashlib.sha256(predictor.model.weights.tobytes()).hexdigest()[:12])


class CurrentModel:
    def __init__(self, folder: Path, site: str | None) -> None:
        self._folder, self._site, self._lock = folder, site, threading.Lock()
        self._watched = [folder, *(folder / name for name in (MANIFEST, RESULT_FILE, MODEL_FILE))]
        self._stamp = self._present_stamp()
        self._served = Served.load(folder, site)
        self.is_stale = False
        """Whether the folder has changed to something that cannot be opened."""

    def get(self) -> Served:
        """A half-copied folder does not open, and the model before it then stays."""
        with self._lock:
            if (stamp := self._present_stamp()) != self._stamp or self.is_stale:
                self._take_up(is_news=stamp != self._stamp)
                self._stamp = stamp
            return self._served

    def _take_up(self, *, is_news: bool) -> None:
        try:
            served = Served.load(self._folder, self._site)
        except (FedpmError, OSError) as error:
            if is_news:
                logger.warning("Still serving model %s. %s", self._served.version, error)
            self.is_stale = True
            return
        logger.info("Now serving model %s.", served.version)
        self._served, self.is_stale = served, False

    def _present_stamp(self) -> list[tuple[int, int, int] | None]:
        return list(map(_stamp_of, self._watched))


def _stamp_of(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
