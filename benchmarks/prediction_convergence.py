"""How much sooner the default job reaches the accuracy of the paper's set-up."""

import time

import fedpm
from benchmarks.harness import Table, timed
from benchmarks.prediction_runs import SITES, log_of, train
from fedpm.simulation.run import simulate
from fedpm_shared.progress import Progress
from fedpm_shared.settings.training import TrainSettings

LOG = "BPI 2012"


def run() -> list[Table]:
    fedpm.train(log_of(LOG), rounds=1, epochs=0.01, progress=False)  # imports and compiles
    paper = timed(lambda: train(LOG, 0, preset="paper").result)
    goal = paper.value.metrics.federated.accuracy

    began: dict[int, float] = {}

    def note_round(progress: Progress) -> None:
        began.setdefault(progress.round, time.process_time())

    settings, start = TrainSettings(lifecycle="label", holdout="random"), time.process_time()
    sites = {str(number): log for number, log in enumerate(log_of(LOG).split(SITES, 0))}
    default = timed(lambda: simulate(sites, settings, note_round).result)

    def row(job: str, accuracy: float, seconds: float) -> tuple[str, ...]:
        return job, f"{100 * accuracy:.2f}", f"{seconds:.1f}", f"{seconds / paper.cpu:.1%}"

    rows = [row("--preset paper", goal, paper.cpu)]
    if first := next((one for one in default.value.rounds if one.accuracy >= goal), None):
        seconds = began.get(first.round + 1, start + default.cpu) - start
        rows.append(row(f"Default, by round {first.round}", first.accuracy, seconds))
    rows.append(row("Default, whole job", default.value.metrics.federated.accuracy, default.cpu))
    method = """BPI 2012 at 3 sites with `--lifecycle label --holdout random --complete-when
always`, seed 0. CPU seconds of the job, from a log that is already read."""
    headers = "Job", "Accuracy, %", "CPU seconds", "Of the preset's time"
    return [Table("The default against the paper's preset", method, headers, rows)]
