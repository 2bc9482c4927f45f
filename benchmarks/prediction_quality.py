"""Accuracy, time errors and ranges on public logs, beside baselines and published figures."""

from statistics import mean

from benchmarks.harness import Table
from benchmarks.prediction_runs import ALL, SEEDS, SITES, UNTUNED, mean_days, percent, train
from fedpm_shared.prediction.result import Metrics

Trials = dict[tuple[str, str], list[Metrics]]
"""By log and holdout."""


def run() -> list[Table]:
    trials = {
        (name, holdout): [
            train(name, seed, holdout=holdout, attribute=subject.attributes).result.metrics
            for seed in SEEDS
        ]
        for name, subject in ALL.items()
        for holdout in ("random", "time")
    }
    return [accuracy(trials), times(trials), ranges(trials)]


def published(name: str, holdout: str, *fields: str) -> list[object]:
    figures = ALL[name].published if holdout == "random" else None
    return [getattr(figures, field, "") for field in fields]


def accuracy(trials: Trials) -> Table:
    rows = [
        (
            name,
            holdout,
            percent((one.personal.accuracy for one in runs), spread=True),
            *(
                percent(getattr(one, model).accuracy for one in runs)
                for model in ("joined", "alone", "federated", "ngram")
            ),
            *published(name, holdout, "tax_accuracy", "best_accuracy"),
        )
        for (name, holdout), runs in trials.items()
    ]
    method = f"""Accuracy in % over all prefixes of the held-out cases, with the end as a class.
Each log is dealt to {SITES} sites, with default settings but for `--complete-when always`, the
attributes in [prediction_runs.py](../benchmarks/prediction_runs.py), and `--lifecycle label` for
BPI 2012 and 2013. The attributes stay local, so the shared model has none. Figures are means of
seeds 0 to 2, and ± is the standard deviation. No default was chosen on {" or ".join(UNTUNED)}.
Published figures are five-fold means on the pooled log, from the benchmark of
Rama-Maneiro et al."""
    ours = "Own models", "Unmixed", "Each site alone", "Shared model", "Own 5-grams"
    headers = "Log", "Holdout", *ours, "Tax et al.", "Best published"
    return Table("Next activity", method, headers, rows)


def times(trials: Trials) -> Table:
    rows = []
    for (name, holdout), runs in trials.items():
        own, plain = (mean_days([getattr(one, of) for one in runs]) for of in ("personal", "ngram"))
        tax, best = published(name, holdout, "tax_next_days", "best_remaining_days")
        rows.append((name, holdout, own[0], plain[0], tax, own[1], plain[1], best))
    method = """Mean absolute error of the own models in days, in the same runs. It is taken over
all prefixes; after a case's last event both times are zero. The baseline is each site's median by
last activity. Published figures come from their authors' own protocols, and the best for the
remaining time is that of Navarin et al. or of PaCT."""
    next_time = "Next time", "Baseline", "Tax et al."
    remaining = "Remaining time", "Baseline", "Best published"
    return Table(
        "Next and remaining time", method, ("Log", "Holdout", *next_time, *remaining), rows
    )


def ranges(trials: Trials) -> Table:
    rows = [
        (
            name,
            holdout,
            *(
                f"{100 * mean(getattr(getattr(one, model), figure) for one in runs):.1f}"
                for model in ("personal", "federated")
                for figure in ("next_time_in_range", "remaining_time_in_range")
            ),
        )
        for (name, holdout), runs in trials.items()
    ]
    method = """The share in % of held-out times that lay between the predicted `low` and `high`, in
the same runs. The aim is 80. An own model's ranges are set on one half of the held-out cases and
scored on the other; the shared model's are set on the cases that score it. Where many times are
exactly zero, a range that starts at zero holds more than its share."""
    columns = "Own: next time", "Own: remaining", "Shared: next time", "Shared: remaining"
    return Table("Ranges", method, ("Log", "Holdout", *columns), rows)
