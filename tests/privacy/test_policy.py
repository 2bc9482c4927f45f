import hashlib

import pytest

from fedpm_client.privacy.audit import AuditLog
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.outgoing import Disclosure
from fedpm_client.privacy.policy import Policy
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.masking.identity import fingerprint, public_identity
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Cohort, Introduction, Join, Request, Sum
from fedpm_shared.wire.packing import PROTOCOL, pack, unpack
from fedpm_shared.wire.rules import Rule
from tests.federation.rig import (
    LAYOUT,
    QUESTION,
    Adding,
    Rig,
    adding_rig,
    frame_of,
    record_of,
    total_of,
)


def join(settings, job="job"):
    text = settings if isinstance(settings, str) else settings.model_dump_json()
    return Request(protocol=PROTOCOL, job=job, step="join", settings=text, question=pack(Join()))


def private(epsilon):
    return TrainSettings(epsilon=epsilon, activities=("a", "b"))


@pytest.mark.parametrize(
    ("policy", "settings", "rule"),
    [
        ({"jobs": ["train"]}, DiscoverSettings(), Rule.JOBS),
        ({}, DiscoverSettings(secure_aggregation=False), Rule.SECURE_AGGREGATION),
        ({"require_differential_privacy": True}, DiscoverSettings(), Rule.DIFFERENTIAL_PRIVACY),
        ({"require_differential_privacy": True}, TrainSettings(), Rule.DIFFERENTIAL_PRIVACY),
        ({"epsilon_budget": 1}, private(1.5), Rule.BUDGET),
        ({"delta_budget": 0}, private(1), Rule.BUDGET),
        ({"min_cases": 7}, DiscoverSettings(min_cases=1), Rule.MIN_CASES),
        ({"max_rounds": 3}, TrainSettings(rounds=4), Rule.LIMITS),
        ({"max_epochs": 3}, TrainSettings(epochs=4), Rule.LIMITS),
        ({"max_width": 64}, TrainSettings(preset="paper"), Rule.LIMITS),
        ({"max_layers": 1}, TrainSettings(preset="paper"), Rule.LIMITS),
        ({}, DiscoverSettings(population=1000, generations=1000), Rule.LIMITS),
        ({"max_size": 100}, DiscoverSettings(max_size=101), Rule.LIMITS),
        ({}, DiscoverSettings(where="ward=3"), Rule.ATTRIBUTES),
        ({}, DiscoverSettings(ties="ward"), Rule.ATTRIBUTES),
        ({"never_name": ["a", "misspelt"]}, DiscoverSettings(), Rule.LOG),
        ({"leave_out_share": 0.1, "max_samples": 0}, DiscoverSettings(), Rule.AWAITING_APPROVAL),
        ({"approve_jobs": True}, DiscoverSettings(), Rule.AWAITING_APPROVAL),
        ({}, '{"kind": "discover", "never_name": []}', Rule.PROTOCOL),
        ({}, '{"kind": "run", "code": "print(1)"}', Rule.PROTOCOL),
    ],
)
def test_a_job_cannot_loosen_a_rule_and_learns_only_its_name(policy, settings, rule):
    reply = adding_rig("a", **policy).ask("a", join(settings))
    assert {field.name: value for field, value in reply.ListFields()} == {
        "protocol": PROTOCOL,
        "job": "job",
        "step": "join",
        "refusal": rule,
    }


def names_released(settings, **policy):
    rig = Rig()
    rig.add(
        "a", frame_of([["Admit", "HIV test"]] * 9 + [["Admit", "X-ray"]] * 6), task=Adding, **policy
    )
    return list(unpack(Introduction, rig.ask("a", join(settings)).answer).activities)


def test_the_stricter_min_cases_applies():
    assert names_released(DiscoverSettings()) == ["Admit", "HIV test", "X-ray"]
    assert names_released(DiscoverSettings(min_cases=7)) == ["Admit", "HIV test"]
    assert names_released(DiscoverSettings(min_cases=1), min_cases=10) == ["Admit"]


@pytest.mark.parametrize("lifecycle", ["instances", "all", "label"])
def test_an_activity_never_to_be_named_is_not(lifecycle):
    names = names_released(DiscoverSettings(lifecycle=lifecycle), never_name=["hiv  TEST"])
    assert len(names) == 2
    assert not any("HIV" in name for name in names)


def test_a_job_with_too_few_sites_for_the_policy_ends_before_anything_is_released():
    rig = adding_rig("ab")
    with pytest.raises(JobError, match=r"policy of a, b .*min_sites"):
        rig.federation(TrainSettings(), min_sites=1)
    assert [exchange.request.step for exchange in rig.sent("a")] == ["join"]
    assert adding_rig("ab", min_sites_train=2).federation(TrainSettings()).members == ["a", "b"]


def test_a_site_itself_refuses_a_sum_over_fewer_sites_than_its_policy_allows():
    rig = adding_rig("abc")
    total_of(rig.federation(TrainSettings()))
    request = rig.sent("a", "advertise")[0].request
    request.step = "2/sum"
    request.sum.advertise.sites.remove("c")
    assert rig.ask("a", request).refusal == Rule.MIN_SITES


