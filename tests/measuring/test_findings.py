"""Us against the others: real differences are found, and chance gives none."""

import numpy as np
import polars as pl
import pytest

import fedpm
from tests.measuring.oracle import cases_of

STEPS = ["Apply", "Check", "Decide", "Close"]


def office(seed, cases=300, deciding=5, rechecked=0.0):
    """Each step takes about a day, and the one to "Decide" `deciding` days."""
    random, rows = np.random.default_rng(seed), []
    for case in range(cases):
        day = random.uniform(0, 365)
        for name in STEPS[:2] + ["Check"] * (random.random() < rechecked) + STEPS[2:]:
            day += random.gamma(9, 1 / 9) * (deciding if name == "Decide" else 1)
            rows.append((f"{seed}-{case}", name, int(1.7e9 + 86400 * day), "ab"[case % 2]))
    return pl.DataFrame(rows, schema=["case", "activity", "timestamp", "desk"], orient="row")


def measure(logs, **options):
    return fedpm.measure(logs, progress=False, **options)


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_slow_step_and_rework_are_told_apart(share):
    logs = {"slow": office(1, deciding=20), "fussy": office(2, rechecked=0.9)}
    logs |= {f"plain {seed}": office(seed) for seed in range(3, 6)}
    sites = measure(logs, complete_when="Close", leave_out_share=share).sites
    headline, cause, *_ = sites["slow"].sentences
    assert float(headline.split()[3]) == pytest.approx(14, abs=1.5)
    assert "days longer: a median of" in headline
    assert "more between “Check” and “Decide”, mostly as the mean wait is longer" in cause
    fussy = str(sites["fussy"])
    assert "between one “Check” and the next, a step that the others seldom or never" in fussy
    assert "of its cases repeat “Check”, against 0%" in fussy


def test_cohorts_are_set_against_all_other_cases():
    def mixed(seed):
        slow, quick = office(seed, deciding=20), office(seed + 10)
        return pl.concat([slow.filter(desk="a"), quick.filter(desk="b")])

    measured = measure([mixed(seed) for seed in range(3)], by="desk", complete_when="Close")
    slow, quick = measured.cohorts["a"], measured.cohorts["b"]
    assert slow.own.figures.cases == slow.others.figures.cases == 450
    medians = (one.figures.throughput_seconds.median for one in (slow.others, quick.own))
    assert next(medians) == pytest.approx(next(medians), rel=0.03)
    assert "days longer" in slow.sentences[0]
    assert "less between “Check” and “Decide”" in quick.sentences[1]
    assert measured.tables()["summary_by_cohort"]["cohort"].sort().to_list() == ["a", "b"]


@pytest.mark.parametrize(("name", "share"), [("sepsis", 0), ("sepsis", 0.1), ("bpi2012", 0.1)])
def test_random_parts_of_one_log_give_no_finding(data, name, share):
    log = fedpm.read_log(data / f"logs/{name}.xes.gz")
    runs = [measure(log, split=3, seed=seed, leave_out_share=share) for seed in range(10)]
    assert sum(any(site.findings for site in run.result.sites) for run in runs) <= 1


def test_each_municipality_learns_its_median_and_the_steps_behind_the_gap(data):
    files = sorted((data / "logs").glob("bpi2015_*"))
    logs = {file.name: fedpm.read_log(file, complete_when="always") for file in files}
    times = {name: [max(s) - min(s) for _, s, _ in cases_of(log)] for name, log in logs.items()}
    for name, standing in measure(logs, leave_out_share=0.1).sites.items():
        rest = [time for other in times if other != name for time in times[other]]
        own, others = (side.figures.throughput_seconds for side in (standing.own, standing.others))
        assert own.median == pytest.approx(np.median(times[name]), rel=0.01)
        assert others.median == pytest.approx(np.median(rest), rel=0.04)
        is_slower = own.median > others.median
        assert ("longer:" if is_slower else "less:") in standing.sentences[0]
        assert f"{'more' if is_slower else 'less'} between “" in standing.sentences[1]
