import pytest
from scipy.stats import hypergeom

from fedpm_client.privacy.outgoing import Summand
from fedpm_server.federation.federation import VoidSumError
from fedpm_shared.errors import JobError
from fedpm_shared.masking import shamir
from fedpm_shared.masking.masks import add_pairwise_masks, public_key
from fedpm_shared.masking.neighbours import reach
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Advert, OpenShares, Request, SealedShares, Vector
from fedpm_shared.wire.packing import pack, unpack
from fedpm_shared.wire.rules import Rule
from tests.federation.rig import (
    LAYOUT,
    PHASES,
    ZERO,
    Adding,
    Numbers,
    Rig,
    adding_rig,
    numbers_of,
    sum_of,
    total_of,
)


class CrashError(Exception):
    pass


def lose(site, phase):
    return lambda e: [] if (e.site, e.phase) == (site, phase) else [e.data]


def vector_of(exchange):
    return RingVector(LAYOUT, unpack(Vector, exchange.reply.answer).data)


def changed(request):
    return Request.FromString(request.SerializeToString())


@pytest.mark.parametrize("names", ["ab", "abc", "abcdefgh"])
def test_the_sum_is_exact_and_no_reply_shows_its_part(names):
    rig = adding_rig(names)
    assert total_of(rig.federation()) == (list(names), sum_of(names))
    for name in names:
        assert all(numbers_of(name)[0].tobytes()[:8] not in e.data for e in rig.sent(name))


def test_masks_are_fresh_in_every_step_and_owe_nothing_to_the_seed():
    rig = adding_rig("abc")
    federation = rig.federation()
    total_of(federation, "1/sum")
    total_of(federation, "2/sum")
    total_of(rig.federation(name="same-seed"), "1/sum")
    assert len({bytes(vector_of(exchange)) for exchange in rig.sent("a", "mask")}) == 3


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("how", ["never hears", "answers late"])
def test_the_sum_goes_on_without_a_site_lost_in_any_phase(phase, how):
    rig = adding_rig()
    if how == "never hears":
        rig.reaches = lambda site, request: (site, request.sum.WhichOneof("phase")) != ("b", phase)
    else:
        rig.deliver = lose("b", phase)
    counted = "abcde" if phase == "unmask" else "acde"
    assert total_of(rig.federation()) == (list(counted), sum_of(counted))


def test_a_late_vector_stays_hidden_though_its_pairwise_masks_are_known():
    rig = adding_rig()
    rig.deliver = lose("b", "mask")
    total_of(rig.federation())

    opened = {
        "abcde".index(e.site): unpack(OpenShares, e.reply.answer).of["b"]
        for e in rig.exchanges
        if e.phase == "unmask"
    }
    mask_key = shamir.combine(opened)
    adverts = rig.sent("a", "share")[0].request.sum.share.of
    assert public_key(mask_key) == adverts["b"].mask_key
    pairwise = RingVector(LAYOUT)
    add_pairwise_masks(pairwise, "b", mask_key, {s: adverts[s].mask_key for s in "acde"})
    late = vector_of(rig.sent("b", "mask")[0])
    late.subtract([bytes(pairwise)])
    assert not late.is_intact
    assert late.parts[0].tolist() != numbers_of("b")[0].tolist()


@pytest.mark.parametrize("phase", PHASES)
def test_a_site_that_restarts_between_phases_stays_in_the_sum(phase, tmp_path):
    rig = adding_rig("ab", min_sites_discover=3)
    rig.add("c", task=Adding, store=Store(tmp_path / "site.db"), min_sites_discover=3)

    def restart(site, request):
        if (site, request.sum.WhichOneof("phase")) == ("c", phase):
            rig.restart("c")
            rig.sites["c"].store = Store(tmp_path / "site.db")
        return True

    rig.reaches = restart
    assert total_of(rig.federation(min_sites=3)) == (list("abc"), sum_of("abc"))
    assert len(rig.sent("c", "mask")) == 1


def test_an_attempt_that_falls_short_is_dropped_unread_and_tried_with_new_keys():
    rig = adding_rig("abc")
    rig.deliver = lambda e: [] if e is (rig.sent("c", "mask") or [None])[0] else [e.data]
    assert total_of(rig.federation(min_sites=3, wait=30)) == (list("abc"), sum_of("abc"))
    first, second = (e.request.sum.attempt for e in rig.sent("a", "mask"))
    assert {e.request.sum.attempt for e in rig.exchanges if e.phase == "unmask"} == {second}

    old = changed(rig.sent("a", "unmask")[0].request)
    old.sum.attempt = first
    assert rig.ask("a", old).refusal == Rule.ONCE