@pytest.mark.parametrize("how", [None, Sum(plain=Cohort(sites="abc"), layout=LAYOUT)])
def test_a_summand_never_leaves_unmasked_in_a_masked_job(how):
    rig = adding_rig("abc")
    total_of(rig.federation())
    request = rig.sent("a", "mask")[0].request
    request.ClearField("sum")
    request.MergeFrom(Request(sum=how))
    assert rig.ask("a", request).refusal == Rule.SECURE_AGGREGATION


def test_settings_and_vocabulary_cannot_change_during_a_job():
    rig = adding_rig("abc")
    total_of(rig.federation())
    assert rig.ask("a", join(DiscoverSettings(seed=1))).refusal == Rule.PROTOCOL
    request = rig.sent("a", "unmask")[0].request
    request.agreement.vocabulary.append("guess")
    assert rig.ask("a", request).refusal == Rule.PROTOCOL


def test_a_site_can_list_the_only_keys_that_it_sums_with():
    rig = adding_rig("abc")
    keys = {n: fingerprint(public_identity(s.identity.public_key())) for n, s in rig.sites.items()}
    rig.policies["a"] = Policy(trusted_keys=[keys["b"], keys["c"]], leave_out_share=0)
    rig.policies["b"] = Policy(trusted_keys=[keys["a"]], leave_out_share=0)
    federation = rig.federation()
    assert total_of(federation)[0] == ["a", "c"]
    assert "trusted_keys" in record_of(federation).sites[1].left


def test_the_gate_stops_what_a_task_should_have_held_back():
    class Careless(Adding):
        def answer(self, turn):
            return Disclosure(Cohort(sites=["rare"]), self._job.introduced.support(4))

    rig = Rig()
    rig.add("a", task=Careless, min_sites_discover=1)
    with pytest.raises(JobError, match="min_cases"):
        rig.federation().ask("leak", QUESTION, lambda *_: None)
    assert all(b"rare" not in exchange.data for exchange in rig.exchanges)


def test_a_job_is_charged_once_at_its_first_noised_answer_and_a_restart_forgets_nothing(tmp_path):
    def ask(job, epsilon):
        rig = Rig()
        rig.add("a", task=Adding, store=Store(tmp_path / "site.db"), epsilon_budget=5)
        rig.add("b", task=Adding), rig.add("c", task=Adding)
        return rig.federation(private(epsilon), name=job)

    def spent():
        return Budget(Store(tmp_path / "site.db")).spent()[0]

    ask("never-starts", 4)
    assert spent() == 0
    total_of(first := ask("first", 3))
    total_of(first, "2/sum")
    assert spent() == 3
    with pytest.raises(JobError, match="privacy budget"):
        ask("second", 3)
    total_of(ask("third", 2))
    assert spent() == 5


def test_under_differential_privacy_the_introduction_says_nothing_of_the_log():
    introduction = unpack(Introduction, adding_rig("a").ask("a", join(private(1))).answer)
    assert [field.name for field, _ in introduction.ListFields()] == [
        "identity",
        "min_cases",
        "min_sites",
    ]


def test_the_audit_log_has_the_hash_of_each_message_that_left(tmp_path):
    rig = adding_rig("ab")
    audit = AuditLog(tmp_path / "audit.jsonl")
    rig.add("c", frame_of(["ab"] * 6 + ["x"]), task=Adding).record = audit.record
    total_of(rig.federation())
    entries = list(audit.entries())
    assert [(entry.size, entry.sha256) for entry in entries] == [
        (len(sent.data), hashlib.sha256(sent.data).hexdigest()) for sent in rig.sent("c")
    ]
    assert entries[0].held_back == {"activities": 1}
    assert entries[3].kind == "numbers (masked)"
    assert audit.path.stat().st_mode & 0o077 == 0


def test_half_a_line_in_the_audit_log_does_not_hide_the_next(tmp_path):
    audit = AuditLog(tmp_path / "audit.jsonl")
    audit.path.write_text('{"format": 1, "ti')
    rig = adding_rig("a")
    rig.sites["a"].record = audit.record
    rig.ask("a", join(DiscoverSettings()))
    damaged, entry = audit.entries()
    assert "damaged" in damaged
    assert entry.kind == "Introduction"


def test_nothing_is_sent_if_the_audit_log_cannot_be_written(tmp_path):
    rig = adding_rig("a")
    rig.sites["a"].record = AuditLog(tmp_path).record
    with pytest.raises(OSError, match="Is a directory"):
        rig.federation()
    assert rig.exchanges == []


def test_the_policy_file_reads_back_and_explains_each_rule(tmp_path):
    policy = Policy(never_name=('Prüfung "A"', "C:\\new"), min_cases=9)
    path = tmp_path / "policy.toml"
    path.write_text(policy.to_toml(), "utf-8")
    assert Policy.read(path) == policy
    assert all(block.startswith("# ") for block in policy.to_toml().split("\n\n"))


@pytest.mark.parametrize(
    "text",
    ["", "# rules\nformat = 1", "min_case = 50", "min_cases = 0", "min_cases = ", "jobs = 3"],
)
def test_a_mistyped_policy_is_an_error_and_never_a_default(text, tmp_path):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InputError, match=r"policy\.toml"):
        Policy.read(tmp_path / "policy.toml")
