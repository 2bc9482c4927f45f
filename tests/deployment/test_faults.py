"""Jobs on real processes over TLS, while sites and the coordinator fail."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

import fedpm
from fedpm_client.privacy.approval import Approvals
from fedpm_shared.errors import JobError
from fedpm_shared.kinds import KINDS
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.processes import HELD_SITE, Deployment, eventually, write_log
from tests.deployment.simulated import assert_as_simulated

DISCOVER = DiscoverSettings(seed=1, population=4, generations=1, max_size=40)
# FedAdam has state of its own, which a checkpoint must keep.
TRAIN = TrainSettings(seed=1, rounds=3, epochs=1, embedding=4, hidden=8, strategy="fedadam")
TWO_WILL_DO = Membership(min_sites=2)
EXACT = {"min_sites": dict.fromkeys(KINDS, 2), "leave_out_share": 0}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    root = tmp_path_factory.mktemp("deployment")
    with closing(Deployment(root, HELD_SITE)) as deployment:
        logs = {name: write_log(root / f"{name}.csv", seed) for seed, name in enumerate("abc")}
        deployment.add_sites(logs)
        for name in logs:
            policy = deployment.site(name).policy().model_copy(update=EXACT)
            deployment.site(name).policy_file.write_text(policy.to_toml())
        yield deployment


@pytest.fixture
def deployment(started):
    started.await_sites(*started.logs)
    yield started
    assert not any("Traceback" in started.output(name) for name in started.running)


@contextmanager
def approving_each_job(site):
    before = site.policy_file.read_text()
    site.policy_file.write_text(before.replace("approve_jobs = false", "approve_jobs = true"))
    try:
        yield
    finally:
        site.policy_file.write_text(before)


def record_of(outcome, name):
    return next(site for site in outcome.result.sites if site.name == name)


def status_of(deployment, job):
    return next(status for status in deployment.operator.jobs() if status.id == job)


def test_a_site_that_is_killed_and_restarted_at_once_misses_nothing(deployment):
    with deployment.holding("c", "join") as reached:
        job = deployment.operator.submit(DISCOVER, TWO_WILL_DO)
        reached()
        deployment.kill("c")
    deployment.start("c")
    assert_as_simulated(deployment.result(job), deployment.logs)


def test_a_site_that_is_killed_as_it_sends_a_masked_update_misses_nothing(deployment):
    with deployment.holding("c", "2/train") as reached:
        job = deployment.operator.submit(TRAIN, TWO_WILL_DO)
        reached()
        deployment.kill("c")
    deployment.start("c")
    assert_as_simulated(deployment.result(job), deployment.logs)
    sent = [one for one in deployment.site("c").audit().entries() if one.job == job]
    first, again = (one.sha256 for one in sent if one.step == "2/train" and "masked" in one.kind)
    assert first == again
    eventually((copy := deployment.site("c").results / job / "report.html").exists)
    simulated = fedpm.train(deployment.logs, **TRAIN.model_dump(), progress=False)
    own, expected = fedpm.load(copy.parent).predictor, simulated.predictor_of("c")
    assert (own.site, own.model.to_bytes()) == ("c", expected.model.to_bytes())


def test_a_killed_coordinator_resumes_and_loses_nothing(deployment):
    operator = deployment.operator
    earlier = deployment.result(operator.submit(DISCOVER))
    with ThreadPoolExecutor() as pool:
        with deployment.holding("c", "3/train") as reached:
            job, queued = operator.submit(TRAIN, TWO_WILL_DO), operator.submit(DISCOVER)
            seen = []
            watching = pool.submit(operator.wait, job, seen.append)
            reached()
            eventually(lambda: seen and seen[-1].sites.get("c") == "working")
            deployment.kill("coordinator")
        deployment.start("coordinator")
        watching.result(timeout=300)

    assert_as_simulated(operator.fetch(job), deployment.logs)
    sent = deployment.site("c").audit().entries()
    updates = Counter(one.step for one in sent if one.job == job and "masked" in one.kind)
    assert [updates[f"{number}/train"] for number in (1, 2, 3)] == [1, 1, 2]
    assert deployment.result(queued).models == operator.fetch(earlier.result.job).models
    eventually(lambda: not deployment.folder.journals().items())


def test_an_asynchronous_job_loses_no_update_when_the_coordinator_and_a_site_restart(deployment):
    hurried = TRAIN.model_copy(update={"asynchronous": True, "personal": False, "rounds": 4})
    with deployment.holding("c", "1/ahead") as reached:
        with deployment.holding("a", "3/train") as in_third_round:
            job = deployment.operator.submit(hurried, TWO_WILL_DO)
            reached()
            in_third_round()
            deployment.kill("coordinator")
        deployment.kill("c")
    deployment.start("coordinator")
    deployment.start("c")
    deployment.await_sites("c")
    outcome = deployment.result(job)
    assert [one.sites >= 2 for one in outcome.result.rounds] == [True] * 4
    assert {"3/train", "4/train"} & set(record_of(outcome, "c").steps)
    assert not {"1/train", "2/train"} & set(record_of(outcome, "c").steps)


def test_a_stalled_site_loses_the_round_and_its_late_reply_is_ignored(deployment):
    with deployment.holding("c", "2/train") as reached:
        job = deployment.operator.submit(TRAIN, Membership(min_sites=2, deadline=10))
        reached()
        sent = deployment.site("a").audit().entries
        eventually(
            lambda: any(
                (one.job, one.kind, one.step) == (job, "OpenShares", "2/train") for one in sent()
            )
        )
    outcome = deployment.result(job)
    assert "in time" in record_of(outcome, "c").missed["2/train"]
    assert [one.sites for one in outcome.result.rounds] == [3, 2, 3]


def test_with_too_few_sites_a_job_fails_clearly_and_can_be_resumed(deployment, cli, tmp_path):
    with deployment.holding("c", "2/train") as reached:
        job = deployment.operator.submit(TRAIN, Membership(wait=2))
        reached()
        assert deployment.stop("c") == 0
    with pytest.raises(JobError, match=r"needs 3 sites, and has 2\. c: "):
        deployment.operator.wait(job)
    deployment.start("c")
    deployment.await_sites("c")
    cli("job", "resume", "--dir", deployment.folder.path, "--out", tmp_path / "out")
    assert_as_simulated(fedpm.load(tmp_path / "out").outcome, deployment.logs)


def test_a_site_that_left_over_a_broken_policy_is_asked_again_on_resuming(deployment):
    policy = deployment.site("c").policy_file
    intact = policy.read_text()
    with deployment.holding("c", "2/train") as reached:
        job = deployment.operator.submit(TRAIN, Membership(wait=2))
        reached()
        policy.write_text("approve_jobs = True")
    try:
        with pytest.raises(JobError, match=r"c: it cannot read its policy.*fedpm job resume"):
            deployment.operator.wait(job)
    finally:
        policy.write_text(intact)
    deployment.operator.resume(job)
    assert_as_simulated(deployment.result(job), deployment.logs)


def test_a_site_that_was_away_gets_its_result_and_an_absent_one_is_named(deployment):
    with deployment.holding("c", "3/train") as reached:
        job = deployment.operator.submit(TRAIN, TWO_WILL_DO)
        reached()
        deployment.stop("c")
    outcome = deployment.result(job)
    without = deployment.result(deployment.operator.submit(DISCOVER, Membership(wait=0)))
    assert without.result.absent == {"c": "it was not connected"}

    deployment.start("c")
    results = deployment.site("c").results
    eventually((results / job).exists)
    assert fedpm.load(results / job).outcome.models == outcome.models
    assert not (results / without.result.job).exists()


def test_a_job_keeps_the_log_that_it_began_with_and_the_next_sees_the_change(deployment):
    with deployment.holding("c", "1/train") as reached:
        job = deployment.operator.submit(TRAIN, TWO_WILL_DO)
        reached()
        write_log(deployment.logs["c"], seed=7, cases=70)
    record = record_of(deployment.result(job), "c")
    assert (record.cases, record.left, record.missed) == (60, None, {})
    assert record_of(deployment.result(deployment.operator.submit(DISCOVER)), "c").cases == 70


def test_cancelling_a_running_job_frees_the_queue(deployment, cli):
    with deployment.holding("c", "join") as reached:
        job = deployment.operator.submit(DISCOVER)
        reached()
        cli("job", "cancel", "--dir", deployment.folder.path)
        with pytest.raises(JobError, match="cancelled"):
            deployment.operator.wait(job)
        others = deployment.operator.submit(DISCOVER, Membership(sites=("a", "b")))
        assert deployment.result(others).result.participants == ["a", "b"]


@pytest.mark.parametrize(
    ("endless", "stage"),
    [
        (
            TRAIN.model_copy(update={"epochs": 50, "batch_size": 1, "hidden": 512, "layers": 4}),
            "Tr",
        ),
        (DiscoverSettings(method="fedgaspd", population=1, generations=99_999), "Discovering"),
    ],
    ids=["train", "discover"],
)
def test_cancelling_stops_the_sites(deployment, endless, stage):
    operator = deployment.operator
    job = operator.submit(endless, Membership(sites=("a", "b")))
    site = psutil.Process(deployment.running["a"].pid)
    eventually(lambda: status_of(deployment, job).progress.stage.startswith(stage))
    started = site.cpu_times().user
    eventually(lambda: site.cpu_times().user > started + 0.5)
    operator.cancel(job)
    for name in "ab":
        eventually(lambda name=name: f"{job} is over, so this site has" in deployment.output(name))


def test_jobs_pass_those_that_wait_and_the_site_is_asked_only_once(deployment, cli):
    operator, site = deployment.operator, deployment.site("c")
    approvals = Approvals(site.store())
    with approving_each_job(site):
        first, second = operator.submit(DISCOVER), operator.submit(DISCOVER)
        brief = operator.submit(DISCOVER, Membership(min_sites=3, approval_wait=1))
        deployment.result(operator.submit(DISCOVER, Membership(sites=("a", "b"))))
        with pytest.raises(JobError, match="c: it has not approved"):
            operator.wait(brief)
        assert [one.kind for one in site.audit().entries() if one.job == first] == [
            "Refusal (awaiting_approval)"
        ]
        assert second in cli("client", "approve", "--dir", site.path, status=2).stderr

        operator.cancel(first)
        eventually(lambda: approvals.undecided() == {second})
        waiting = json.loads(cli("client", "waiting", "--json", "--dir", site.path).stdout)
        assert (waiting["id"], waiting["submitter"]) == (second, "operator")
        write_log(deployment.logs["a"], seed=8, cases=65)
        approvals.decide(second, approve=True)
        assert record_of(deployment.result(second), "a").cases == 60


def test_a_job_whose_journal_is_lost_is_not_left_to_be_resumed(deployment):
    with deployment.holding("c", "2/train") as reached:
        job = deployment.operator.submit(TRAIN, Membership(wait=1))
        reached()
        deployment.stop("c")
    with pytest.raises(JobError, match="fedpm job resume"):
        deployment.operator.wait(job)
    deployment.folder.journals().clear()
    deployment.start("c")
    deployment.await_sites("c")
    deployment.operator.resume(job)
    with pytest.raises(JobError, match=r"cancelled.*do not match.*submit it again"):
        deployment.operator.wait(job)


@pytest.mark.parametrize(("answer", "participants"), [([], "abc"), (["--decline"], "ab")])
def test_a_job_waits_for_approval(deployment, cli, answer, participants):
    site = deployment.site("c")
    with approving_each_job(site):
        job = deployment.operator.submit(DISCOVER, Membership(wait=0))
        eventually(lambda: status_of(deployment, job).progress.sites["c"] == "awaiting approval")
        eventually(lambda: "approval" in cli("job", "list", "--dir", deployment.folder.path).stdout)
        assert f"{job} from operator waits for approval" in deployment.output("c")
        assert job in cli("client", "approve", "--dir", site.path, *answer).stderr
        assert deployment.result(job).result.participants == list(participants)


def test_audit_prints_each_entry_as_json(deployment, cli):
    job = deployment.result(deployment.operator.submit(DISCOVER)).result
    printed = cli("client", "audit", "--json", "--dir", deployment.site("a").path).stdout
    entries = [json.loads(line) for line in printed.splitlines()]
    assert sum(one["size"] for one in entries if one["job"] == job.job) == job.sites[0].bytes_up


def test_a_site_listens_on_no_port_and_talks_only_to_its_coordinator(deployment):
    sockets = psutil.Process(deployment.running["a"].pid).net_connections()
    assert {tuple(one.raddr) for one in sockets} == {deployment.folder.settings().sites_endpoint}
