from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from fedpm import InputError
from fedpm.results import finished
from fedpm_client.prediction.inputs.attributes import encode_attribute, learn_attribute, number_in
from fedpm_client.prediction.inputs.hindsight import hindsight_notes
from fedpm_client.runtime.source import LiveLog
from fedpm_shared.prediction.result import MODEL_FILE
from fedpm_shared.settings.reading import ReadOptions
from tests.federation.rig import frame_of
from tests.prediction.samples import USUAL, log_of, rig_of, settings, three_sites, tickets, train

OPENED = pl.DataFrame({"case": ["1", "2"], "activity": "open", "timestamp": "2025-01-01"})


def claims(seed, cases=200):
    """No amount occurs twice, and only the first event has it. Large claims are audited."""
    amounts = np.random.default_rng(seed).lognormal(7, 1, cases).round(3)
    frame = frame_of([["open", "read", "audit" if amount > 1000 else "pay"] for amount in amounts])
    return frame.with_columns(amount=pl.when(activity="open").then(pl.Series(amounts.repeat(3))))


def test_a_number_is_learned_as_one_and_lasts_through_its_case():
    trained = train(claims(0), **USUAL | {"rounds": 8}, attribute=["amount"])
    running = frame_of([["open", "read"]] * 4)
    amounts = pl.Series(["12", None, "700,5", None, "1,900.25", None, "9e9", None])
    table = trained.predict(running.with_columns(amount=amounts))
    assert table["next_activity"].to_list() == ["pay", "pay", "audit", "audit"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 1234.5) for text in ("1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5")],
        *[("1,234", 1234), ("0,234", 0.234), ("1.234.567", 1234567), ("-2e3", -2000)],
        *[(text, np.nan) for text in ("inf", "nan", "1_000", "2024-01-01", "12a")],
    ],
)
def test_numbers_as_people_write_them(text, number):
    np.testing.assert_equal(number_in(text), number)


def test_ids_that_look_like_numbers_get_tokens_in_any_spelling():
    frame = frame_of(["a"] * 30).with_columns(user=pl.Series(["112", "112.0", "9000"] * 10))
    log = log_of(frame, attributes=["user"])
    user = learn_attribute(log, "user", 2)
    assert user.values == ("112", "9000")
    assert encode_attribute(log, user)[0][:3].tolist() == [0, 0, 1]


def test_an_attribute_is_the_own_model_s_alone_and_a_site_may_lack_it(caplog):
    logs = three_sites(150)
    trained = train(logs | {"c": logs["c"].drop("clerk")}, **USUAL, attribute="clerk", compare=True)
    own = trained.result.metrics.personal_by_site
    assert own["a"].accuracy > 0.98 > own["c"].accuracy
    assert "c: no 'clerk'" in caplog.text
    assert not trained.predictor.model.description.attributes
    table = trained.predict(OPENED.with_columns(clerk=pl.Series(["ANN", "Bob"])), site="a")
    assert table["next_activity"].to_list() == ["urgent", "routine"]
    assert len(trained.predict(OPENED, site="c")) == len(trained.predict(OPENED)) == 2
    with pytest.raises(InputError, match="clerk"):
        trained.predict(OPENED, site="a")


def test_an_attribute_whose_meaning_changes_leaves_no_site_worse_than_the_shared_model():
    is_late = pl.col("timestamp").min().over("case") > datetime(2024, 4, 20)
    other = pl.col("clerk").replace({"Ann": "Bob", "Bob": "Ann"})
    clerk = pl.when(is_late).then(other).otherwise("clerk")
    logs = {name: log.with_columns(clerk=clerk) for name, log in three_sites(150).items()}
    metrics = train(logs, **USUAL, attribute="clerk", holdout="time").result.metrics
    assert metrics.alone.accuracy < metrics.federated.accuracy - 0.03
    assert metrics.joined.cross_entropy <= metrics.federated.cross_entropy + 0.01


def test_an_attribute_that_no_log_has_is_an_error_that_lists_the_columns():
    with pytest.raises(InputError, match=r"no column 'clark'.*'clerk'"):
        train(attribute="clark")


