"""Rounds that do not wait for a slow site."""

import threading

import numpy as np
import pytest

import fedpm
from fedpm_client.prediction.held_update import HeldUpdate
from fedpm_client.prediction.task import TrainingTask
from fedpm_shared.store import Store
from fedpm_shared.wire.prediction_pb2 import TrainAhead
from fedpm_shared.wire.rules import RefusalError
from tests.prediction.samples import ACTIVITIES, USUAL, rig_of, settings, tickets, train


def rig_with_slow_site(until, **policy):
    """Site e finishes no work before the others are asked for round `until`."""
    released = threading.Event()

    class Paced(TrainingTask):
        def answer(self, turn):
            if turn.question.Is(TrainAhead.DESCRIPTOR):
                if turn.read(TrainAhead).round >= until:
                    released.set()
                assert self._job.site != "e" or released.wait(120)
            return super().answer(turn)

    return rig_of({name: tickets(60, n) for n, name in enumerate("abcde")}, task=Paced, **policy)


def rounds_of(result, name):
    (site,) = (site for site in result.sites if site.name == name)
    return [int(step.split("/")[0]) for step in site.steps if step.endswith("/train")]


def test_rounds_go_on_without_a_slow_site_whose_update_joins_a_later_masked_sum():
    rig = rig_with_slow_site(until=5)
    result = rig.run(settings(asynchronous=True, **USUAL | {"rounds": 8})).result
    assert min(rounds_of(result, "e")) >= 5
    assert all(one.sites >= 3 for one in result.rounds)
    assert result.metrics.federated.accuracy > 0.85
    kinds = {entry.kind for audit in rig.audits.values() for entry in audit}
    assert {kind for kind in kinds if "update" in kind} == {"model update (masked)"}
    assert not rig.faults


def test_no_sum_is_smaller_than_a_policy_allows():
    rig = rig_with_slow_site(until=3, min_sites={"train": 4})
    result = rig.run(settings(asynchronous=True, rounds=4)).result
    assert [one.sites for one in result.rounds[:2]] == [4, 4]
    assert min(one.sites for one in result.rounds) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"personal": True, "attribute": "clerk"},
        {"quantize": 8, "send_share": 0.5, "site_share": 0.7},
        {"epsilon": 50, "activities": ACTIVITIES},
    ],
    ids=lambda options: next(iter(options)),
)
def test_it_goes_with_the_other_options(options):
    trained = train(asynchronous=True, **options)
    assert [one.round for one in trained.result.rounds if one.sites] == [1, 2, 3]
    assert bool(trained.result.own_models) == ("personal" in options)
    assert b"Accuracy by round" not in trained.report_files()["report.html"]


def test_patience_is_refused():
    with pytest.raises(fedpm.InputError, match="leave out --patience"):
        train(asynchronous=True, patience=2)


def test_an_update_outlives_a_restart_weighs_less_when_late_and_joins_one_round_only():
    store = Store()
    HeldUpdate(store).keep(2, np.float32([4, -8]))
    held = HeldUpdate(store)
    assert held.take(5).tolist() == held.take(5).tolist() == [2, -4]
    for again in (lambda: held.take(6), lambda: held.keep(2, np.float32([4, -8]))):
        with pytest.raises(RefusalError):
            again()
    held.keep(6, np.float32([1, 1]))
    assert held.take(6).tolist() == [1, 1]
