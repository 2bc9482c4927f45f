import numpy as np

from fedpm_client.discovery.waits import mean_waits
from fedpm_server.discovery.releases import Released, pooled_waits
from tests.discovery.examples import automaton, log_of


def waits_of(words, hours, min_cases, released=None):
    cases = np.array(released or [True] * len(words))
    waits = mean_waits(log_of(words, hours), cases, ("a", "b"), min_cases)
    return {wait.source + wait.target: wait.seconds for wait in waits.means}, waits.support


def test_a_mean_is_rounded_and_comes_from_released_cases_only():
    hours = [0, 1, 0, 6, 0, 1000]
    assert waits_of(["ab"] * 3, hours, 2, [True, True, False]) == ({"ab": 13_000}, 2)


def test_a_case_that_repeats_a_pair_counts_once():
    assert waits_of(["aaaaaaab", "ab"], [*range(8), 0, 1], 2) == ({"ab": 3600}, 2)


def test_a_case_without_the_times_does_not_count():
    assert waits_of(["ab", "ab"], [0, 1, 0, "NaT"], 2) == ({}, None)
    assert waits_of(["ab", "ab"], None, 1) == ({}, None)


def test_a_wait_spans_events_that_are_not_shown():
    assert waits_of(["axb"], [0, 1, 2], 1) == ({"ab": 7200}, 1)


def test_the_automata_weigh_the_sites_means():
    def released(cases, seconds):
        model = automaton(cases, [0, 0, cases], (0, "a", 1, cases), (1, "b", 2, cases))
        return Released(model, {(0, 1): seconds}, 0)

    (wait,) = pooled_waits([released(30, 100), released(10, 500)])
    assert (wait.source, wait.target, wait.seconds) == ("a", "b", 200)
