"""A site's folder that runs twice, or was put back from an older copy."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from fedpm.results import save_outcome
from fedpm_client.deployment.clerk import SiteClerk
from fedpm_client.deployment.enrolment import enrol
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.serving import connect, run_site
from fedpm_client.link.failures import LinkError, ShutOutError, SignatureError
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.wire.link_pb2 import CheckIn, Notices
from tests.deployment.in_process import activated
from tests.deployment.processes import eventually, new_invite
from tests.deployment.test_site_folder import ALONE, DISCOVER, private, rig_on


@pytest.fixture
def folder(coordinator, log, tmp_path):
    folder = SiteFolder(tmp_path / "site")
    enrol(folder, new_invite(coordinator.folder, "a"), log, ReadOptions())
    folder.policy_file.write_text(Policy(**ALONE).to_toml())
    return folder


def test_a_copy_is_turned_away_while_the_site_runs(coordinator, folder, tmp_path, caplog):
    copy = SiteFolder(shutil.copytree(folder.path, tmp_path / "copy"))
    with connect(folder) as first, ThreadPoolExecutor() as pool:
        activated(first)
        second = pool.submit(run_site, copy, save_outcome)
        eventually(lambda: first.check_in(CheckIn()) is None or second.done())
        with pytest.raises(ShutOutError, match="already running from another copy"):
            second.result()
        assert coordinator.operations.connected_sites() == ["a"]
        assert "A second process has the key of a" in caplog.text


def test_a_site_that_was_replaced_while_silent_can_send_nothing(coordinator, monkeypatch):
    monkeypatch.setattr("fedpm_server.link.presence.SILENCE_SECONDS", 0.1)
    first = coordinator.site("a", key := new_identity())
    activated(coordinator.connect(key))
    for call in (first.pull, first.deactivate):
        with pytest.raises(SignatureError):
            call()
    assert coordinator.operations.connected_sites() == ["a"]


def test_an_older_copy_stops_and_a_repair_counts_what_was_spent(coordinator, folder, tmp_path):
    rig_on(folder.path).run(DISCOVER, name="early")
    older = shutil.copytree(folder.path, tmp_path / "older")
    rig_on(folder.path).run(private(8), name="costly")
    rig_on(folder.path).run(DISCOVER.model_copy(update={"max_size": 21}), name="late")
    with connect(folder) as connection:
        connection.check_in(
            told := SiteClerk(SiteFolder(folder.path), None).report(is_connecting=True)
        )
        connection.activate()
        connection.deactivate()
    assert b"samples" not in told.receipt

    with pytest.raises(ShutOutError, match=r"older copy.*fedpm client repair"):
        run_site(SiteFolder(older), save_outcome)
    assert "older copy" in coordinator.operations.sites()[0].trouble
    with pytest.raises(InputError, match="older copy"):
        SiteFolder(older).site()

    SiteFolder(older).repair()
    store = SiteFolder(older).store()
    assert Budget(store).spent() == Budget(folder.store()).spent()
    assert len(drawn_samples(store)) == len(drawn_samples(folder.store()))
    with pytest.raises(JobError, match="privacy budget"):
        rig_on(older).run(private(3), name="next")
    with connect(folder) as connection:
        told = SiteClerk(SiteFolder(older), None).report(is_connecting=True)
        assert not connection.check_in(told).HasField("later_receipt")


def test_a_receipt_that_the_site_did_not_write_changes_nothing(folder):
    for forged in (b"", bytes(300)):
        with pytest.raises(LinkError, match="did not write"):
            SiteClerk(folder, None).hear(Notices(later_receipt=forged))
    SiteFolder(folder.path).site()


def test_a_site_keeps_the_marks_that_it_is_given(coordinator, folder):
    coordinator.operations.revoke_token("operator")
    with connect(folder) as connection:
        SiteClerk(folder, None).hear(connection.check_in(CheckIn()))
    told = SiteClerk(SiteFolder(folder.path), None).report(is_connecting=True)
    assert set(told.marks) == set(coordinator.parts.records.revocations.marks()) != set()
