import numpy as np
import polars as pl
import pytest

import fedpm
from fedpm.prediction.predictor import Predictor
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.inputs.holdout import divide
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.prediction.result import MODEL_FILE
from fedpm_shared.wire.federation_pb2 import Vector
from fedpm_shared.wire.packing import pack, unpack
from fedpm_shared.wire.prediction_pb2 import AssessModel, TrainRound
from tests.federation.rig import frame_of
from tests.prediction.samples import USUAL, log_of, rig_of, settings, three_sites, tickets, train

STATEFUL = {"quantize": 8, "send_share": 0.5, "strategy": "fedadam", "patience": 5, "rounds": 4}


@pytest.fixture(scope="module")
def compared():
    return train(**USUAL, compare=True).result


def test_the_network_learns_what_the_baselines_cannot_see(compared):
    federated, baseline = compared.metrics.federated, compared.metrics.ngram
    # One step in eight is a coin toss for both, and another for the n-gram.
    assert federated.accuracy > 0.91 > baseline.accuracy
    assert federated.next_time_mae_days < baseline.next_time_mae_days / 2
    assert federated.remaining_time_mae_days < baseline.remaining_time_mae_days
    assert compared.rounds[-1].accuracy == federated.accuracy > compared.rounds[0].accuracy
    assert None not in [one.accuracy_spread for one in compared.rounds]


def test_a_site_s_copy_has_no_other_site_s_figures(compared):
    assert set(compared.metrics.local) == set(compared.rounds[0].bytes_by_site) == set("abc")
    copy = compared.for_site("b")
    metrics = copy.metrics
    by_site = [of for name, of in metrics if name == "local" or name.endswith("_by_site")]
    assert [set(of) for of in by_site] == [{"b"}] * 6
    assert {site for one in copy.rounds for site in one.bytes_by_site} == {"b"}
    assert metrics.pooled == compared.metrics.pooled


def test_one_site_is_its_own_local_and_pooled_model():
    metrics = train(tickets(), compare=True, holdout="time").result.metrics
    for other in (metrics.alone, metrics.pooled):
        assert other.model_dump() == pytest.approx(metrics.personal.model_dump(), abs=1e-3)


def test_the_masked_sum_is_federated_averaging_weighted_by_targets():
    logs = {"a": tickets(20, 0), "b": tickets(50, 1), "c": tickets(120, 2)}
    trained = train(logs, rounds=1, personal=False)
    job, effort, model = trained.result.settings, trained.result.effort, trained.predictor.model
    shape = model.description.architecture
    cases = [divide(log_of(frame), job, 5, job.seed).training for frame in logs.values()]
    sites = [Lessons(log, model.description) for log in cases]
    local = [
        Trainer(site, effort.epochs, effort.batch_size, 0).train(shape.initial_weights(0), 1)
        for site in sites
    ]
    mean = np.average(local, axis=0, weights=[site.targets for site in sites])
    np.testing.assert_allclose(model.weights, mean, atol=4 * 2.0**-24, rtol=2.0**-22)


