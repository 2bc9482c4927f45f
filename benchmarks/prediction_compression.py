"""What sending fewer bytes costs in accuracy."""

from statistics import mean

from benchmarks.harness import Table
from benchmarks.prediction_runs import SEEDS, SITES, percent, train
from fedpm.prediction.traffic import Traffic

LOGS = "Helpdesk", "Sepsis"
COMPRESSED = {"quantize": 8, "send_share": 0.35}


def row(name: str) -> tuple[str, ...]:
    both = [
        [train(name, seed, personal=False, **options).result for seed in SEEDS]
        for options in ({}, COMPRESSED)
    ]
    plain, small = (mean(Traffic.of(one).total / 1e6 for one in results) for results in both)
    accuracies = (percent(one.metrics.federated.accuracy for one in results) for results in both)
    return name, f"{plain:.1f}", f"{small:.1f}", f"{plain / small:.1f}x", *accuracies


def run() -> list[Table]:
    method = f"""The shared model of {SITES} sites (`--no-personal --holdout random`), without and
with `--quantize 8 --send-share 0.35`. Means of three seeds. Megabytes are those of every request
and reply of the job, over all sites, key exchange included."""
    headers = "Log", "MB", "MB, compressed", "Fewer", "Accuracy", "Accuracy, compressed"
    return [Table("Compression", method, headers, list(map(row, LOGS)))]
