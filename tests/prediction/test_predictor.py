import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fedpm import Predictor
from fedpm_client.prediction.learning.widening import widened
from fedpm_client.prediction.running import Outlook
from fedpm_client.prediction.table import prediction_table
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.inheritance import inherited
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.settings.predicting import PredictSettings
from tests.prediction.samples import USUAL, log_of, tickets, train

COLUMNS = (
    "case,position,next_activity,ends,probability,next_time_seconds,remaining_time_seconds,"
    "finished,last_activity,last_time,next_time_low_seconds,next_time_high_seconds,"
    "remaining_time_low_seconds,remaining_time_high_seconds,expected_next,expected_end"
)
POSITION = pl.int_range(1, pl.len() + 1).over("case")


@pytest.fixture(scope="module")
def trained():
    return train(**USUAL)


@pytest.fixture(scope="module")
def predictor(trained):
    return trained.predictor


def test_running_cases_get_their_next_step_and_times(predictor):
    whole = tickets(20, 9)
    table = predictor.predict(whole.filter(POSITION <= 6))
    assert table.columns == COLUMNS.split(",")
    assert table["position"].to_list() == [6] * 20
    assert table["next_activity"].equals(whole.filter(POSITION == 7)["activity"])
    hours = np.where(table["next_activity"] == "write", 48, 1)
    np.testing.assert_allclose(table["next_time_seconds"] / 3600, hours, rtol=0.6)
    assert (table["remaining_time_seconds"] >= table["next_time_seconds"]).all()


def test_activities_match_in_any_letter_case(predictor):
    running = tickets(20, 9).filter(POSITION <= 6)
    shouted = running.with_columns(pl.col("activity").str.to_uppercase())
    assert_frame_equal(predictor.predict(shouted), predictor.predict(running))


def test_the_end_has_no_activity_and_alternatives_follow(predictor):
    table = predictor.predict(tickets(5, 9), top=99)
    assert table["ends"].all()
    assert table["next_activity"].is_null().all()
    probabilities = table.select("^probability.*$").to_numpy()
    assert probabilities.shape == (5, len(predictor.activities) + 1)
    assert (np.diff(probabilities) <= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=0.02)


@pytest.mark.parametrize("seen", [1, 3, 7])
def test_a_prediction_does_not_change_when_later_events_do(predictor, seen):
    whole, later = tickets(20, 9), seen < POSITION
    other_future = whole.with_columns(
        activity=pl.when(later).then(pl.lit("open")).otherwise("activity"),
        timestamp=pl.col("timestamp") + pl.duration(days=400 * later.cast(pl.Int64)),
    )
    expected = predictor.predict(whole.filter(~later))
    for log in (whole, other_future):
        found = predictor.predict(log, every_prefix=True).filter(position=seen)
        both = (table.drop("expected_next", "expected_end") for table in (found, expected))
        assert_frame_equal(*both, rel_tol=1e-4, abs_tol=2e-3)


@pytest.mark.parametrize("every_prefix", [False, True])
def test_a_log_that_is_predicted_in_parts_gives_the_same_table(
    predictor, monkeypatch, every_prefix
):
    log = tickets(40, 9).head(-2)
    whole = predictor.predict(log, every_prefix=every_prefix, top=2)
    monkeypatch.setattr("fedpm_client.logs.log.PART_EVENTS", 25)
    in_parts = predictor.predict(log, every_prefix=every_prefix, top=2)
    assert_frame_equal(in_parts, whole, rel_tol=1e-4, abs_tol=2e-3)


def test_only_cases_that_the_user_calls_finished_are_left_out(predictor):
    log = tickets(30, 9).head(-2)
    assert len(predictor.predict(log)) == 30
    with pytest.warns(UserWarning, match="left out: 29"):
        assert predictor.predict(log, complete_when="close")["case"].to_list() == ["9-29"]
    with pytest.warns(UserWarning, match="left out: 30"):
        assert predictor.predict(log, complete_when="always").shape == (0, 16)


