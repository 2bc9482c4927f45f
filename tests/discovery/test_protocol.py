"""Whole jobs on real sites, with every reply in view."""

import math
from collections import Counter

import numpy as np
import pytest

import fedpm
from fedpm.simulation.run import simulate
from fedpm_client.discovery.conformance import check_conformance
from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.discovery.automata.formats import dffa_from_message, dffa_to_message, from_sdfa
from fedpm_shared.errors import TooLittleDataError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.discovery_pb2 import Fit, Release, ScoreModels, ScoreSelected
from fedpm_shared.wire.packing import pack, unpack
from fedpm_shared.wire.rules import Rule
from tests.discovery.examples import automaton, log_of, spelled
from tests.federation.rig import Rig, frame_of

every_method = pytest.mark.parametrize("method", ["fedgaspd", "fedcgaspd", "best"])


def quick(method="fedgaspd", **settings):
    return DiscoverSettings(method=method, population=12, generations=4, **settings)


def varied(seed, cases=60):
    random = np.random.default_rng(seed)
    middles = (random.choice(list("bcd"), random.integers(0, 5)) for _ in range(cases))
    return ["a" + "".join(middle) + "e" for middle in middles]


def rig_of(*logs, **policy):
    rig = Rig()
    for name, traces in zip("xyz", logs, strict=False):
        rig.add(name, frame_of(traces), **policy)
    return rig


def exchange_of(rig, site, kind):
    return next(e for e in rig.sent(site) if e.reply.answer.Is(kind.DESCRIPTOR))


def answer_of(rig, site, kind):
    return unpack(kind, exchange_of(rig, site, kind).reply.answer)


def assert_scores_are_pooled(outcome, pooled):
    for model in outcome.result.models:
        written = from_sdfa(outcome.models[model.file].decode())
        exact = check_conformance(written, pooled, project_onto=outcome.result.shown_activities)
        assert (model.size, model.coverage) == (exact.size, exact.coverage)
        assert model.relevance == pytest.approx(exact.relevance, abs=1e-7)


@every_method
@pytest.mark.parametrize("max_activities", [None, 3])
def test_each_relevance_is_that_of_the_file_on_the_pooled_log(method, max_activities):
    logs = [varied(1), varied(2), [*varied(3, 20), "f"]]
    outcome = rig_of(*logs, min_cases=1).run(quick(method, max_activities=max_activities))
    assert_scores_are_pooled(outcome, log_of([trace for log in logs for trace in log]))
    assert len(outcome.result.shown_activities) == (max_activities or 6)
    assert any("--max-activities" in note for note in outcome.result.notes) == bool(max_activities)


@pytest.mark.parametrize(("method", "sites"), [("fedgaspd", 2), ("fedcgaspd", 8)])
def test_the_same_holds_on_sepsis(data, method, sites):
    log, settings = fedpm.read_log(data / "logs/sepsis.xes.gz"), quick(method, min_cases=1)
    parts = {f"site-{number}": part for number, part in enumerate(log.split(sites, 0))}
    assert_scores_are_pooled(simulate(parts, settings), prepare(log, settings, ()))


@pytest.mark.parametrize(
    ("background", "relevance"),
    [("uniform", 29.869154024), ("zero-order", 30.148201643), ("restricted", 29.885344500)],
)
def test_the_directly_follows_graph_of_sepsis(data, background, relevance):
    log = prepare(fedpm.read_log(data / "logs/sepsis.xes.gz"), quick(), ())
    traces = np.split(log.codes + 1, log.offsets[1:-1])
    pairs = Counter(pair for t in traces for pair in zip([0, *t], t, strict=False))
    steps = [(p, log.activities[q - 1], q, count) for (p, q), count in pairs.items()]
    model = automaton(log.cases, np.bincount([t[-1] for t in traces], minlength=17), *steps)
    result = check_conformance(model, log, background=background)
    assert (result.size, result.relevance) == (138, pytest.approx(relevance, abs=1e-9))


@every_method
def test_every_released_step_rests_on_five_distinct_cases(method):
    log = [*varied(1), "a" + "e" * 100, "ea"]
    rig = rig_of(log, varied(2))
    rig.run(quick(method))
    _, stops, *steps = spelled(dffa_from_message(answer_of(rig, "x", Release).automaton))
    moves = {(p, a): q for p, a, q, _ in steps} | {(q, "$"): 0 for q in np.flatnonzero(stops)}
    counts, cases = Counter(), Counter()
    for trace in log:
        state, path = 0, []
        for name in trace + "$":
            path.append((state, name))
            state = moves.get((state, name))
        if state is not None:
            counts.update(path)
            cases.update(set(path))
    assert all(counts[p, a] == count for p, a, _, count in steps)
    assert min(cases[move] for move in moves) >= 5
    (entry,) = (entry for entry in rig.audits["x"] if entry.kind == "Release")
    assert 5 <= entry.fewest_cases <= min(cases.values())


@every_method
def test_no_case_id_or_locally_rare_name_leaves_a_site(method):
    rare = ["a", *["rare-activity"] * 20, "e"]
    rig = rig_of([*varied(1), *[rare] * 4], [*varied(2), *[rare] * 40])
    rig.run(quick(method))
    sent = {site: b"".join(exchange.data for exchange in rig.sent(site)) for site in "xy"}
    assert b"rare-activity" in sent["y"]
    assert b"rare-activity" not in sent["x"]
    assert b"case-" not in sent["x"] + sent["y"]


@pytest.fixture
def finished():
    rig = rig_of(varied(1), varied(2))
    rig.run(quick())
    return rig


