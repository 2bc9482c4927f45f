import math
from dataclasses import replace

import ebi
import numpy as np
import pytest
from hypothesis import assume, given

from fedpm_client.discovery.conformance import check_conformance
from fedpm_shared.discovery.automata.formats import as_written, to_sdfa
from fedpm_shared.discovery.automata.relevance import relevance_terms, replay
from tests.discovery.examples import automata, automaton, log_of, small_logs, spelled, traces_of

MODEL = automaton(6, [0, 0, 6], (0, "a", 1, 6), (1, "b", 2, 6), (2, "b", 2, 2))
LOG = log_of(["ab"] * 4 + ["abb"] * 2 + ["a", "c"])


@pytest.mark.parametrize(
    ("background", "relevance"),
    [("uniform", 2.622556249), ("zero-order", 5.814118134), ("restricted", 3.622556249)],
)
def test_the_worked_example(background, relevance):
    result = check_conformance(MODEL, LOG, background=background)
    assert result.relevance == pytest.approx(relevance, abs=1e-9)
    assert (result.coverage, result.size) == (0.75, 6)


def test_the_table_says_where_each_case_leaves_the_model():
    rows = check_conformance(MODEL, LOG).cases.rows()
    assert rows[0] == ("case-0", 2, True, pytest.approx(-math.log2(0.75)), None, None, None, None)
    assert rows[6] == ("case-6", 1, False, 4.0, 1, None, ["b"], False)
    assert rows[7] == ("case-7", 1, False, 4.0, 0, "c", ["a"], False)


def test_projection_leaves_events_out_and_keeps_every_case():
    result = check_conformance(MODEL, log_of(["axb", "x"]), project_onto=["a", "b"])
    assert result.cases["fits"].to_list() == [True, False]
    assert result.cases["bits"][1] == pytest.approx(math.log2(3))


@given(automata(), small_logs)
def test_replay_agrees_with_a_plain_walk(model, cases):
    _, stops, *steps = spelled(model)
    moves = {(p, a): (q, n / model.visits[p]) for p, a, q, n in steps}
    for word, bits in zip(cases, replay(model, traces_of(cases)).bits, strict=True):
        state, chance = 0, 1.0
        for name in word:
            state, factor = moves.get((state, name), (0, 0))
            chance *= factor
        assert 2.0**-bits == pytest.approx(chance * stops[state] / model.visits[state])


def xes_of(cases):
    event = '<event><string key="concept:name" value="{}"/></event>'
    log = "".join(f"<trace>{''.join(map(event.format, w))}</trace>" * n for w, n in cases.items())
    return f"<log>{log}</log>"


def in_tenths(model):
    """Ebi factorizes the fractions in a relevance, which can take minutes with seven decimals."""
    stops = np.where(model.stops > 0, 1.0, 0)
    counts = np.ones(len(model.counts))
    for state, steps in enumerate(model.outgoing()):
        if steps:
            counts[steps[0]] += 10 - len(steps) - stops[state]
    return replace(model, stops=stops, counts=counts)


@given(automata(), small_logs)
def test_relevance_agrees_with_ebi(model, cases):
    model, cases = in_tenths(model), {word[:3]: weight for word, weight in cases.items()}
    activities = sorted(set("".join(cases)))
    assume(activities)
    theirs = ebi.conformance_entropic_relevance(xes_of(cases), to_sdfa(model))
    ours = relevance_terms(model, traces_of(cases, activities)).relevance
    assert ours == pytest.approx(float(str(theirs).split("Approximately")[-1]), abs=1e-9)


@given(automata(), small_logs)
def test_ebi_reads_the_written_chances_exactly(model, cases):
    cases = {word[:2]: 1 for word in cases}
    theirs, *_ = ebi.probability_log(to_sdfa(model), xes_of(cases))
    ours = (2.0 ** -replay(as_written(model), traces_of(cases)).bits).sum()
    assert theirs == pytest.approx(ours, rel=1e-12, abs=0)
