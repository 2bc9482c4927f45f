import numpy as np
import polars as pl
import pytest

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.settings.training import TrainSettings
from tests.federation.rig import PHASES, Rig


def rig_of(**policy):
    rig = Rig()
    for seed in range(2):
        for site, frame in generate_sites(150, seed).items():
            rig.add(f"{site}-{seed}", frame, **policy)
    return rig


def weights_of(outcome):
    return TrainedModel.from_bytes(outcome.models[outcome.result.model], "model").weights


@pytest.mark.parametrize("options", [{}, {"quantize": 8, "send_share": 0.5, "site_share": 0.6}])
def test_masking_changes_no_bit_of_the_model(options):
    masked = rig_of().run(TrainSettings(rounds=2, **options))
    plain = rig_of(require_secure_aggregation=False).run(
        TrainSettings(rounds=2, secure_aggregation=False, **options)
    )
    assert np.array_equal(weights_of(masked), weights_of(plain))
    assert masked.result.metrics == plain.result.metrics


@pytest.mark.parametrize("phase", PHASES)
def test_training_goes_on_when_a_site_is_lost_in_any_phase(phase):
    rig = rig_of()
    lost = "office-0", "1/train", phase
    rig.deliver = lambda e: [] if (e.site, e.request.step, e.phase) == lost else [e.data]
    rounds = rig.run(TrainSettings(rounds=2)).result.rounds
    assert [(one.sites, one.void) for one in rounds] == [
        (5 + (phase == "unmask"), False),
        (6, False),
    ]


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.parametrize("min_sites", [None, 2])
def test_a_sampled_site_that_is_lost_is_replaced(masked, min_sites):
    """The sites' own minimum of three holds, whatever the job's."""
    rig = rig_of()
    for name, policy in rig.policies.items():
        rig.policies[name] = policy.model_copy(update={"require_secure_aggregation": masked})

    def lose_the_first(site, request):
        if request.step == "1/train" and not rig.offline:
            rig.offline.add(site)
        return site not in rig.offline

    rig.reaches = lose_the_first
    settings = TrainSettings(rounds=2, site_share=0.5, secure_aggregation=masked)
    rounds = rig.run(settings, min_sites=min_sites).result.rounds
    assert [one.sites for one in rounds] == [3, 3]


@pytest.mark.parametrize(("sites", "is_sent"), [(3, False), (4, False), (5, True)])
def test_the_spread_of_accuracy_needs_five_sites(sites, is_sent):
    rig = rig_of()
    (only,) = rig.run(TrainSettings(rounds=1), sites=tuple(rig.sites)[:sites]).result.rounds
    assert only.accuracy is not None
    assert (only.accuracy_spread is not None) == is_sent


def test_a_trained_model_outlives_a_corrupt_last_sum_and_a_lost_report():
    rig = rig_of()
    rig.reaches = lambda _, request: request.step != "report"
    assert rig.run(TrainSettings(rounds=1)).result.metrics.federated_by_site == {}

    def corrupt(exchange):
        if (exchange.site, exchange.request.step, exchange.phase) != ("office-0", "assess", "mask"):
            return [exchange.data]
        return [exchange.data[:-1] + bytes([exchange.data[-1] ^ 1])]

    rig = rig_of()
    rig.deliver = corrupt
    outcome = rig.run(TrainSettings(rounds=1))
    assert outcome.result.metrics.federated is None
    assert any("corrupt" in note for note in outcome.result.notes)
    assert weights_of(outcome).any()


def test_under_differential_privacy_no_case_decides_how_another_is_prepared():
    rows = [("k", "a", "start"), ("k", "a", "complete")]
    neighbour = [*rows, *[("other", "a", "pending")] * 5]
    private = TrainSettings(epsilon=1, activities=["a"])
    for events in (rows, neighbour):
        frame = pl.DataFrame(events, ["case", "activity", "lifecycle"], orient="row")
        assert prepare(fedpm.read_log(frame), private).lengths[0] == 1
    with pytest.raises(fedpm.InputError, match="--ties COLUMN"):
        TrainSettings.parse({"epsilon": 1, "activities": ["a"], "ties": "diagnosis"})
