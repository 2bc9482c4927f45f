"""Training on the CPU and on CUDA, and which of them a site's trial chooses."""

import platform
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.harness import Table, public_log, timed
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.reading import read_log
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.learning import private, trainer
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.effort import batch_size_for
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.store import Store

JOBS = {
    "Default": {},
    "`--batch-size 8192`": {"batch_size": 8192},
    "`--preset paper`": {"preset": "paper"},
    "`--hidden 512 --layers 2`": {"hidden": 512, "layers": 2},
    "`--epsilon 3`": {"epsilon": 3},
}


def row(title: str, log: EventLog) -> tuple[str, ...]:
    names = {"activities": log.activities} if "epsilon" in JOBS[title] else {}
    settings = TrainSettings(**JOBS[title], **names)
    lessons = Lessons(log, Description.of(settings, log.activities))
    start = lessons.model.architecture.initial_weights(0)

    def one_pass() -> np.ndarray:
        if settings.epsilon:
            return private.PrivateTraining(lessons, Store()).train(start, 1)
        size = settings.batch_size or batch_size_for(log.events)
        return trainer.Trainer(lessons, 1, size, seed=0).train(start, 1)

    module, seconds, chosen = private if settings.epsilon else trainer, [], []
    choose = module.best_device
    with patch.object(
        module, "best_device", lambda trial: chosen.append(choose(trial)) or chosen[0]
    ):
        one_pass()
    for device in ("cpu", "cuda"):
        with patch.object(module, "best_device", return_value=torch.device(device)):
            seconds.append(timed(one_pass, repeats=2).wall)
    return title, *(f"{one:.2f}" for one in seconds), chosen[0].type


def run() -> list[Table]:
    if not torch.cuda.is_available():
        return []
    log = prepare(read_log(public_log("bpi2012"), ReadOptions()), TrainSettings(lifecycle="label"))
    method = f"""Wall seconds of one pass of the shared network over BPI 2012, the least of two.
The trial also checks that a batch's gradient on CUDA is within 0.1% of the CPU's. Measured on
another machine than the rest: {torch.cuda.get_device_name()}, one core of its CPU, PyTorch
{torch.__version__} and Python {platform.python_version()}."""
    headers = "Network", "CPU", "CUDA", "The trial chose"
    return [Table("Training on CUDA", method, headers, [row(title, log) for title in JOBS])]
