"""The selected model expects few steps that never happened."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given

import fedpm
from fedpm_server.discovery.mending import Mending
from fedpm_server.discovery.unseen import Unseen
from fedpm_shared.discovery.automata.relevance import relevance_terms
from fedpm_shared.discovery.search.fitting import fit
from tests.discovery.examples import LETTERS, small_logs, traces_of
from tests.federation.rig import frame_of
from tests.measuring.oracle import cases_of


def plain_share(dffa, seen):
    """Each way into a state, times the chance of each way out."""
    steps = list(zip(dffa.sources, dffa.labels, dffa.targets, dffa.counts, strict=True))
    expected = [
        (times * count / dffa.visits[state], (dffa.activities[first], dffa.activities[second]))
        for _, first, state, times in steps
        for source, second, _, count in steps
        if source == state
    ]
    return sum(n for n, pair in expected if pair not in seen) / (sum(n for n, _ in expected) or 1)


@given(small_logs)
def test_mending_one_state_keeps_every_case_and_ends_with_no_unseen_step(cases):
    traces, seen = traces_of(cases), {pair for word in cases for pair in pairwise(word)}
    flower, unseen = fit(np.zeros((1, 5), np.int32), traces), Unseen(LETTERS, seen)
    for model in Mending(flower, unseen.pairs).models(traces.cases, max_size=30):
        assert model.size <= 30
        assert model.arrivals == pytest.approx(model.visits)
        assert relevance_terms(model, traces).coverage == 1
        assert unseen.share(model) == pytest.approx(plain_share(model, seen))
    assert plain_share(model, seen) == 0


def test_a_projected_model_is_checked_against_the_projected_steps():
    frame = frame_of(["axb"] * 30 + ["ayb"] * 30)
    found = fedpm.discover(frame, split=2, max_activities=2, progress=False)
    assert (found.selected.unseen_share, found.result.shown_steps) == (0, [("a", "b")])
    assert [wait.seconds for wait in found.result.waits] == [7200]
    assert len(found.observed.figures.activities) == 4


@pytest.mark.parametrize("name", ["sepsis", "bpi2012"])
def test_on_public_logs_at_most_one_step_in_a_hundred_is_unseen(data, name):
    log = fedpm.read_log(data / f"logs/{name}.xes.gz")
    found = fedpm.discover(log, split=4, progress=False)
    reported = {(step.source, step.target) for step in found.result.observed.steps}
    pooled = {pair for names, *_ in cases_of(log) for pair in pairwise(names)}
    for model in found.models:
        assert model.unseen_share == pytest.approx(plain_share(model.dffa, reported), abs=1e-6)
    assert plain_share(found.selected.dffa, pooled) <= found.selected.unseen_share <= 0.01
    assert found.selected.size <= 200
    assert found.selected.coverage > 0.95