def test_the_seed_decides_the_bytes_of_the_model():
    first, again, other = (train(seed=seed).outcome.models for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("options", [{}, {"patience": 1, "holdout": "time"}])
def test_no_held_out_case_shapes_the_shared_weights(options):
    def altered(frame):
        held = divide(log_of(frame), settings(**options), 5, 0).test.case_ids.to_list()
        inner = pl.col("case").is_in(held) & (pl.col("activity") == "check")
        return frame.with_columns(
            activity=pl.when(inner).then(pl.lit("audit")).otherwise("activity"),
            timestamp=pl.col("timestamp") + pl.duration(minutes=20 * inner.cast(pl.Int64)),
        )

    plain = train(**options)
    changed = train({name: altered(frame) for name, frame in three_sites().items()}, **options)
    assert np.array_equal(changed.predictor.model.weights, plain.predictor.model.weights)
    assert changed.result.metrics.federated != plain.result.metrics.federated


@pytest.mark.parametrize(
    "options", [{"strategy": "fedprox"}, {"strategy": "fedadam"}, {"site_share": 0.6}]
)
def test_each_way_of_combining_learns(options):
    result = train(**USUAL, **options).result
    assert result.metrics.federated.accuracy > 0.8
    assert {one.sites for one in result.rounds} == {2 if "site_share" in options else 3}


def test_early_stopping_keeps_the_best_round():
    random = np.random.default_rng(0)
    noise = frame_of([random.choice(list("abcd"), 10) for _ in range(60)])
    result = train(noise, rounds=60, patience=2, anneal=False).result
    losses = [one.validation_loss for one in result.rounds]
    assert len(losses) - 2 == result.selected_round == 1 + np.argmin(losses)
    assert result.metrics.federated.accuracy == result.rounds[result.selected_round - 1].accuracy


def test_restarts_and_repeated_questions_change_nothing():
    expected = (calm := rig_of()).run(settings(**STATEFUL))
    rig, crashes = rig_of(), {"2/train", "3/evaluate", "assess"}

    def deliver(exchange):
        if exchange.phase == "mask":
            rig.restart(exchange.site)
            if exchange.site == "b" and exchange.request.step in crashes:
                crashes.remove(exchange.request.step)
                raise KeyboardInterrupt
        return [exchange.data]

    rig.deliver = deliver
    for _ in range(len(crashes)):
        with pytest.raises(KeyboardInterrupt):
            rig.run(settings(**STATEFUL))
    outcome = rig.run(settings(**STATEFUL))
    assert outcome.models == expected.models
    assert outcome.result.metrics == expected.result.metrics
    own, unbroken = (one.sites["b"].add_own_part("job", outcome).models for one in (rig, calm))
    assert own == unbroken != outcome.models


def test_a_site_that_misses_steps_catches_up():
    rig = rig_of(three_sites() | {"d": tickets(200, 3)})
    rig.reaches = lambda site, request: site != "d" or request.step not in ("count", "2/evaluate")
    result = rig.run(settings(**STATEFUL)).result
    assert [one.sites for one in result.rounds] == [4] * 4
    assert not rig.faults


def corrupting(steps, place):
    def deliver(exchange):
        if (exchange.site, exchange.phase) != ("a", "mask") or exchange.request.step not in steps:
            return [exchange.data]
        reply = exchange.reply
        data = bytearray(unpack(Vector, reply.answer).data)
        data[place] ^= 0x40
        reply.answer.CopyFrom(pack(Vector(data=bytes(data))))
        return [reply.SerializeToString()]

    return deliver


@pytest.mark.parametrize("place", [3, -9, -1], ids=["update", "weight", "check word"])
def test_a_corrupt_sum_voids_its_round_and_keeps_the_last_model(place):
    rig = rig_of()
    rig.deliver = corrupting({"3/train"}, place)
    result = rig.run(settings()).result
    assert [one.void for one in result.rounds] == [False, False, True]
    assert result.selected_round == 2
    assert result.metrics.federated.accuracy == result.rounds[1].accuracy
    assert any("voided" in note for note in result.notes)


def test_three_void_rounds_in_a_row_end_the_job():
    rig = rig_of()
    rig.deliver = corrupting({"2/train", "3/train", "4/train"}, -1)
    with pytest.raises(JobError, match="corrupt"):
        rig.run(settings(rounds=9))


def ask_again(rig, step, kind, change):
    """Repeat site a's plain request of a step, with another question."""
    request = next(one.request for one in rig.sent("a") if one.request.step == step)
    question = unpack(kind, request.question)
    change(question)
    request.question.CopyFrom(pack(question))
    return rig.ask("a", request).refusal


@pytest.mark.parametrize(
    ("step", "kind", "change", "rule"),
    [
        ("1/train", TrainRound, lambda asked: None, ""),
        ("1/train", TrainRound, lambda asked: setattr(asked, "round", 4), "protocol"),
        ("1/train", TrainRound, lambda asked: setattr(asked.workload, "epochs", 99), "limits"),
        ("1/train", TrainRound, lambda asked: setattr(asked.model, "exact", b"\0" * 4), "fault"),
        (
            "assess",
            AssessModel,
            lambda asked: setattr(asked.model, "exact", bytes(len(asked.model.exact))),
            "once",
        ),
    ],
)
def test_a_site_checks_what_it_is_asked(step, kind, change, rule):
    rig = rig_of(require_secure_aggregation=False)
    rig.run(settings(secure_aggregation=False))
    assert ask_again(rig, step, kind, change) == rule


def test_a_site_keeps_its_exact_scores_and_sends_rounded_ones():
    rig = rig_of()
    result = rig.run(settings(compare=True)).result
    copy = result.model_copy(update={"own_scores": rig.own_scores("a")})
    exact, sent = copy.own("local").cross_entropy, result.metrics.local["a"].cross_entropy
    assert exact != sent == float(f"{exact:.3g}")


def test_a_log_without_timestamps_trains_the_first_head_only():
    frame = tickets().drop("timestamp")
    trained = train(frame, holdout="time", **USUAL)
    assert trained.result.metrics.federated.accuracy > 0.8
    assert trained.result.metrics.federated.next_time_mae_days is None
    assert trained.predict(frame, every_prefix=True)["remaining_time_seconds"].is_null().all()


def test_the_paper_preset_uses_no_times():
    trained = train(preset="paper", rounds=1, epochs=1, compare=True)
    metrics = trained.result.metrics
    assert metrics.federated.next_time_mae_days is metrics.ngram.next_time_mae_days is None
    assert trained.predict(tickets())["next_time_seconds"].is_null().all()
    assert (metrics.personal, trained.result.own_models) == (None, {})
    assert metrics.alone is not None


def test_open_cases_teach_no_ending():
    frame = frame_of(["ab"] * 30 + ["abcz"])
    trained = train(frame, complete_when="z", rounds=10)
    table = trained.predict(frame_of(["ab"]), every_prefix=True)
    assert not table["ends"].any()
    assert table["remaining_time_seconds"].is_null().all()
    assert table["next_time_seconds"].is_not_null().all()
    assert any("--complete-when" in note for note in trained.result.notes)


def test_a_log_too_small_to_hold_out_gives_a_model_and_says_so():
    trained = train(frame_of(["ab"] * 6), compare=True, patience=2)
    assert trained.result.metrics.federated is None
    assert any("no scores" in note for note in trained.result.notes)
    assert Predictor.from_outcome(trained.outcome).activities == ("a", "b")
    assert list(trained.outcome.models) == [MODEL_FILE, "models/own-1.safetensors"]


@pytest.mark.parametrize("traces", [["ab"] * 3, list("abcdefghijkl")])
def test_too_few_cases_name_the_setting(traces):
    with pytest.raises(InputError, match="min_cases"):
        train(frame_of(traces))


def test_helpdesk_reaches_84_percent(data):
    log = data / "logs" / "helpdesk.xes.gz"
    trained = fedpm.train(log, split=3, holdout="random", complete_when="always", progress=False)
    assert trained.result.metrics.federated.accuracy >= 0.84