def test_an_unknown_activity_is_handled_and_counted(predictor):
    log = tickets(3, 9).with_columns(pl.col("activity").replace("check", "audit"))
    with pytest.warns(UserWarning, match=r"does not know: 1 \(.audit.\), in 12 of 24 events"):
        assert predictor.predict(log)["probability"].is_between(0, 1).all()


def test_filters_of_the_job_drop_no_running_case():
    predictor = train(until="2024-02-01", min_variant_cases=3, drop_activity=["check"]).predictor
    assert predictor.predict(tickets(50, 9).tail(8))["position"].to_list() == [4]


def test_extending_a_model_changes_none_of_its_expectations(predictor):
    frame = tickets(20, 9).with_columns(pl.col("activity").replace("check", "audit"))
    log = log_of(frame, attributes=["clerk"])
    wide = widened(predictor.model.description, log, ["clerk"])
    assert (wide.vocabulary[-1], len(wide.periods)) == ("audit", 9)
    assert set(wide.attributes[0].values) == {"ann", "bob"}
    models = predictor.model, TrainedModel(wide, inherited(wide, predictor.model))
    tables = [
        prediction_table(Outlook(model), log, PredictSettings(every_prefix=True)).drop(
            "^expected.*$"
        )
        for model in models
    ]
    assert_frame_equal(*tables, rel_tol=1e-3, abs_tol=2e-3)


def test_personalizing_learns_from_a_local_attribute(predictor, tmp_path):
    done = predictor.personalize(tickets(300, 9), ["clerk"], complete_when="always")
    assert done.before.accuracy < 0.96 < done.after.accuracy
    done.save(tmp_path / "own")
    loaded = Predictor.load(tmp_path / "own")
    running = pl.DataFrame({"case": ["1", "2", "3"], "activity": "open", "timestamp": "2025-01-01"})
    table = loaded.predict(running.with_columns(clerk=pl.Series(["Ann", "Bob", "Eve"])))
    assert table["next_activity"].to_list()[:2] == ["urgent", "routine"]
    with pytest.raises(InputError, match="clerk"):
        loaded.predict(running)


def test_the_shared_model_is_kept_where_fine_tuning_harms(predictor):
    done = predictor.personalize(tickets(60, 9), learning_rate=1, epochs=0.5)
    assert done.after.accuracy < done.before.accuracy
    assert done.predictor.model is predictor.model


def test_personalizing_scores_the_cases_that_the_job_held_out(trained):
    before = trained.predictor.personalize(tickets(60, 0), complete_when="always").before
    sent = trained.result.metrics.federated_by_site["a"]
    assert before.model_dump() == pytest.approx(sent.model_dump(), rel=5e-3)


def test_personalizing_needs_cases_to_compare_on(predictor):
    with pytest.raises(InputError, match="needs 10 cases"):
        predictor.personalize(tickets(6, 9))


def test_the_commands(trained, cli, tmp_path):
    job, own, log, out = (tmp_path / name for name in ("job", "own", "log.csv", "out.csv"))
    trained.save(job)
    tickets(300, 9).with_columns(case="=" + pl.col("case")).write_csv(log)
    assert "result of a job" in cli("personalize", job, log, "--out", job, status=2).stderr
    assert "would replace" in cli("predict", job, log, "--out", log, status=2).stderr

    assert (
        "Kept the personalized"
        in cli("personalize", job, log, "--out", own, "--attribute", "clerk").stdout
    )
    assert json.loads((own / "personalization.json").read_text())["attributes"] == ["clerk"]
    cli("predict", own, log, "--out", out, "--every-prefix")
    lines = out.read_text().splitlines()
    assert (lines[0], len(lines)) == (COLUMNS, 1 + 300 * 8)
    assert lines[8].startswith("'=9-0,8,,true,")
