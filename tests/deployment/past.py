"""A coordinator's folder as it is now, and as it was before anybody was revoked."""

import shutil
from types import SimpleNamespace

import pytest

from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.access.roles import UnknownCallerError
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.job_run import RELEASE
from fedpm_server.deployment.operations import Operations
from fedpm_shared.errors import InputError
from fedpm_shared.masking.identity import new_identity, public_identity
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from tests.deployment.processes import new_coordinator


def make_past(root):
    folder = new_coordinator(root / "now")
    coordinator, first_token = Coordinator(folder), folder.token()
    operations, records = Operations(coordinator, hashed(first_token)), coordinator.records
    keys = {name: new_identity() for name in ("stays", "leaves", "late")}
    invites = {name: operations.invite(name).secret for name in (*keys, "withdrawn", "replaced")}

    def enrol(name):
        records.registry.enrol(invites[name], public_identity(keys[name].public_key()))

    enrol("stays")
    enrol("leaves")
    tokens = {name: operations.add_token(name, "analyst") for name in ("ana", "bo")}
    jobs = {
        state: operations.submit(DiscoverSettings(), Membership())[0].id
        for state in ("finished", "failed", "running", "queued")
    }
    records.history.keep_result(jobs["finished"], {"result.json": b"{}" * 9999})
    for state in ("failed", "running"):
        records.history.start(jobs[state], RELEASE)
        records.history.move(jobs[state], state)
        folder.journals().within(jobs[state]).put("checkpoint", bytes(20_000))
    with (root / "backup").open("wb") as file:
        operations.backup(file)
    shutil.copytree(folder.path, root / "older")

    enrol("late")
    operations.revoke("leaves")
    operations.revoke("withdrawn")
    operations.invite("replaced")
    operations.revoke_token("bo")
    operations.revoke_token("operator")
    folder.settings_file.write_text(folder.settings_file.read_text() + "keep_jobs = 100\n")
    Coordinator(folder)
    return SimpleNamespace(
        root=root,
        backup=root / "backup",
        keys=keys,
        jobs=jobs,
        tokens=tokens,
        marks=list(records.revocations.marks()),
        dead_tokens=[first_token, tokens["bo"]],
        dead_invites=[invites[name] for name in ("late", "withdrawn", "replaced")],
    )


def copy_of(past, path):
    return ServerFolder(shutil.copytree(past.root / "now", path))


def assert_shuts_out_the_revoked(records, past):
    site = records.registry.holder(public_identity(past.keys["leaves"].public_key()))
    assert site.state != "enrolled"
    for token in past.dead_tokens:
        with pytest.raises(UnknownCallerError):
            records.tokens.holder(hashed(token))
    for secret in past.dead_invites:
        with pytest.raises(InputError, match="new invite"):
            records.registry.enrol(secret, b"a stranger's key")
