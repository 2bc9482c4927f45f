"""Whether joining helps each of five real organizations: the municipalities of BPI 2015."""

import fedpm
from benchmarks.harness import Table, public_log
from benchmarks.prediction_runs import percent

SEEDS = range(3)


def run() -> list[Table]:
    logs = {
        f"Municipality {number}": fedpm.read_log(
            public_log(f"bpi2015_{number}"), attributes=["org:resource"], complete_when="always"
        )
        for number in range(1, 6)
    }
    accuracies: dict[str, list[tuple[float, ...]]] = {site: [] for site in logs}
    for seed in SEEDS:
        trained = fedpm.train(logs, seed=seed, holdout="random", progress=False)
        metrics = trained.result.metrics
        for site, log in logs.items():
            alone = fedpm.train(log, seed=seed, holdout="random", progress=False).result.metrics
            tuned = trained.predictor.personalize(log, ["org:resource"])
            scores = metrics.ngram_by_site[site], alone.federated, tuned.before, tuned.after
            accuracies[site].append(tuple(one.accuracy for one in scores))
    rows = [(site, *map(percent, zip(*runs, strict=True))) for site, runs in accuracies.items()]
    method = """Accuracy in % on each municipality's own held-out cases, with default settings but
for `--holdout random --complete-when always`, as a mean over seeds 0 to 2. Alone is a job on that
one log. Personalized is the federated model after `personalize --attribute org:resource`, which
also adds the activities that were too rare to be named."""
    headers = "Site", "Its 5-gram", "Alone", "Federated", "Personalized"
    return [Table("Five municipalities (BPI 2015)", method, headers, rows)]
