"""Federated process mining: shared process maps and predictions, while no log leaves its site.

import fedpm

found = fedpm.discover(["north.xes", "south.csv"])
found.selected.export("map.svg")

trained = fedpm.train(["north.xes", "south.csv", "west.csv"])
trained.predict("running.csv")
"""

import importlib
from typing import TYPE_CHECKING

from fedpm_shared import __version__
from fedpm_shared.errors import FedpmError, InputError, JobError

if TYPE_CHECKING:
    from fedpm.inspection.summary import inspect
    from fedpm.jobs import discover, train
    from fedpm.logs import read_log
    from fedpm.prediction.predictor import Predictor
    from fedpm.process_model import ProcessModel
    from fedpm.results import Discovery, Training, load
else:
    # Each name is imported on first use, so that the command line starts at once.
    _HOMES = {
        "inspection.summary": ("inspect",),
        "jobs": ("discover", "train"),
        "logs": ("read_log",),
        "prediction.predictor": ("Predictor",),
        "process_model": ("ProcessModel",),
        "results": ("Discovery", "Training", "load"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"fedpm.{module}"), name)
        raise AttributeError(f"module 'fedpm' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Discovery",
    "FedpmError",
    "InputError",
    "JobError",
    "Predictor",
    "ProcessModel",
    "Training",
    "__version__",
    "discover",
    "inspect",
    "load",
    "read_log",
    "train",
]
