"""What the difference between two jobs shows of one case, and what hiding it costs."""

from statistics import mean

import numpy as np
from scipy.stats import mannwhitneyu

import fedpm
from benchmarks.harness import Table, public_log
from benchmarks.prediction_runs import SUBJECTS, percent
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.policy import Policy
from fedpm_shared.settings.preparation import Preparation
from tests.privacy import subtractions
from tests.privacy.subtractions import cases_of, trace_of

TRIALS, FOR_AUC, CASES = 50, 100, 350
SEEDS = range(3)
SHARE = Policy().leave_out_share
# Two endings of which one is rare, and a step that about a tenth of the cases take.
LOGS = {
    "sepsis": ("Release A", "Release E", "Admission IC"),
    "bpi2020_request_for_payment": (
        "Payment Handled",
        "Request For Payment REJECTED by MISSING",
        "Request For Payment REJECTED by ADMINISTRATION",
    ),
}


def attacks(raw: RawLog, common: str, rare: str, step: str, share: float) -> list[str]:
    policy, random = {"leave_out_share": share}, np.random.default_rng(0)
    order = random.permutation(raw.cases)
    base, others = order[:CASES], order[CASES:]
    site = cases_of(raw, base)

    def grown(case: int) -> dict[str, float]:
        return subtractions.grown_by_one(raw, base, case, policy)

    added = sum(grown(case) == trace_of(raw, case) for case in others[:TRIALS])
    days = list(subtractions.lone_days(site).items())[:TRIALS]
    dated = sum(
        subtractions.until_one_more_day(site, day, policy) == trace_of(site, case)
        for case, day in days
    )
    traces = {case: trace_of(raw, case) for case in others[:3000]}
    rares = [case for case, trace in traces.items() if rare in trace and common not in trace][:3]
    usual = [case for case in base if rare not in trace_of(raw, case)]
    logs = cases_of(raw, [*usual, *rares]), cases_of(raw, usual)
    told_apart = sum(
        len({subtractions.cases_less_released(log, common, rare, trial, policy) for log in logs})
        - 1
        for trial in range(TRIALS)
    )
    groups = [
        [
            grown(case).get(step, 0)
            for case in [c for c in traces if (step in traces[c]) == has][:FOR_AUC]
        ]
        for has in (True, False)
    ]
    auc = mannwhitneyu(*groups).statistic / len(groups[0]) / len(groups[1])
    taking = mean(step in trace for trace in traces.values())
    counts = (f"{added} of {TRIALS}", f"{dated} of {len(days)}", f"{told_apart} of {TRIALS}")
    return [*counts, f"{auc:.2f} ({taking:.0%} take it)"]


def relevance(name: str, share: float) -> str:
    raw = fedpm.read_log(public_log(name))

    def at_200(seed: int) -> float:
        found = fedpm.discover(raw, split=4, seed=seed, leave_out_share=share, progress=False)
        return [model for model in found.models if model.size <= 200][-1].score(raw).relevance

    return f"{mean(map(at_200, SEEDS)):.2f}"


def accuracy(name: str, share: float) -> str:
    """On cases that no site had, so that both columns are scored on the same ones."""
    subject = SUBJECTS[name]
    raw = fedpm.read_log(public_log(subject.file), complete_when="always")

    def of_seed(seed: int) -> float:
        order = np.random.default_rng(seed).permutation(raw.cases)
        unseen, seen = (cases_of(raw, part) for part in np.split(order, [raw.cases // 5]))
        options = {"lifecycle": subject.lifecycle, "leave_out_share": share, "test_share": 0}
        trained = fedpm.train(seen, split=3, seed=seed, progress=False, **options)
        table, _ = trained.predictor.predict_with_notes(unseen, every_prefix=True)
        log = prepare(unseen, Preparation(lifecycle=subject.lifecycle))
        following = np.array(log.activities, object)[np.roll(log.codes, -1)]
        following[log.offsets[1:] - 1] = None
        return float(np.mean(table["next_activity"].to_numpy() == following))

    return percent(map(of_seed, SEEDS))


def run() -> list[Table]:
    rows = [
        (name, share, *attacks(fedpm.read_log(public_log(name)), *names, share))
        for name, names in LOGS.items()
        for share in (0, SHARE)
    ]
    method = f"""One site with {CASES} random cases and otherwise the default policy, with a new
secret in each trial. The first two columns count the trials in which the difference between two
releases is exactly the activity counts of the one case that the jobs differ by. The third counts
those in which `--keep-activity` tells a log with three cases of a rare activity from one with none.
The AUC is that of telling from the difference whether the added case took a step, over up to
{FOR_AUC} cases that did and {FOR_AUC} that did not; 0.5 is chance."""
    headers = ("Log", "Left out", "One case added", "One more day", "A rare activity", "AUC")
    costs = [
        (f"{name}, relevance at size 200", *(relevance(name, share) for share in (0, SHARE)))
        for name in ("sepsis", "bpi2012", "bpi2013_incidents")
    ]
    costs += [
        (f"{name}, accuracy in %", *(accuracy(name, s) for s in (0, SHARE))) for name in SUBJECTS
    ]
    cost = """Means of three seeds. Relevance is that of the model from four sites on the whole log.
Accuracy is that of the shared predictor from three sites, on a fifth of the cases that no site
had."""
    return [
        Table("Subtracting two jobs", method, headers, rows),
        Table(
            "The cost of leaving cases out",
            cost,
            ("Figure", "All cases", "A tenth left out"),
            costs,
        ),
    ]
