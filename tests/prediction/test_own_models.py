"""Each site's own model: what it knows, where it stays, and what is said of it."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import fedpm
from fedpm import InputError, Predictor
from fedpm.prediction.verdict import verdict_of
from fedpm.results import finished
from fedpm_client.prediction.scores.totals import Tally
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.prediction.result import MODEL_FILE
from tests.federation.rig import frame_of
from tests.prediction.samples import USUAL, rig_of, settings, three_sites, tickets, train

POSITION = pl.int_range(1, pl.len() + 1).over("case")


def swapped(frame):
    return frame.with_columns(pl.col("activity").replace({"call": "write", "write": "call"}))


@pytest.fixture(scope="module")
def trained():
    """Site c does the opposite of the others, and has a step too rare to name."""
    logs = three_sites(100)
    logs["c"] = pl.concat([swapped(logs["c"]), frame_of([["open", "appeal"]] * 4)], how="diagonal")
    return train(logs, **USUAL)


def test_a_site_that_works_differently_ends_with_a_model_of_its_own_way(trained):
    running = tickets(20, 9).filter(POSITION <= 6)
    usual = tickets(20, 9).filter(POSITION == 7)
    assert trained.predict(running, site="a")["next_activity"].equals(usual["activity"])
    assert trained.predict(running, site="C")["next_activity"].equals(swapped(usual)["activity"])
    assert "appeal" in trained.predictor_of("c").activities
    assert b"appeal" not in trained.outcome.models[MODEL_FILE]


def test_no_site_is_worse_off_than_alone(trained):
    metrics = trained.result.metrics
    assert metrics.personal.accuracy > metrics.federated.accuracy
    for site, own in metrics.personal_by_site.items():
        assert own.accuracy >= metrics.local[site].accuracy


def test_a_folder_gives_the_shared_model_unless_a_site_is_named(trained, tmp_path):
    trained.save(tmp_path / "job")
    assert Predictor.load(tmp_path / "job").site is None
    own = Predictor.load(tmp_path / "job", "b").model
    assert own.to_bytes() == trained.predictor_of("b").model.to_bytes()
    with pytest.raises(InputError, match=r"no model of 'z'. It has those of 'a', 'b', 'c'"):
        Predictor.load(tmp_path / "job", "z")


def test_a_copy_has_its_site_s_model_by_default_and_the_coordinator_has_none():
    rig = rig_of(leave_out_share=0.1)
    outcome = rig.run(settings())
    assert (list(outcome.models), outcome.result.own_models) == ([MODEL_FILE], {})
    rig.restart("a")
    copy = rig.sites["a"].add_own_part("job", replace(outcome, result=outcome.result.for_site("a")))
    job = finished(copy)
    assert job.predictor.site == "a"
    assert job.result.at_site("a").personal == job.result.own("personal") is not None
    assert "held-out cases are not known" in job.predictor.personalize(tickets(60, 0)).notes[0]
    with pytest.raises(InputError, match="no model of 'b'"):
        job.predictor_of("b")
    rig.sites["a"].finish("job")
    assert not [key for key, _ in rig.sites["a"].store.items() if "scratch" in key]


def test_a_site_that_misses_the_last_step_is_told_that_it_has_no_own_model():
    rig = rig_of(three_sites() | {"d": tickets(60, 3)})
    rig.reaches = lambda site, request: (site, request.step) != ("d", "assess")
    copy = finished(rig.sites["d"].add_own_part("job", rig.run(settings(rounds=1))))
    assert "only the shared model" in copy.result.notes[-1]


def test_the_own_model_is_scored_on_the_future_and_then_learns_it():
    """The process changes with the first held-out case."""
    old, new = ["abc"] * 160, ["abz"] * 40
    trained = train(frame_of(old + new), **USUAL, holdout="time")
    assert trained.result.metrics.personal.accuracy < 0.7
    tomorrow = frame_of(["ab"]).with_columns(pl.col("timestamp").dt.offset_by("1y"))
    assert trained.predict(tomorrow)["next_activity"].item() == "z"
    assert trained.predict(frame_of(["ab"]))["next_activity"].item() == "c"


def test_partners_with_nothing_to_teach_get_no_credit():
    def noise(seed):
        random = np.random.default_rng(seed)
        return frame_of([[f"{seed}{step}" for step in random.choice(4, 8)] for _ in range(80)])

    assert verdict_of(train([noise(seed) for seed in range(3)], rounds=5).result).word != "Yes"


def test_the_margin_is_two_standard_errors_over_cases():
    """Prefixes of a case are alike, so counting them would halve it."""
    random, offsets = np.random.default_rng(0), np.arange(0, 401, 4)

    def draw():
        return {
            "accuracy": np.repeat(random.random(100) < 0.7, 4) * 1.0,
            "cross_entropy": np.ones(400),
        }

    pairs = [(draw(), draw()) for _ in range(300)]
    gains = [np.mean(one["accuracy"] - other["accuracy"]) for one, other in pairs]
    margin = Tally(offsets).variances(*pairs[0]).scores().accuracy
    assert margin == pytest.approx(2 * np.std(gains), rel=0.15)


def test_a_job_starts_from_the_last_one_s_shared_model_which_sites_are_not_sent(trained, tmp_path):
    trained.save(tmp_path / "last")
    logs = {name: log.filter(pl.col("activity") != "open") for name, log in three_sites().items()}
    job = fedpm.jobs.TrainSettings(from_=tmp_path / "last", rounds=1, learning_rate=1e-4)
    rig = rig_of(three_sites() | {"d": logs["a"].with_columns(pl.col("activity") + "!")})
    result = rig.run(settings_from_json(job.model_dump_json())).result
    assert result.metrics.federated_by_site["a"].accuracy > 0.8
    assert result.settings.from_.file == ""
    assert max(len(one.request.settings) for one in rig.exchanges) < 2000
    with pytest.raises(InputError, match="--from has --embedding 32"):
        train(from_=tmp_path / "last")


def test_only_a_job_s_folder_can_be_started_from_and_never_by_the_wire(trained, tmp_path):
    trained.predictor.personalize(tickets(40, 9)).save(tmp_path / "own")
    with pytest.raises(InputError, match="folder of a job"):
        train(from_=tmp_path / "own")
    with pytest.raises(ValueError, match="object"):
        settings_from_json(f'{{"kind": "train", "from_": "{tmp_path}"}}')


def test_score_tells_a_changed_process_from_chance_on_the_new_cases(trained):
    later = tickets(60, 9).with_columns(pl.col("timestamp").dt.offset_by("2y"))
    same = trained.score(pl.concat([tickets(100, 0), later]), site="a")
    assert (same.cases, same.decayed) == (60, False)
    changed = trained.score(swapped(later), site="a")
    assert "the next activity" in changed.worse_at
    table = trained.predict(swapped(later), site="a", every_prefix=True)
    following = swapped(later).select(pl.col("activity").shift(-1).over("case"))["activity"]
    assert changed.scores.accuracy == table["next_activity"].eq_missing(following).mean()
    assert trained.score(later.head(40)).decayed is None
    assert trained.score(swapped(tickets(100, 0)), site="a").decayed is None


@pytest.mark.parametrize("options", [{}, {"site_share": 0.7}], ids=["every round", "some rounds"])
def test_no_model_depends_on_the_number_of_cores(options, monkeypatch):
    def models(cores):
        monkeypatch.setenv("POLARS_MAX_THREADS", cores)
        return train(**options).outcome.models

    assert len(found := models("1")) == 4
    assert found == models("4")


def test_a_site_that_sat_rounds_out_has_trained_alone_for_all_of_them():
    every, some = (train(site_share=share, rounds=4).result for share in (1, 0.5))
    assert {one.sites for one in some.rounds} == {2}
    assert every.metrics.local == some.metrics.local
    assert every.metrics.federated != some.metrics.federated


@pytest.mark.parametrize(("worst", "total"), [(11, 25), (12, 26), (1e4, 26)])
def test_an_extreme_time_error_is_capped_before_it_is_summed(worst, total):
    errors = np.array([1, 2, 3, 4, 4, worst], np.float64)
    scores = {"accuracy": np.ones(6), "remaining_time_mae_days": errors}
    capped, exact = (
        Tally(np.arange(7), 5, caps).totals(scores).of["remaining_time_mae_days"].value
        for caps in (True, False)
    )
    assert (capped, exact) == pytest.approx((total / 6, errors.mean()))


def test_the_commands_predict_for_a_site_score_it_and_train_on(trained, cli, tmp_path):
    job, again, log, out = (tmp_path / name for name in ("job", "again", "log.csv", "out.csv"))
    trained.save(job)
    later = tickets(30, 9).with_columns(pl.col("timestamp").dt.offset_by("2y"))
    swapped(later).write_csv(log)
    cli("predict", job, log, "--out", out, "--site", "c", "--as-of", "2026-01-20", "--explain")
    rows = pl.read_csv(out, try_parse_dates=True)
    assert 0 < len(rows) < 30
    assert rows["last_time"].max() <= datetime(2026, 1, 20, tzinfo=UTC)
    assert rows["explanation"].str.contains("points").any()

    assert "Has it decayed? Yes" in cli("score", job, log, "--site", "a").stdout
    scored = json.loads(cli("score", job, log, "--site", "c", "--json").stdout)
    assert (scored["cases"], scored["decayed"]) == (30, False)
    cli("simulate", "train", log, "--from", job, "--rounds", 1, "--out", again)
    assert fedpm.load(again).result.metrics.federated.accuracy > 0.8
