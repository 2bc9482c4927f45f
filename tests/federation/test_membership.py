import pytest

from fedpm_client.privacy.approval import Approvals
from fedpm_shared.errors import JobError, TooLittleDataError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.federation_pb2 import Reply
from tests.federation.rig import Adding, Rig, adding_rig, frame_of, record_of, sum_of, total_of


def test_a_site_that_misses_the_start_is_named_and_cannot_join_later():
    rig = adding_rig("abc")
    rig.offline = {"c"}
    federation = rig.federation(wait=0.2)
    rig.offline = set()
    assert total_of(federation)[0] == ["a", "b"]
    record = record_of(federation)
    assert record.participants == ["a", "b"]
    assert record.absent == {"c": "it was not connected"}


def test_the_start_waits_for_a_slow_site():
    rig = adding_rig("abc")
    rig.offline = {"c"}
    federation = rig.federation(wait=60, watcher=lambda _: rig.sent("b") and rig.offline.clear())
    assert federation.members == ["a", "b", "c"]


def test_a_site_that_is_away_misses_a_step_and_comes_back():
    rig = adding_rig("abc")
    federation = rig.federation()
    rig.offline = {"c"}
    total_of(federation, "1/sum")
    rig.offline = set()
    total_of(federation, "2/sum")
    away = record_of(federation).sites[2]
    assert away.steps == ["join", "2/sum"]
    assert away.missed == {"1/sum": "it was not connected"}


def test_below_the_minimum_a_step_waits_and_then_names_who_is_missing():
    rig = adding_rig("abc")
    federation = rig.federation(min_sites=3, wait=0.3)
    rig.offline = {"b"}
    with pytest.raises(JobError, match=r"needs 3 sites, and has 2\. b: it was not connected"):
        total_of(federation)


def test_a_site_that_keeps_stalling_leaves():
    rig = adding_rig("abc")
    federation = rig.federation()
    rig.reaches = lambda site, _: site != "c"
    for number in range(3):
        assert "c" in federation.members
        total_of(federation, f"{number}/sum")
    assert federation.members == ["a", "b"]


def test_late_and_duplicate_replies_are_ignored():
    rig = adding_rig("abc")
    federation = rig.federation()
    total_of(federation, "1/sum")
    earlier = {(exchange.site, exchange.phase): exchange.data for exchange in rig.exchanges}
    rig.deliver = lambda e: [earlier[e.site, e.phase], e.data, e.data]
    assert total_of(federation, "2/sum") == (list("abc"), sum_of("abc"))


def newer(data):
    reply = Reply.FromString(data)
    reply.protocol += 1
    return reply.SerializeToString()


@pytest.mark.parametrize("spoil", [newer, lambda _: b"\xff\xff", lambda _: b""])
def test_an_unreadable_reply_costs_only_the_step(spoil):
    rig = adding_rig("abc")
    federation = rig.federation()
    rig.deliver = lambda e: [spoil(e.data) if e.site == "b" else e.data]
    assert total_of(federation) == (["a", "c"], sum_of("ac"))
    assert federation.members == ["a", "b", "c"]


def test_a_site_whose_rules_change_leaves_the_job():
    rig = adding_rig("abc")
    federation = rig.federation()
    rig.policies["b"] = rig.policies["b"].model_copy(update={"min_cases": 6})
    assert total_of(federation)[0] == federation.members == ["a", "c"]
    assert "changed" in record_of(federation).sites[1].left


def test_approval_is_awaited_past_the_usual_wait():
    rig = adding_rig("ab")
    approvals = Approvals(rig.add("c", task=Adding, approve_jobs=True).store)

    def approve_on_third_request(_):
        if len(rig.sent("c")) == 3 and approvals.waiting():
            assert approvals.waiting()["job"].settings == DiscoverSettings()
            approvals.decide("job", approve=True)

    assert rig.federation(wait=0, watcher=approve_on_third_request).members == ["a", "b", "c"]
    assert [e.reply.refusal for e in rig.sent("c")] == ["awaiting_approval"] * 3 + [""]


def test_a_declined_job_goes_on_without_the_site():
    rig = adding_rig("ab")
    approvals = Approvals(rig.add("c", task=Adding, approve_jobs=True).store)
    federation = rig.federation(
        watcher=lambda _: approvals.waiting() and approvals.decide("job", approve=False)
    )
    assert record_of(federation).absent == {"c": "it declined the job"}


def test_logs_too_small_for_the_policy_name_the_setting():
    rig = Rig()
    for name in "ab":
        rig.add(name, frame_of(["xy"] * 4), task=Adding)
    with pytest.raises(TooLittleDataError, match="--min-cases"):
        rig.federation()


def test_sampling_depends_on_seed_round_and_names_only():
    first, second = adding_rig("abcdefgh").federation(), adding_rig("hgfedcba").federation()
    samples = [first.sample(0.5, number) for number in range(12)]
    assert samples == [second.sample(0.5, number) for number in range(12)]
    assert {len(sample) for sample in samples} == {4}
    assert {site for sample in samples for site in sample} == set("abcdefgh")
    assert len(first.sample(0.01, 1)) == 2


@pytest.mark.parametrize(
    ("min_sites", "message"),
    [(3, "needs 3 sites, and has 2"), (2, r"too few sites \(2\) for the policy of a, c \(.*\)")],
)
def test_sites_that_only_wait_for_another_are_not_blamed(min_sites, message):
    rig = adding_rig("abc", min_sites_discover=3)
    federation = rig.federation(min_sites=min_sites, wait=0)
    rig.offline = {"b"}
    with pytest.raises(JobError, match=rf"{message}\. b: it was not connected\.$"):
        total_of(federation)


def test_a_job_that_asks_for_less_than_the_policy_is_told():
    rig = adding_rig("ab")
    asking = {k: rig.federation(DiscoverSettings(min_cases=k), name=f"job{k}") for k in (1, 5)}
    assert "below a site's own" in record_of(asking[1]).notes[0]
    assert record_of(asking[5]).notes == []
