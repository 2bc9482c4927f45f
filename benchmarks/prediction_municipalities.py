"""Whether joining helps each of five real organizations: the municipalities of BPI 2015."""

from statistics import mean

import numpy as np

import fedpm
from benchmarks.harness import Table, public_log
from benchmarks.prediction_runs import SEEDS, part_of, percent
from fedpm_client.logs.raw import RawLog
from fedpm_shared.prediction.result import TrainResult

MODELS = {
    "ngram": "Its 5-gram",
    "federated": "Shared model",
    "alone": "Alone",
    "joined": "Own model, unmixed",
    "personal": "Own model",
}


def trial(logs: dict[str, RawLog], share: float, seed: int) -> TrainResult:
    random = np.random.default_rng(seed)
    parts = {
        site: part_of(log, random.permutation(log.cases)[: round(share * log.cases)])
        for site, log in logs.items()
    }
    return fedpm.train(parts, seed=seed, holdout="random", progress=False).result


def row(title: str, results: list[TrainResult], sites: list[str]) -> tuple[str, ...]:
    scores = [result.at_site(site) for result in results for site in sites]
    accuracies = (percent(getattr(one, model).accuracy for one in scores) for model in MODELS)
    gain = 100 * mean(one.personal.accuracy - one.alone.accuracy for one in scores)
    return title, *accuracies, f"{gain:+.2f}"


def run() -> list[Table]:
    logs = {
        f"Municipality {number}": fedpm.read_log(
            public_log(f"bpi2015_{number}"), complete_when="always"
        )
        for number in range(1, 6)
    }
    whole, fifths = ([trial(logs, share, seed) for seed in SEEDS] for share in (1, 0.2))
    rows = [row(site, whole, [site]) for site in logs]
    rows += [row("Mean", whole, [*logs]), row("Mean, with a fifth of the cases", fifths, [*logs])]
    method = """Accuracy in % on each municipality's own held-out cases, with no attribute and
default settings but for `--holdout random --complete-when always`. Means of seeds 0 to 2. Alone is
the own model's network, trained without the others for as long. The own model may mix that in, and
the same cases choose the mix, so the unmixed figure is the more cautious one."""
    headers = "Site", *MODELS.values(), "Gain over alone"
    return [Table("Five municipalities (BPI 2015)", method, headers, rows)]
