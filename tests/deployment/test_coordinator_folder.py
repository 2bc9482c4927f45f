"""Whatever happens to a file of a coordinator, it lets in nobody who was revoked, or stops."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from fedpm_server.deployment import authority
from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.access.roles import UnknownCallerError
from fedpm_server.deployment.certificate import Certificate, own_authority
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.upkeep.health import problems
from fedpm_server.deployment.upkeep.recovery import repair_folder, restore_backup
from fedpm_shared.errors import InputError
from fedpm_shared.wire.link_pb2 import CheckIn
from tests.deployment.damage import ACCIDENTS, deleted, put_back
from tests.deployment.past import assert_shuts_out_the_revoked
from tests.deployment.processes import administering, new_coordinator

FILES = [
    *("server.toml", "ca.pem", "ca.key", "server.pem", "operator.token"),
    *("coordinator.db", "journals.db", "revocations.json"),
]


def test_these_are_all_the_files(past):
    assert {path.name for path in (past.root / "now").iterdir()} == {*FILES}


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.parametrize("name", FILES)
def test_it_goes_on_safely_or_stops_and_names_a_fix_that_works(name, accident, present, past):
    accident(present.path / name, past.root / "older" / name)
    try:
        coordinator = Coordinator(present)
    except InputError as error:
        assert name in str(error)
        if "fedpm server repair" in str(error):
            repair_folder(present)
        elif "fedpm server restore" in str(error):
            restore_backup(past.backup, present)
        else:
            assert "any site's ca.pem" in str(error)
            shutil.copy(past.root / "older" / name, present.path)
        coordinator = Coordinator(present)
    assert_shuts_out_the_revoked(coordinator.records, past)
    assert coordinator.records.tokens.holder(hashed(present.token())).name == "operator"
    assert coordinator.records.registry.sites()["stays"].state == "enrolled"


@pytest.mark.parametrize("name", ["operator.token", "server.toml"])
def test_an_older_token_or_settings_file_stops_it(name, present, past):
    put_back(present.path / name, past.root / "older" / name)
    with pytest.raises(InputError, match="fedpm server repair"):
        Coordinator(present)


def test_settings_that_are_cut_but_valid_remove_no_jobs(present):
    present.settings_file.write_text(present.settings_file.read_text().removesuffix("00\n"))
    assert present.settings().keep_jobs == 1
    with pytest.raises(InputError, match="cut short"):
        Coordinator(present)


def test_an_older_database_is_named_and_does_no_harm_under_a_running_one(present, past, caplog):
    running = Coordinator(present)
    put_back(present.database_file, past.root / "older" / "coordinator.db")
    assert_shuts_out_the_revoked(running.records, past)
    Coordinator(present)
    assert "older copy" in caplog.text and "the site leaves" in caplog.text


def test_the_sites_remember_what_a_whole_older_folder_has_forgotten(serve, past, tmp_path):
    coordinator = serve(ServerFolder(shutil.copytree(past.root / "older", tmp_path / "older")))
    assert coordinator.registry.sites()["leaves"].state == "enrolled"
    site = coordinator.connect(past.keys["stays"])
    assert set(site.check_in(CheckIn(marks=[*past.marks, bytes(16)])).marks) <= set(past.marks)
    assert_shuts_out_the_revoked(coordinator.parts.records, past)


def test_a_new_text_in_operator_token_takes_the_place_of_the_last(present):
    last = present.token()
    present.token_file.write_text("a-token-of-my-own-choosing\n")
    tokens = Coordinator(present).records.tokens
    assert tokens.holder(hashed("a-token-of-my-own-choosing")).role == "administrator"
    with pytest.raises(UnknownCallerError, match="revoked"):
        tokens.holder(hashed(last))


@pytest.mark.parametrize("days", [365, 30, -365])
@pytest.mark.parametrize("step", ["init", "start"])
def test_it_starts_after_its_clock_was_wrong(tmp_path, monkeypatch, step, days):
    class Wrong(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=days)

    folder = new_coordinator(tmp_path / "c") if step == "start" else None
    with monkeypatch.context() as patch:
        patch.setattr(authority, "datetime", Wrong)
        folder = folder or new_coordinator(tmp_path / "c")
        folder.issued_file.write_bytes(own_authority(folder).issue("127.0.0.1"))
    left = Certificate(folder).current().expires - datetime.now(UTC)
    assert timedelta(days=89) < left <= timedelta(days=90)


def test_a_lost_or_wrong_ca_key_shows_at_once(present, tmp_path):
    running = Coordinator(present)
    deleted(present.authority_key_file, None)
    assert "ca.key" in problems(running)["certificate"]
    for turn in range(2):
        with pytest.raises(InputError, match=r"ca\.key.*fedpm server restore"):
            Coordinator(present)
        with pytest.raises(InputError, match=r"ca\.key"), (tmp_path / "backup").open("wb") as file:
            administering(present).backup(file)
        shutil.copy(new_coordinator(tmp_path / f"other-{turn}").authority_key_file, present.path)


def test_a_start_on_an_older_database_does_the_right_one_no_harm(present, past):
    put_back(present.database_file, past.root / "older" / "coordinator.db")
    Coordinator(present)
    put_back(present.database_file, past.root / "now" / "coordinator.db")
    assert Coordinator(present).records.registry.sites()["late"].state == "enrolled"