@pytest.mark.parametrize("phase", PHASES)
def test_a_coordinator_that_restarts_in_any_phase_unmasks_one_attempt(phase):
    rig = adding_rig()

    def crash(exchange):
        if (exchange.site, exchange.phase) == ("d", phase):
            raise CrashError
        return [exchange.data]

    rig.deliver = crash
    with pytest.raises(CrashError):
        total_of(rig.federation())
    rig.deliver = lambda exchange: [exchange.data]
    rig.offline = {"e"}
    counted = "abcde" if phase == "unmask" else "abcd"
    assert total_of(rig.federation()) == (list(counted), sum_of(counted))
    assert len({e.request.sum.attempt for e in rig.exchanges if e.phase == "unmask"}) == 1

    asked = len(rig.exchanges)
    assert total_of(rig.federation()) == (list(counted), sum_of(counted))
    assert len(rig.exchanges) == asked


def test_a_second_attempt_at_a_finished_step_is_refused_also_after_restarts():
    rig = adding_rig()
    total_of(rig.federation())
    for name in rig.sites:
        rig.restart(name)
    rig.journal.within("job/steps").clear()
    rig.offline = {"e"}
    with pytest.raises(JobError, match="already answered"):
        total_of(rig.federation())
    assert len(rig.sent("a", "mask")) == 1


def test_a_site_opens_its_shares_for_one_set_of_survivors():
    rig = adding_rig()
    total_of(rig.federation())
    (first,) = rig.sent("a", "unmask")
    assert rig.ask("a", first.request).answer == first.reply.answer
    without_e = changed(first.request)
    without_e.sum.unmask.sites.remove("e")
    assert rig.ask("a", without_e).refusal == Rule.ONCE


def stopped_before(phase, rig):
    """The request that site "a" was about to get."""
    held = []

    def stop(site, request):
        if request.sum.WhichOneof("phase") == phase:
            held.append(request)
            raise CrashError
        return True

    rig.reaches = stop
    with pytest.raises(CrashError):
        total_of(rig.federation())
    return held[0]


@pytest.mark.parametrize(
    ("min_sites", "survivors", "refusal"),
    [
        (2, "ab", Rule.MIN_SITES),
        (4, "abc", Rule.MIN_SITES),
        (2, "bcd", Rule.PROTOCOL),
        (2, "aaa", Rule.MIN_SITES),
        (2, "abxy", Rule.PROTOCOL),
        (3, "abc", ""),
    ],
)
def test_unmasking_needs_a_majority_and_the_policys_minimum(min_sites, survivors, refusal):
    rig = adding_rig(min_sites_discover=min_sites)
    request = stopped_before("unmask", rig)
    request.sum.unmask.sites[:] = survivors
    assert rig.ask("a", request).refusal == refusal


def test_a_site_masks_one_vector_for_each_set_of_keys(monkeypatch):
    rig = adding_rig()
    request = stopped_before("mask", rig)
    assert (first := rig.ask("a", request)).HasField("answer")
    rig.restart("a")
    monkeypatch.setattr("tests.federation.rig.numbers_of", lambda _: numbers_of("other"))
    assert rig.ask("a", request) == first
    del request.sum.mask.of["e"]
    assert rig.ask("a", request).refusal == Rule.ONCE


def test_keys_that_the_coordinator_swapped_are_refused():
    rig = adding_rig()
    request = stopped_before("share", rig)
    request.sum.share.of["b"].seal_key = public_key(bytes(range(32)))
    assert rig.ask("a", request).refusal == Rule.FAULT
    assert "wrong signature" in str(rig.faults[0])


def tamper(rig, site, phase, change):
    def deliver(exchange):
        reply = exchange.reply
        if (exchange.site, exchange.phase) == (site, phase):
            reply.answer.CopyFrom(pack(change(reply.answer)))
        return [reply.SerializeToString()]

    rig.deliver = deliver


@pytest.mark.parametrize(
    ("phase", "change"),
    [
        ("advertise", lambda _: Advert(seal_key=bytes(32), mask_key=bytes(32))),
        ("share", lambda _: Vector()),
        ("share", lambda _: SealedShares(of=dict.fromkeys("abcde", b""))),
        ("mask", lambda answer: Vector(data=unpack(Vector, answer).data[:-1])),
    ],
)
def test_a_malformed_reply_costs_its_site_that_step_and_nothing_else(phase, change):
    rig = adding_rig()
    federation = rig.federation()
    tamper(rig, "c", phase, change)
    assert total_of(federation, "1/sum") == (list("abde"), sum_of("abde"))
    rig.deliver = lambda exchange: [exchange.data]
    assert total_of(federation, "2/sum") == (list("abcde"), sum_of("abcde"))
    assert "bad" in federation.attendance.sites["c"].missed["1/sum"]


def test_malformed_shares_from_one_helper_do_not_spoil_the_sum():
    rig = adding_rig()
    tamper(rig, "a", "unmask", lambda _: OpenShares(of=dict.fromkeys("abcde", b"")))
    assert total_of(rig.federation()) == (list("abcde"), sum_of("abcde"))


