import base64
import gzip
import json
import re
from dataclasses import replace

import pytest

from fedpm.discovery import report as discovery_report
from fedpm.prediction.verdict import verdict_of
from fedpm.results import finished
from tests.maps.samples import ORDERS, discovery
from tests.report.samples import scores, training


def html(outcome, site=None):
    result = outcome.result.for_site(site) if site else outcome.result
    return finished(replace(outcome, result=result)).report_files()["report.html"].decode()


@pytest.mark.parametrize(
    ("outcome", "own", "other"),
    [(discovery(ORDERS), "<td>44.4", "<td>55.5"), (training(), "<td>83%", "<td>79%")],
    ids=["discover", "train"],
)
def test_a_site_sees_only_its_own_figures(outcome, own, other):
    whole, copy = html(outcome), html(outcome, "north")
    assert [figure in whole for figure in (own, "<td>777", other, "<td>888")] == [True] * 4
    assert [figure in copy for figure in (own, "<td>777", other, "<td>888")] == [1, 1, 0, 0]


def test_a_front_too_large_to_mail_is_thinned_around_the_selected_model(monkeypatch):
    monkeypatch.setattr(discovery_report, "MOST_ELEMENTS", 30)
    packed = re.search('"maps":"(.*?)"', html(discovery(ORDERS)))[1]
    maps = json.loads(gzip.decompress(base64.b64decode(packed)))
    assert [one["scores"]["file"][7:9] for one in maps if one["scores"]] == ["01", "00"]


def test_a_manager_reads_no_option():
    notes = ["Few cases fit. Raise --max-size.", "The step “a --b” is odd."]
    settings = {"max_size": 300, "method": "fedgaspd", "where": ["ward=3"]}
    page = html(discovery(ORDERS, notes=notes, settings=settings, ended_on="2027-03-04"))
    text = re.sub("<(script|style|svg).*?</\\1>", "", page, flags=re.DOTALL)
    assert re.findall(r"--\w+", text) == ["--b"]
    assert "Few cases fit." in text
    assert "<dt>The largest model, in states plus transitions</dt><dd>300" in text
    assert "fedgaspd: merge them into one." in text
    assert "Candidates in each generation" not in text
    assert "4 March 2027" in text
    assert "Differential privacy was off" in text
    assert "named by every site" in text


@pytest.mark.parametrize(
    ("alone", "answer"),
    [
        (scores(0.7, 5), "Yes."),
        (scores(0.7, 3), "Partly."),
        (scores(0.9), "No."),
        (scores(0.802, 4.01), "Not clearly."),
    ],
)
def test_the_verdict_weighs_accuracy_and_times(alone, answer):
    result = training(metrics={"federated": scores(0.8, 4), "alone": alone}).result
    assert verdict_of(result).answer.startswith(answer)


def test_a_copy_answers_for_its_own_site():
    own = {"federated.accuracy": 0.6, "local.accuracy": 0.7}
    own |= {"federated.cross_entropy": 1, "local.cross_entropy": 1}
    verdict = verdict_of(training(copy_for="north", own_scores=own).result)
    assert verdict.answer.startswith("No.")


def test_a_baseline_alone_gives_no_verdict():
    verdict = verdict_of(training(metrics={"federated": scores(0.8), "ngram": scores(0.5)}).result)
    assert verdict.word is None


@pytest.mark.parametrize(("baseline", "admitted"), [(0.85, True), (0.75, False)])
def test_the_verdict_admits_a_better_baseline(baseline, admitted):
    metrics = {"federated": scores(0.8), "alone": scores(0.7), "ngram": scores(baseline)}
    answer = verdict_of(training(metrics=metrics).result).answer
    assert answer.startswith("Yes.")
    assert answer.endswith("A simple baseline does better on the next activity.") is admitted


def test_no_verdict_is_given_without_scores_or_partners():
    assert "too few held-out cases" in html(training(metrics={}))
    assert "nobody to join" in html(training(sites=["north"]))
