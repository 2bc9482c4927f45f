"""Small logs with a rule to learn, and small networks to learn it."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import fedpm
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_shared.prediction.description import Description
from fedpm_shared.settings.training import TrainSettings
from tests.federation.rig import Rig

ACTIVITIES = ("open", "urgent", "routine", "check", "call", "write", "close")
QUICK = {"rounds": 3, "embedding": 8, "hidden": 16, "readout": 8, "holdout": "random"}
USUAL = {name: getattr(TrainSettings(), name) for name in QUICK.keys() - {"holdout"}}


def tickets(cases=60, seed=0):
    """The kind of a ticket decides its last but one step, five steps later, and how long that
    takes. Only the clerk tells the kind beforehand."""
    random, rows = np.random.default_rng(seed), []
    for case in range(cases):
        urgent = random.random() < 0.5
        trace = ["open", "urgent" if urgent else "routine", *["check"] * 4]
        trace += ["call" if urgent else "write", "close"]
        time = datetime(2024, 1, 1) + timedelta(days=case, minutes=int(random.integers(1440)))
        for activity in trace:
            time += timedelta(hours=48 if activity == "write" else 1)
            rows.append((f"{seed}-{case}", activity, time, "Ann" if urgent else "Bob"))
    return pl.DataFrame(rows, schema=["case", "activity", "timestamp", "clerk"], orient="row")


def three_sites(cases=60):
    return {name: tickets(cases, seed) for seed, name in enumerate("abc")}


def train(logs=None, **options):
    options = {**QUICK, "complete_when": "always", **options}
    return fedpm.train(three_sites() if logs is None else logs, progress=False, **options)


def settings(**options):
    return TrainSettings.parse(QUICK | options)


def rig_of(logs=None, **policy):
    rig = Rig()
    for name, frame in (logs or three_sites()).items():
        rig.add(name, fedpm.read_log(frame, complete_when="always"), **policy)
    return rig


def log_of(frame, complete_when="always", **options):
    return prepare(fedpm.read_log(frame, complete_when=complete_when, **options), TrainSettings())


def lessons_of(log, vocabulary="abc", **options):
    return Lessons(log, Description.of(settings(**options), tuple(vocabulary)))


def examples_of(log, vocabulary="abc", **options):
    return lessons_of(log, vocabulary, **options).take(np.arange(log.cases))


def random_log(lengths, seed=0, activities="abc"):
    random = np.random.default_rng(seed)
    cases = np.repeat(np.arange(len(lengths)), lengths)
    seconds = np.cumsum(10 ** random.uniform(0, 6, len(cases))).astype("datetime64[s]")
    frame = pl.DataFrame(
        {
            "case": cases,
            "activity": random.choice(list(activities), len(cases)),
            "timestamp": seconds.astype("datetime64[us]"),
        }
    )
    return log_of(frame)