def test_a_site_resends_its_one_release_after_a_restart(finished, monkeypatch):
    first = exchange_of(finished, "x", Release)
    finished.restart("x")
    monkeypatch.delattr("fedpm_client.discovery.task.make_release")
    first.request.step = "again"
    assert finished.ask("x", first.request).answer == first.reply.answer


def test_a_site_gives_its_own_score_once_and_rounded(finished):
    first, fit = exchange_of(finished, "x", Fit), answer_of(finished, "x", Fit)
    exact = finished.own_scores("x")
    assert fit.relevance == round(exact["relevance"], 1) != exact["relevance"]
    first.request.question.CopyFrom(pack(ScoreSelected(model=dffa_to_message(automaton(1, [1])))))
    assert finished.ask("x", first.request).answer == first.reply.answer


def test_a_site_scores_models_only_as_part_of_a_sum(finished):
    request = finished.sent("x", "mask")[0].request
    request.ClearField("sum")
    assert finished.ask("x", request).refusal == Rule.SECURE_AGGREGATION


def chain(length, name="a"):
    steps = [(state, name, state + 1, 1) for state in range(length)]
    return dffa_to_message(automaton(1, [0] * length + [1], *steps))


@pytest.mark.parametrize(
    ("models", "rule"),
    [
        ([], Rule.LIMITS),
        ([chain(1)] * 200, Rule.LIMITS),
        ([chain(100)], Rule.LIMITS),
        ([chain(1, "unknown")], Rule.PROTOCOL),
        ([chain(1)], Rule.PROTOCOL),
    ],
    ids=["none", "too many", "too large", "foreign activity", "a second list"],
)
def test_a_site_refuses_to_score_what_the_job_cannot_have_produced(models, rule):
    rig = rig_of(["ab"] * 6, ["ab"] * 6)
    rig.run(quick("best", max_size=50))
    request = rig.sent("x", "mask")[0].request
    request.ClearField("sum")
    request.question.CopyFrom(pack(ScoreModels(models=models)))
    assert rig.ask("x", request).refusal == rule


def scaled(factor):
    def damage(release):
        model = release.automaton
        model.starts *= factor
        model.counts[:] = [count * factor for count in model.counts]
        model.stops[:] = [count * factor for count in model.stops]

    return damage


DAMAGE = {
    "too large": lambda release: release.automaton.CopyFrom(chain(600)),
    "incomplete": lambda release: release.automaton.targets.pop(),
    "not a positive number": scaled(math.nan),
    "a count is not": scaled(-1),
    "differ": lambda release: setattr(release.automaton, "starts", 1),
    "whole cases": scaled(0.123),
    "more than its log": scaled(1000),
    "outside the vocabulary": lambda release: release.automaton.CopyFrom(chain(1, "unknown")),
    "not a number of bits": lambda release: setattr(release, "relevance", math.nan),
}


@pytest.mark.parametrize("complaint", DAMAGE)
def test_a_bad_release_is_left_out_and_the_job_goes_on(complaint):
    def deliver(exchange):
        reply = exchange.reply
        if exchange.site == "z" and reply.answer.Is(Release.DESCRIPTOR):
            release = unpack(Release, reply.answer)
            DAMAGE[complaint](release)
            reply.answer.CopyFrom(pack(release))
        return [reply.SerializeToString()]

    rig = rig_of(["ab"] * 6, ["ab"] * 6, ["ba"] * 6)
    rig.deliver = deliver
    outcome = rig.run(quick())
    site = outcome.result.sites[2]
    assert complaint in str([site.missed, site.left])
    assert outcome.result.site_fits["x"].coverage == 1
    assert outcome.result.selected_model.coverage < 1


UNRELEASABLE = [["a", f"only-{case}"] for case in range(6)]


@every_method
def test_a_site_with_nothing_to_release_still_scores(method):
    result = rig_of(["ab"] * 6, UNRELEASABLE).run(quick(method)).result
    assert [fit.released_share for fit in result.site_fits.values()] == [1, 0]
    assert result.models[-1].coverage == 0.5


@every_method
def test_too_little_to_release_names_the_setting(method):
    with pytest.raises(TooLittleDataError, match="--min-cases"):
        rig_of(UNRELEASABLE, UNRELEASABLE).run(quick(method))


def test_relevance_is_over_the_sites_that_scored():
    rig = rig_of(["ab"] * 6, ["ab"] * 6, ["ba"] * 6)
    rig.reaches = lambda site, request: site != "z" or not request.HasField("sum")
    outcome = rig.run(quick())
    assert_scores_are_pooled(outcome, log_of(["ab"] * 12))
    assert any("2 sites that scored" in note for note in outcome.result.notes)


@every_method
def test_a_restarted_coordinator_gives_the_same_models_and_asks_nothing_again(method):
    rig = rig_of(varied(1), varied(2))
    first, asked = rig.run(quick(method)), len(rig.exchanges)
    assert rig.run(quick(method)).models == first.models
    assert len(rig.exchanges) == asked
    assert rig_of(varied(1), varied(2)).run(quick(method)).models == first.models


@every_method
@pytest.mark.parametrize("log", [["a"], ["ab" * 2000, "abc" * 1000]], ids=["one event", "long"])
def test_extreme_logs(method, log):
    outcome = simulate({"only": fedpm.read_log(frame_of(log))}, quick(method, min_cases=1))
    assert_scores_are_pooled(outcome, log_of(log))
    assert outcome.result.models[-1].coverage > 0
