"""How well the default training job predicts, beside baselines and published figures."""

from dataclasses import dataclass
from statistics import mean

from benchmarks.harness import Table
from benchmarks.prediction_runs import SEEDS, SITES, SUBJECTS, log_of, mean_days, percent, train
from fedpm.prediction.pooled import pooled_cases
from fedpm_client.prediction.inputs.examples import examples_of
from fedpm_client.prediction.scores.baselines import baseline_scores
from fedpm_client.prediction.scores.totals import score_totals
from fedpm_shared.prediction.architecture import Architecture
from fedpm_shared.prediction.result import Scores, TrainResult

COMPRESSED = {"quantize": 8, "send_share": 0.35}


@dataclass(frozen=True)
class Trial:
    random: TrainResult
    by_time: TrainResult
    compressed: TrainResult
    pooled_baseline: Scores
    personalized: list[Scores]
    """By site."""


def trial(name: str, seed: int) -> Trial:
    trained = train(name, seed, compare=True)
    sites = log_of(name).split(SITES, seed)
    cases = pooled_cases(sites, trained.result)
    names = cases.training.activities
    training, test = examples_of(cases.training, names), examples_of(cases.test, names)
    resource = [SUBJECTS[name].resource]
    return Trial(
        trained.result,
        train(name, seed, holdout="time").result,
        train(name, seed, **COMPRESSED).result,
        score_totals(
            baseline_scores(training, test, Architecture.of(trained.result.settings, len(names))),
            test,
        ).scores(),
        [trained.predictor.personalize(site, resource).after for site in sites],
    )


def run() -> list[Table]:
    trials = {name: [trial(name, seed) for seed in SEEDS] for name in SUBJECTS}
    return [accuracy(trials), times(trials), personalized(trials), compression(trials)]


def accuracy(trials: dict[str, list[Trial]]) -> Table:
    rows = [
        (
            name,
            percent((t.random.metrics.federated.accuracy for t in runs), spread=True),
            percent(t.random.metrics.pooled.accuracy for t in runs),
            percent(t.random.metrics.alone.accuracy for t in runs),
            percent(t.pooled_baseline.accuracy for t in runs),
            SUBJECTS[name].published.tax_accuracy,
        )
        for name, runs in trials.items()
    ]
    method = """Accuracy in % over all prefixes of the held-out cases, with the end as a class.
Each log is dealt to 3 sites, with default settings but for `--holdout random --complete-when
always`, and `--lifecycle label` for the BPI logs. Figures are means over seeds 0 to 4, and ± is
the standard deviation. The defaults were chosen on these logs, mostly with other seeds. Pooled and
alone use the same network, passes and held-out cases.
Published figures are five-fold means on the pooled log, from
the benchmark of Rama-Maneiro et al."""
    headers = "Log", "Federated", "Pooled", "Each site alone", "Pooled 5-gram", "Tax et al."
    return Table("Next activity", method, headers, rows)


def times(trials: dict[str, list[Trial]]) -> Table:
    rows = []
    for name, runs in trials.items():
        published = SUBJECTS[name].published
        for holdout, results, (tax, navarin) in (
            (
                "random",
                [t.random for t in runs],
                (published.tax_next_days, published.navarin_remaining_days),
            ),
            ("time", [t.by_time for t in runs], ("", "")),
        ):
            model = mean_days([result.metrics.federated for result in results])
            baseline = mean_days([result.metrics.ngram for result in results])
            rows.append((name, holdout, model[0], baseline[0], tax, model[1], baseline[1], navarin))
    method = """Mean absolute error in days, in the same runs and again under the default holdout.
It is taken over all prefixes; after a case's last event both times are zero. The baseline is each
site's median by last activity. Published figures come from their authors' own protocols."""
    next_time = "Next time", "Baseline", "Tax et al."
    remaining = "Remaining time", "Baseline", "Navarin et al."
    return Table(
        "Next and remaining time", method, ("Log", "Holdout", *next_time, *remaining), rows
    )


def personalized(trials: dict[str, list[Trial]]) -> Table:
    rows = []
    for name, runs in trials.items():
        before = [site for t in runs for site in t.random.metrics.federated_by_site.values()]
        after = [site for t in runs for site in t.personalized]
        subject, published = SUBJECTS[name], SUBJECTS[name].published
        accuracies = (percent(site.accuracy for site in sites) for sites in (before, after))
        best_remaining = min(published.navarin_remaining_days, published.pact_remaining_days)
        rows.append(
            (
                name,
                subject.resource,
                *accuracies,
                published.best_accuracy,
                *mean_days(after),
                best_remaining,
            )
        )
    method = """In the same runs, each site fine-tunes the shared model with `personalize
--attribute`. Figures are means over sites and seeds, and are the fine-tuned model's whether or not
it was kept."""
    accuracies = "Accuracy before", "After", "Best published"
    days = "Next time, days", "Remaining time, days", "Best published"
    return Table("Personalized", method, ("Log", "Attribute", *accuracies, *days), rows)


def compression(trials: dict[str, list[Trial]]) -> Table:
    rows = []
    for name, runs in trials.items():
        both = [t.random for t in runs], [t.compressed for t in runs]
        plain, small = (mean(map(_megabytes, results)) for results in both)
        accuracies = (percent(r.metrics.federated.accuracy for r in results) for results in both)
        rows.append((name, f"{plain:.1f}", f"{small:.1f}", f"{plain / small:.1f}x", *accuracies))
    method = """The same runs with `--quantize 8 --send-share 0.35`. Megabytes are those of every
request and reply of the job, over all sites, key exchange included."""
    headers = "Log", "MB", "MB, compressed", "Fewer", "Accuracy", "Accuracy, compressed"
    return Table("Compression", method, headers, rows)


def _megabytes(result: TrainResult) -> float:
    return sum(site.bytes_up + site.bytes_down for site in result.sites) / 1e6
