import numpy as np
import pytest

from fedpm.demo.generator import generate_sites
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
