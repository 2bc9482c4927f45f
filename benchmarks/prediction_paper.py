"""The experiment of Thakur et al.: three silos from BPI 2019, with the paper's network."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
from matplotlib.figure import Figure

import fedpm
from benchmarks.harness import ROOT, Table, public_log
from fedpm_client.logs.raw import RawLog
from fedpm_shared.prediction.result import Scores, TrainResult

PLOTS = ROOT / "docs" / "images" / "prediction-paper.png"
PERTURBED = 0.05


def silos() -> dict[str, RawLog]:
    """The copies keep their case ids, so a case is held out at every silo or at none."""
    raw = fedpm.read_log(public_log("bpi2019_one_per_variant"), complete_when="always")
    log, random = raw.log, np.random.default_rng(0)
    order, cases = np.arange(log.events), log.case_of_events()
    for event in np.flatnonzero(
        (random.random(log.events - 1) < PERTURBED) & (np.diff(cases) == 0)
    ):
        order[[event, event + 1]] = order[[event + 1, event]]
    swapped = replace(log, codes=log.codes[order])
    thinned = log.keep(random.random(log.events) >= PERTURBED)
    return {"Silo 1": raw, "Silo 2": replace(raw, log=swapped), "Silo 3": replace(raw, log=thinned)}


def plot(result: TrainResult) -> None:
    rounds = result.rounds
    numbers, accuracies = [one.round for one in rounds], [100 * one.accuracy for one in rounds]
    each_site = len(result.sites) * 1e6
    megabytes = list(accumulate((one.bytes_up + one.bytes_down) / each_site for one in rounds))
    curves = [
        ("Round", numbers, "Accuracy (%)", accuracies),
        ("Round", numbers, "Cross-entropy", [one.cross_entropy for one in rounds]),
        (
            "Round",
            numbers,
            "Spread over silos (points)",
            [100 * one.accuracy_spread for one in rounds],
        ),
        ("Megabytes for each silo", megabytes, "Accuracy (%)", accuracies),
    ]
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    for axes, (x_label, x, y_label, y) in zip(figure.subplots(2, 2).flat, curves, strict=True):
        axes.plot(x, y, marker="o")
        axes.set(xlabel=x_label, ylabel=y_label, **({"xticks": x} if x is numbers else {}))
        axes.grid(alpha=0.3)
    PLOTS.parent.mkdir(exist_ok=True)
    figure.savefig(PLOTS, dpi=110)


def run() -> list[Table]:
    result = fedpm.train(silos(), preset="paper", holdout="random", compare=True).result
    plot(result)
    metrics = result.metrics

    def row(model: str, cases: str, scores: Scores, reported: object = "") -> tuple[object, ...]:
        return model, cases, f"{100 * scores.accuracy:.1f}", f"{scores.cross_entropy:.3f}", reported

    rows = []
    for (silo, scores), reported in zip(metrics.local.items(), (72.4, 74.1, 70.9), strict=True):
        rows += [
            row("Local", silo, scores, reported),
            row("Federated", silo, metrics.federated_by_site[silo]),
        ]
    rows += [
        row("Each silo alone", "All", metrics.alone),
        row("Pooled", "All", metrics.pooled, 80.3),
        row("Federated", "All", metrics.federated, 78.1),
    ]
    method = f"""One run of `--preset paper --compare --holdout random --complete-when always`.
Silo 1 holds one case of each of BPI 2019's 11,973 variants. Silo 2 is a copy with 5% of adjacent
activities swapped, and silo 3 a copy without 5% of the events. The paper used the whole log and two
variants that it does not describe, so only the gap between pooled and federated compares.

![Accuracy, loss and spread by round, and accuracy by megabytes](images/{PLOTS.name})"""
    headers = "Model", "Held-out cases", "Accuracy, %", "Cross-entropy", "The paper's accuracy"
    return [Table("The prediction paper's experiment", method, headers, rows)]