def test_a_strict_site_is_left_out_of_a_sum_that_becomes_too_small_for_it():
    rig = adding_rig("abcd")
    rig.add("e", task=Adding, min_sites_discover=5)
    rig.deliver = lose("b", "mask")
    assert total_of(rig.federation()) == (list("acd"), sum_of("acd"))


@pytest.mark.parametrize("phase", PHASES[:3])
def test_sites_that_need_a_third_wait_for_it_whatever_the_job_accepts(phase):
    rig = adding_rig("abc", min_sites_discover=3)
    rig.deliver = lambda e: [] if e in rig.sent("c", phase)[:1] else [e.data]
    assert total_of(rig.federation(min_sites=2, wait=30)) == (list("abc"), sum_of("abc"))


@pytest.mark.parametrize("place", [0, 25, -1])
def test_a_corrupt_vector_of_the_right_size_voids_the_sum(place):
    def flip(answer):
        data = bytearray(unpack(Vector, answer).data)
        data[place] ^= 1
        return Vector(data=bytes(data))

    rig = adding_rig()
    tamper(rig, "c", "mask", flip)
    with pytest.raises(VoidSumError):
        total_of(rig.federation())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: [parts[0], parts[1] * 0 + 26],
        lambda parts: [parts[0], parts[1][:1]],
        lambda parts: [parts[0] * float("nan"), parts[1]],
        lambda parts: parts[:1],
    ],
)
def test_a_site_checks_its_own_part_before_masking(spoil):
    class Spoiled(Adding):
        def answer(self, turn):
            return Summand("numbers", Numbers(*spoil(numbers_of("e"))), support=None)

    rig = adding_rig("abcd")
    rig.add("e", task=Spoiled)
    assert total_of(rig.federation()) == (list("abcd"), sum_of("abcd"))
    assert rig.sent("e", "mask")[0].reply.refusal == Rule.FAULT


def test_a_plain_sum_gives_the_same_total_in_one_exchange():
    rig = adding_rig("abc", require_secure_aggregation=False)
    federation = rig.federation(DiscoverSettings(secure_aggregation=False))
    assert total_of(federation) == (list("abc"), sum_of("abc"))
    assert [exchange.phase for exchange in rig.sent("a")] == [None, "plain"]


MANY = [f"s{number:02}" for number in range(48)]


class Small(Adding):
    def answer(self, turn):
        return Summand("numbers", Numbers(numbers_of(self._job.site)[0], ZERO.narrow), None)


def large_rig():
    rig = Rig()
    for name in MANY:
        rig.add(name, task=Small)
    return rig


def test_many_sites_mask_with_few_neighbours_and_outlast_losses_in_every_phase():
    rig, lost = large_rig(), dict(zip(MANY[:8], 2 * PHASES, strict=True))
    rig.deliver = lambda e: [] if e.phase and lost.get(e.site) == e.phase else [e.data]
    counted = [site for site in MANY if lost.get(site, "unmask") == "unmask"]
    federation = rig.federation()
    sites, (total, _) = total_of(federation)
    assert (sites, total) == (counted, sum_of(counted)[0])
    total_of(federation, "2/sum")
    first, second = (set(unpack(SealedShares, e.reply.answer).of) for e in rig.sent("s20", "share"))
    assert len(first) == len(second) == 2 * reach(46) + 1 < 30
    assert first != second


def test_a_site_takes_shares_only_from_the_neighbours_that_it_worked_out():
    rig = large_rig()
    request = stopped_before("mask", rig)
    stranger = next(site for site in MANY if site not in request.sum.mask.of)
    request.sum.mask.of[stranger] = request.sum.mask.of[MANY[0]]
    assert rig.ask(MANY[0], request).refusal == Rule.PROTOCOL


def test_an_attempt_that_loses_one_sites_neighbourhood_is_dropped_unread():
    rig = large_rig()

    def deliver(exchange):
        if exchange.phase != "mask" or len(rig.sent(MANY[0], "share")) > 1:
            return [exchange.data]
        holders = unpack(SealedShares, rig.sent(MANY[0], "share")[0].reply.answer).of
        return [] if exchange.site in sorted(holders)[1:14] else [exchange.data]

    rig.deliver = deliver
    assert total_of(rig.federation(wait=600))[0] == MANY
    assert (len(rig.sent(MANY[0], "mask")), len(rig.sent(MANY[0], "unmask"))) == (2, 1)


@pytest.mark.parametrize(("share", "bound"), [(0.1, 1e-7), (0.2, 5e-3)])
def test_the_stated_chance_that_a_share_of_the_sites_has_a_majority_somewhere(share, bound):
    for sites in range(33, 1001):
        holders = 2 * reach(sites) + 1
        most = shamir.majority(holders) - 1
        assert sites * hypergeom.sf(most, sites, int(share * sites), holders) < bound, sites
