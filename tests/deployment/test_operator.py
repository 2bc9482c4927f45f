"""The operator's API and the history, against a coordinator that runs no jobs."""

import json
import re
import shutil

import grpc
import pytest

from fedpm.web.fields import fields_of
from fedpm_server.deployment.history import History
from fedpm_server.operator.client import Operator
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire import operator_pb2
from fedpm_shared.wire.operator_pb2 import Everything, JobStatus, Submission
from fedpm_shared.wire.operator_pb2_grpc import OperatorStub
from tests.deployment.processes import new_coordinator


@pytest.fixture
def operator(coordinator):
    with Operator(coordinator.folder.path) as operator:
        yield operator


@pytest.fixture
def stub(coordinator):
    trusted = grpc.ssl_channel_credentials(coordinator.folder.authority_file.read_bytes())
    with grpc.secure_channel(coordinator.operator_address, trusted) as channel:
        yield OperatorStub(channel)


def code_of(call, request, metadata):
    with pytest.raises(grpc.RpcError) as refusal:
        list(call(request, metadata=metadata))
    return refusal.value.code()


@pytest.mark.parametrize("metadata", [[], [("authorization", "Bearer wrong")]])
def test_every_call_needs_the_token(stub, metadata):
    methods = operator_pb2.DESCRIPTOR.services_by_name["Operator"].methods
    codes = {
        code_of(
            getattr(stub, method.name), getattr(operator_pb2, method.input_type.name)(), metadata
        )
        for method in methods
    }
    assert codes == {grpc.StatusCode.UNAUTHENTICATED}


def test_there_is_no_answer_without_tls(coordinator):
    with grpc.insecure_channel(coordinator.operator_address) as channel:
        code = code_of(OperatorStub(channel).List, Everything(), [])
    assert code == grpc.StatusCode.UNAVAILABLE


def test_bad_and_oversized_submissions_are_refused(coordinator, stub):
    coordinator.site("a")
    token = [("authorization", f"Bearer {coordinator.folder.token()}")]
    for settings in ("", "[" * 9999, '{"kind": "shell"}', '{"kind": "train", "rounds": 0}'):
        code = code_of(stub.Submit, Submission(settings=settings), token)
        assert code == grpc.StatusCode.INVALID_ARGUMENT
    code = code_of(stub.Submit, Submission(settings=" " * 2**23), token)
    assert code == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert coordinator.history.jobs() == []


def test_membership_is_checked_and_filled_in(coordinator, operator):
    settings = DiscoverSettings()
    with pytest.raises(InputError, match="No site is enrolled"):
        operator.submit(settings)
    for name in "cab":
        coordinator.site(name)
    coordinator.registry.revoke("c")
    for membership, complaint in [
        (Membership(sites=("a", "c")), "'c' is not enrolled. These are: a, b"),
        (Membership(min_sites=3), "--min-sites"),
    ]:
        with pytest.raises(InputError, match=complaint):
            operator.submit(settings, membership)
    job = operator.submit(settings)
    assert re.fullmatch(r"discover-[a-z2-9]{6}", job)
    assert [(one.id, one.sites) for one in operator.jobs()] == [(job, ["a", "b"])]


def test_a_seed_is_drawn_unless_one_is_given(coordinator, operator):
    coordinator.site("a")
    for settings in (TrainSettings(preset="paper"), TrainSettings(), TrainSettings(seed=0)):
        operator.submit(settings)
    first, second, given = (json.loads(job.settings) for job in coordinator.history.jobs())
    assert len({first["seed"], second["seed"], 0}) == 3 and given["seed"] == 0
    assert first["hidden"] == TrainSettings(preset="paper").hidden


def test_a_cancelled_job_stays_in_the_history_and_its_sites_hear_of_it(coordinator, operator):
    asked, other = coordinator.site("a"), coordinator.site("b")
    first, second = (operator.submit(DiscoverSettings(), Membership(sites=("a",))) for _ in "12")
    assert not asked.next_ending().job
    operator.cancel(first)

    assert [job.state for job in operator.jobs()] == [JobStatus.CANCELLED, JobStatus.QUEUED]
    assert History(coordinator.folder.database()).open_ids() == {second}
    with pytest.raises(JobError, match="cancelled"):
        operator.wait(first)
    for call in (operator.fetch, operator.cancel, operator.resume):
        with pytest.raises(InputError, match="cancelled"):
            call(first)
        with pytest.raises(InputError, match="no job"):
            call("typo")
    assert (asked.next_ending().job, other.next_ending().job) == (first, "")
    assert not asked.next_ending(postponed=[first]).job
    assert not asked.next_ending(received=first).job


def test_a_site_that_enrols_anew_before_a_job_starts_hears_of_its_end(coordinator, operator):
    coordinator.site("a")
    job = operator.submit(DiscoverSettings())
    coordinator.registry.revoke("a")
    site = coordinator.site("a")
    coordinator.history.ask_current_holders(job)
    operator.cancel(job)
    assert site.next_ending().job == job


def test_three_files_are_all_that_another_operator_needs(coordinator, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    for name in ("server.toml", "ca.pem", "operator.token"):
        shutil.copy(coordinator.folder.path / name, copy)
    with Operator(copy) as operator:
        assert operator.jobs() == []
    (copy / "operator.token").write_text("")
    with pytest.raises(InputError, match="at least 16"):
        Operator(copy)
    (copy / "operator.token").write_text("wrong" * 5)
    with Operator(copy) as operator, pytest.raises(InputError, match="token"):
        operator.jobs()
    shutil.copy(new_coordinator(tmp_path / "other").authority_file, copy)
    with (
        Operator(copy, patience=0) as operator,
        pytest.raises(InputError, match="is not the coord"),
    ):
        operator.jobs()


def test_a_coordinator_that_is_down_is_named_with_the_fix(tmp_path):
    operator = Operator(new_coordinator(tmp_path / "down").path, patience=0)
    with operator, pytest.raises(InputError, match="fedpm server start"):
        operator.jobs()


@pytest.mark.parametrize("group", [DiscoverSettings, Membership])
def test_a_number_that_no_machine_could_serve_is_refused(group):
    numbers = {field.name for field in fields_of(group) if field.widget == "number"}
    for name in numbers - {"seed", "min_sites"}:
        with pytest.raises(InputError, match="less than"):
            group.parse({name: 10_000_000_000})


def test_the_queue_has_a_limit(coordinator, operator, monkeypatch):
    monkeypatch.setattr("fedpm_server.deployment.operations.MAX_OPEN_JOBS", 1)
    coordinator.site("a")
    operator.submit(DiscoverSettings())
    with pytest.raises(InputError, match="The queue holds"):
        operator.submit(DiscoverSettings())
