"""Federated process mining: shared process maps and predictions, while no log leaves its site.

import fedpm

measured = fedpm.measure(["north.xes", "south.csv", "west.csv"])
print(measured.sites["north"])

found = fedpm.discover(["north.xes", "south.csv"])
found.selected.export("map.svg")

trained = fedpm.train(["north.xes", "south.csv", "west.csv"])
trained.predict("running.csv")
"""

from fedpm_shared import __version__
from fedpm_shared.errors import FedpmError, InputError, JobError
lazy from fedpm.discovery.finished import Discovery
lazy from fedpm.discovery.process_model import ProcessModel
lazy from fedpm.inspection.summary import inspect
lazy from fedpm.jobs import discover, measure, train
lazy from fedpm.logs import read_log
lazy from fedpm.measuring.checking import check
lazy from fedpm.measuring.finished import Measurement
lazy from fedpm.prediction.finished import Training
lazy from fedpm.prediction.predictor import Predictor
lazy from fedpm.results import load

__all__ = [
    "Discovery",
    "FedpmError",
    "InputError",
    "JobError",
    "Measurement",
    "Predictor",
    "ProcessModel",
    "Training",
    "__version__",
    "check",
    "discover",
    "inspect",
    "load",
    "measure",
    "read_log",
    "train",
]
