import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.prediction.carry_over import ByRound, ModelCache
from fedpm_shared.masking.ring import allowance
from fedpm_shared.prediction.compression import UpdateCode, decode_model, digest_of, encode_model
from fedpm_shared.store import Store
from fedpm_shared.wire.prediction_pb2 import Model
from tests.prediction.samples import USUAL, settings, train


def weights(count, seed=0):
    return np.random.default_rng(seed).normal(size=count).astype(np.float32)


@given(st.integers(1, 700), st.sampled_from([8, 16, 32]))
def test_a_model_arrives_within_half_a_level(count, bits):
    sent = weights(count)
    received = decode_model(encode_model(sent, bits), bits, count)
    assert np.abs(received - sent).max() <= 0.51 * np.abs(sent).max() / allowance(bits, 1)


@pytest.mark.parametrize("bits", [8, 32])
def test_a_model_of_another_size_is_refused(bits):
    with pytest.raises(ValueError, match="finite weights"):
        decode_model(encode_model(weights(1), bits), bits, 5)


@given(
    st.sampled_from([8, 16, "off"]), st.floats(0.05, 1), st.floats(1e-3, 100), st.floats(0.01, 1)
)
def test_what_is_sent_and_what_is_kept_make_up_the_update(quantize, send_share, span, share):
    code = UpdateCode.of(settings(quantize=quantize, send_share=send_share), 200, 3, span)
    update = weights(200)
    levels, remainder = code.encode(update, share, share)
    assert np.abs(levels).max() <= allowance(code.bits, share)
    np.testing.assert_allclose(code.decode(levels, share, 200) + remainder, update, atol=1e-5)


def test_sparse_rounds_take_turns_through_all_weights():
    turns = [UpdateCode.of(settings(send_share=0.3), 100, number, 1) for number in (1, 2, 3, 4)]
    assert [len(turn.coordinates) for turn in turns] == [30] * 4
    assert {index for turn in turns for index in turn.coordinates} == set(range(100))


def test_a_round_that_is_asked_again_starts_from_the_same_remainder():
    feedback = ByRound(Store())
    for number in (2, 9, 10, 10):
        feedback.keep(number, weights(4, number))
    assert np.array_equal(feedback.before(10, weights(4)), weights(4, 9))
    assert np.array_equal(feedback.before(12, weights(4)), weights(4, 10))


def test_a_site_uses_a_kept_model_only_if_it_is_the_one_named():
    cache, kept = ModelCache(Store(), 32), encode_model(weights(4), 32)
    cache.keep(kept)
    assert np.array_equal(cache.receive(Model(digest=digest_of(kept)), 4), weights(4))
    with pytest.raises(ValueError, match="does not hold"):
        cache.receive(Model(digest=digest_of(encode_model(weights(4, 1), 32))), 4)


def test_a_compressed_job_learns_as_well_with_a_quarter_of_the_bytes():
    plain, small = (
        train(**USUAL, **how).result for how in ({}, {"quantize": 8, "send_share": 0.4})
    )
    sent = [sum(one.bytes_up + one.bytes_down for one in job.rounds) for job in (plain, small)]
    assert sent[0] > 4 * sent[1]
    assert small.metrics.federated.cross_entropy < plain.metrics.federated.cross_entropy + 0.05
