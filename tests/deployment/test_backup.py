"""Backing up, restoring, and keeping only so many jobs."""

import zipfile

import pytest

from fedpm_client.link.failures import LinkError, ShutOutError
from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.upkeep.recovery import restore_backup
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.errors import InputError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from tests.deployment.damage import cut, damaged, deleted, emptied
from tests.deployment.in_process import activated
from tests.deployment.past import assert_shuts_out_the_revoked
from tests.deployment.processes import new_coordinator


def contents(folder):
    return {path: path.read_bytes() for path in folder.path.iterdir() if path.name != "lock"}


def test_a_restore_in_place_keeps_the_later_revocations_and_the_token(present, past, serve):
    token, before = present.token(), present.database_file.read_bytes()
    assert "the site leaves" in " ".join(restore_backup(past.backup, present))
    coordinator = serve(present)
    assert_shuts_out_the_revoked(coordinator.parts.records, past)
    activated(coordinator.connect(past.keys["stays"]))
    assert coordinator.as_holder_of(past.tokens["ana"]).connected_sites() == ["stays"]
    assert present.token() == token
    (aside,) = present.path.glob("replaced-*/coordinator.db")
    assert aside.read_bytes() == before


@pytest.mark.parametrize("place", ["new", "twice", "over another", "without its revocations"])
def test_a_restore_that_cannot_know_who_was_revoked_admits_nobody(past, present, serve, place):
    folder = ServerFolder(present.path.with_name("new"))
    if place == "twice":
        restore_backup(past.backup, folder)
    elif place == "over another":
        new_coordinator(folder.path)
    elif place == "without its revocations":
        (folder := present).revocations_file.unlink()
    told = " ".join(restore_backup(past.backup, folder))
    assert "on hold: leaves, stays" in told and "ana" in told

    coordinator = serve(folder)
    assert_shuts_out_the_revoked(coordinator.parts.records, past)
    site = coordinator.connect(past.keys["stays"])
    assert [token.name for token in coordinator.operations.tokens() if not token.revoked] == [
        "operator"
    ]
    with pytest.raises(LinkError, match="readmit this site"):
        activated(site)
    coordinator.operations.readmit("stays")
    coordinator.operations.revoke("leaves")
    activated(site)
    with pytest.raises(ShutOutError):
        activated(coordinator.connect(past.keys["leaves"]))


def test_a_restore_keeps_the_results_and_leaves_no_job_to_resume(present, past, serve):
    restore_backup(past.backup, present)
    operations = serve(present).operations
    assert [entry.state for entry, _ in operations.jobs()] == ["finished", *["cancelled"] * 3]
    assert operations.result(past.jobs["finished"]) == {"result.json": b"{}" * 9999}
    with pytest.raises(InputError, match=r"restored from a backup.*submit it again"):
        operations.resume(past.jobs["failed"])


@pytest.mark.parametrize("accident", [emptied, cut, damaged, deleted])
def test_a_bad_backup_changes_nothing(present, past, tmp_path, accident):
    accident(backup := past.backup.copy(tmp_path / "backup"), None)
    before = contents(present)
    with pytest.raises(InputError, match=str(backup)):
        restore_backup(backup, present)
    assert contents(present) == before


def test_a_running_coordinator_is_not_restored(present, past):
    with sole_use(present.path), pytest.raises(InputError, match="Stop it first"):
        restore_backup(past.backup, present)


def test_neither_a_backup_nor_the_database_holds_a_token(past):
    with zipfile.ZipFile(past.backup) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    for token in (*past.tokens.values(), *past.dead_tokens):
        assert hashed(token) in stored and token.encode() not in stored


def test_only_the_latest_ended_jobs_are_kept(serve, tmp_path):
    coordinator = serve(new_coordinator(tmp_path / "coordinator", keep_jobs=2))
    operations, journals = coordinator.operations, coordinator.folder.journals()
    coordinator.site("a")
    jobs = [operations.submit(DiscoverSettings(), Membership())[0].id for _ in range(5)]
    coordinator.history.keep_result(jobs[1], {"result.json": b"the oldest result"})
    coordinator.history.move(jobs[2], "failed")
    journals.within(jobs[2]).put("checkpoint", b"")
    for job in jobs[3:]:
        operations.cancel(job)
    assert [entry.id for entry, _ in operations.jobs()] == [jobs[0], *jobs[3:]]
    assert not journals.items()
    assert b"the oldest result" not in coordinator.folder.database_file.read_bytes()
