"""What the prediction benchmarks share: the logs, their published figures, and a run."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np

import fedpm
from benchmarks.harness import public_log
from fedpm_client.logs.raw import RawLog
from fedpm_shared.prediction.result import Scores

SEEDS = range(3)
SITES = 3


class Published(NamedTuple):
    """Five-fold means on the pooled log, from the benchmark of Rama-Maneiro et al."""

    tax_accuracy: float
    best_accuracy: float
    tax_next_days: float
    best_remaining_days: float


class Subject(NamedTuple):
    file: str
    lifecycle: str
    attributes: tuple[str, ...]
    published: Published | None = None


_AT_TRIAGE = (
    "Age Diagnose InfectionSuspected DisfuncOrg Hypotensie Hypoxie Infusion Oligurie "
    "SIRSCriteria2OrMore SIRSCritTachypnea SIRSCritHeartRate SIRSCritTemperature SIRSCritLeucos "
    "DiagnosticBlood DiagnosticLacticAcid DiagnosticIC"
)
_OF_INCIDENTS = (
    "org:resource,org:group,org:role,impact,product,organization country,organization involved,"
    "resource country"
)

SUBJECTS = {
    "Helpdesk": Subject(
        "helpdesk", "instances", ("org:resource",), Published(84.19, 85.20, 4.06, 5.23)
    ),
    "Sepsis": Subject(
        "sepsis",
        "instances",
        ("org:group", "CRP", "Leucocytes", "LacticAcid", *_AT_TRIAGE.split()),
        Published(64.22, 65.59, 1.84, 33.97),
    ),
    "BPI 2012": Subject(
        "bpi2012",
        "label",
        ("org:resource", "AMOUNT_REQ"),
        Published(85.46, 87.08, 0.34, 7.07),
    ),
    "BPI 2013": Subject(
        "bpi2013_incidents",
        "label",
        tuple(_OF_INCIDENTS.split(",")),
        Published(70.09, 77.72, 1.14, 11.96),
    ),
}
UNTUNED = {
    "BPI 2020": Subject(
        "bpi2020_request_for_payment",
        "instances",
        ("org:role", "OrganizationalEntity", "RequestedAmount"),
    ),
    "Road Traffic Fines": Subject(
        "road_traffic_fines", "instances", ("amount", "totalPaymentAmount", "article", "points")
    ),
}
"""No default was chosen on these."""
ALL = SUBJECTS | UNTUNED


@cache
def log_of(name: str, complete_when: str | None = "always") -> RawLog:
    file, attributes = public_log(ALL[name].file), ALL[name].attributes
    return fedpm.read_log(file, attributes=attributes, complete_when=complete_when)


def train(name: str, seed: int, log: object = None, **options: object) -> fedpm.Training:
    """Three sites, a random holdout, every case finished, and otherwise the defaults."""
    print(name, seed, *options, file=sys.stderr, flush=True)
    options = {"holdout": "random", "lifecycle": ALL[name].lifecycle, "split": SITES, **options}
    return fedpm.train(log or log_of(name), seed=seed, progress=False, **options)


def part_of(raw: RawLog, cases: np.ndarray) -> RawLog:
    return replace(raw, log=raw.log.take(np.sort(cases)), reread=None)


def percent(shares: Iterable[float], *, spread: bool = False) -> str:
    values = [100 * share for share in shares]
    return f"{mean(values):.2f}" + (f" ± {stdev(values):.2f}" if spread else "")


def mean_days(scores: list[Scores]) -> tuple[str, str]:
    return (
        f"{mean(one.next_time_mae_days for one in scores):.3f}",
        f"{mean(one.remaining_time_mae_days for one in scores):.2f}",
    )