def test_a_deployed_site_that_lacks_an_attribute_answers_like_one_that_keeps_it(tmp_path):
    rig = rig_of()
    for name, frame in (("a", tickets().drop("clerk")), ("b", tickets())):
        frame.write_csv(tmp_path / name)
        rig.sources[name] = LiveLog(str(tmp_path / name), ReadOptions())
    assert rig.run(settings(attribute="clerk", rounds=1)).result.participants == list("abc")
    assert not rig.faults
    lacking, keeping = (
        [
            (one.step, one.kind, one.size)
            for one in rig.audits[site]
            if one.step in ("join", "values")
        ]
        for site in "ab"
    )
    assert lacking == keeping


def test_only_sites_whose_policy_shares_an_attribute_teach_it_to_the_shared_model(tmp_path):
    def run(clerks_at_c):
        logs, rig = three_sites(150), rig_of(shared_attributes=["Clerk"])
        logs["c"] = logs["c"].with_columns(pl.col("clerk").replace(clerks_at_c))
        for name, frame in logs.items():
            frame.write_csv(tmp_path / name)
            rig.sources[name] = LiveLog(str(tmp_path / name), ReadOptions())
        rig.policies["c"] = rig.policies["c"].model_copy(update={"shared_attributes": ()})
        return finished(rig.run(settings(**USUAL | {"rounds": 8}, attribute="clerk")))

    job, renamed = run({}), run({"Ann": "Anna", "Bob": "Bobo"})
    assert job.outcome.models[MODEL_FILE] == renamed.outcome.models[MODEL_FILE]
    table = job.predict(OPENED.with_columns(clerk=pl.Series(["Ann", "Bob"])))
    assert table["next_activity"].to_list() == ["urgent", "routine"]
    with pytest.warns(UserWarning, match="lacks 'clerk'"):
        assert job.predict(OPENED)["probability"].max() < 0.8


def test_share_attributes_sets_a_simulation_s_policy_and_no_deployed_site_s():
    options = {"attribute": "clerk", "share_attributes": True, "rounds": 1}
    (clerk,) = train(**options).predictor.model.description.attributes
    assert set(clerk.values) == {"ann", "bob"}
    with pytest.raises(Exception, match="shared_attributes"):
        rig_of().run(settings(**options))


LAST = pl.col("activity").last().over("case")


@pytest.mark.parametrize(
    ("column", "sign"),
    [
        (pl.when(pl.col("activity") == LAST).then(pl.lit("done")), "only last events"),
        (LAST + "!", "how a case ends"),
        (pl.len().over("case") * 1.5 + pl.col("case").hash() % 1000 / 1e4, "how long"),
        (pl.col("case").hash() % 3, None),
        (pl.col("case"), None),
        (pl.col("timestamp").first().over("case").dt.date(), None),
        (pl.col("activity") + "?", None),
    ],
)
def test_an_attribute_that_was_filled_in_afterwards_is_found(column, sign):
    random = np.random.default_rng(0)
    traces = ["a" + "b" * random.integers(20) + random.choice(list("yz")) for _ in range(200)]
    log = log_of(frame_of(traces).with_columns(extra=column), attributes=["extra"])
    notes = list(hindsight_notes(log, ["extra"], settings()))
    assert [sign in note for note in notes] == [True] * bool(sign)


def test_the_warning_is_in_a_site_s_copy_and_not_in_the_coordinator_s(tmp_path):
    rig = rig_of()
    frame_of(["ay", "az"] * 30).with_columns(status=LAST).write_csv(tmp_path / "a")
    rig.sources["a"] = LiveLog(str(tmp_path / "a"), ReadOptions())
    outcome = rig.run(settings(attribute="status", rounds=1))
    copy = rig.sites["a"].add_own_part("job", replace(outcome, result=outcome.result.for_site("a")))
    (added,) = set(copy.result.notes) - set(outcome.result.notes)
    assert "'status' may be known only at the end" in added
