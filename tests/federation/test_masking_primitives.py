from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_shared.masking import ring, shamir
from fedpm_shared.masking.masks import add_pairwise_masks, public_key
from fedpm_shared.wire.federation_pb2 import Part


@given(st.binary(min_size=32, max_size=32), st.integers(1, 7))
def test_any_majority_of_shares_gives_the_secret_and_no_minority_does(secret, holders):
    shares = list(enumerate(shamir.split(secret, holders)))
    enough = shamir.majority(holders)
    assert all(shamir.combine(dict(some)) == secret for some in combinations(shares, enough))
    if enough > 1:
        assert all(shamir.combine(dict(few)) != secret for few in combinations(shares, enough - 1))


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=16))
def test_sums_of_scores_are_exact_to_a_millionth(scores):
    total = sum(ring.to_fixed([score]) for score in scores)
    assert ring.from_fixed(total)[0] == pytest.approx(sum(scores), abs=1e-6, rel=1e-15)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e12])
def test_what_does_not_fit_is_refused(value):
    with pytest.raises(ValueError, match="not finite, or too large"):
        ring.to_fixed([value])


@given(st.sampled_from([8, 16, 32, 64]), st.lists(st.integers(1, 10**6), min_size=1, max_size=50))
def test_allowances_never_add_up_to_an_overflow(bits, weights):
    total = sum(ring.allowance(bits, weight / sum(weights)) for weight in weights)
    assert total < 2 ** (bits - 1)


def test_pairwise_masks_hide_each_vector_and_cancel_in_the_sum():
    layout = [Part(bits=8, length=3), Part(bits=32, length=1000)]
    keys = {site: site.encode() * 32 for site in "abc"}
    total = ring.RingVector(layout)
    for site, key in keys.items():
        vector = ring.RingVector(layout)
        vector.parts[1][:] = 7
        vector.seal()
        peers = {peer: public_key(keys[peer]) for peer in keys if peer != site}
        add_pairwise_masks(vector, site, key, peers)
        assert len(set(vector.parts[1])) > 990
        assert not vector.is_intact
        total.add([bytes(vector)])
    assert total.is_intact
    assert set(total.parts[0]) == {0}
    assert set(total.parts[1]) == {21}
