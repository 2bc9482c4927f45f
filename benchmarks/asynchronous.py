"""Training with one slow site, in rounds that wait for it and in rounds that do not."""

import time
from dataclasses import replace
from statistics import mean

from benchmarks.harness import Table, timed
from benchmarks.prediction_runs import ALL, SEEDS, log_of, percent
from fedpm.simulation.run import run_sites, simulated_site
from fedpm_client.prediction.task import TrainingTask
from fedpm_shared.settings.training import TrainSettings

LOGS = "Helpdesk", "Sepsis", "BPI 2020"
SITES, SLOWER = 5, 10


class SlowTask(TrainingTask):
    def answer(self, turn):
        start = time.perf_counter()
        answer = super().answer(turn)
        time.sleep((SLOWER - 1) * (time.perf_counter() - start))
        return answer


def trial(name: str, seed: int, *, asynchronous: bool) -> tuple[float, float]:
    settings = TrainSettings(
        seed=seed,
        holdout="random",
        lifecycle=ALL[name].lifecycle,
        personal=False,
        asynchronous=asynchronous,
    )
    logs = log_of(name).split(SITES, seed)
    *sites, slow = (simulated_site(str(n), log, settings) for n, log in enumerate(logs))
    job = timed(lambda: run_sites([*sites, replace(slow, start_task=SlowTask)], settings))
    return job.wall, job.value.result.metrics.federated.accuracy


def row(name: str) -> tuple[str, ...]:
    both = [[trial(name, seed, asynchronous=on) for seed in SEEDS] for on in (False, True)]
    waiting, hurried = (mean(seconds for seconds, _ in runs) for runs in both)
    accuracies = (percent(accuracy for _, accuracy in runs) for runs in both)
    return name, f"{waiting:.1f}", f"{hurried:.1f}", f"{hurried / waiting:.2f}", *accuracies


def run() -> list[Table]:
    trial(LOGS[0], 0, asynchronous=True)  # imports and compiles
    method = f"""Wall seconds of a simulated job of {SITES} sites with `--no-personal --holdout
random`, without and with `--asynchronous`. After each answer, one site sleeps {SLOWER - 1} times as
long as that took. Accuracy is the shared model's, in %. Means of three seeds."""
    headers = "Log", "Seconds", "Asynchronous", "Ratio", "Accuracy", "Asynchronous"
    return [Table("One slow site", method, headers, list(map(row, LOGS)))]
