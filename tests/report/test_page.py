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
    page = html(discovery(ORDERS))
    assert ['"file":"models/0' + digit in page for digit in "012"] == [True, True, False]


@pytest.mark.parametrize(
    ("alone", "answer"),
    [
        (scores(0.7, 5), "Yes."),
        (scores(0.7, 3), "Partly."),
        (scores(0.9), "No."),
        (scores(0.802, 4.01), "Hardly."),
    ],
)
def test_the_verdict_weighs_accuracy_and_times(alone, answer):
    result = training(metrics={"federated": scores(0.8, 4), "alone": alone}).result
    assert verdict_of(result).answer.startswith(answer)


def test_a_copy_answers_for_its_own_site():
    own = {"federated.accuracy": 0.6, "ngram.accuracy": 0.7}
    own |= {"federated.cross_entropy": 1, "ngram.cross_entropy": 1}
    verdict = verdict_of(training(copy_for="north", own_scores=own).result)
    assert verdict.answer.startswith("No.")
    assert "baseline" in verdict.answer


@pytest.mark.parametrize(("baseline", "admitted"), [(0.85, True), (0.75, False)])
def test_the_verdict_admits_a_better_baseline(baseline, admitted):
    metrics = {"federated": scores(0.8), "alone": scores(0.7), "ngram": scores(baseline)}
    answer = verdict_of(training(metrics=metrics).result).answer
    assert answer.startswith("Yes.")
    assert answer.endswith("beats the shared model on the next activity.") is admitted


def test_no_verdict_is_given_without_scores_or_partners():
    assert "too few held-out cases" in html(training(metrics={}))
    assert "nobody to join" in html(training(sites=["north"]))
