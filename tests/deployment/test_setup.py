"""Setting up, inviting, joining and checking, against a coordinator in this process."""

import ssl
import time
from datetime import timedelta

import pytest
from cryptography import x509

from fedpm_client.deployment.checks import check_site
from fedpm_client.deployment.enrolment import enrol
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.link.connection import Connection
from fedpm_client.link.failures import LinkError
from fedpm_server.deployment.authority import Authority
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.deployment.setup import initialize, write_invite
from fedpm_server.operator.client import Operator
from fedpm_shared.deployment.files import read_key, sole_use
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.wire.packing import PROTOCOL
from tests.deployment.processes import administering, free_ports, new_coordinator, new_invite

PLAIN = ReadOptions()


@pytest.fixture
def site(tmp_path):
    return SiteFolder(tmp_path / "site")


@pytest.fixture
def joined(coordinator, site, log):
    enrol(site, new_invite(coordinator.folder, "a"), log, PLAIN)
    return site


def presented(address):
    host, port = address.split(":")
    return x509.load_pem_x509_certificate(ssl.get_server_certificate((host, port)).encode())


def failures(site):
    return {found.item: found.detail for found in check_site(site) if found.verdict == "FAILED"}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_every_file_is_readable_by_its_owner_only(coordinator, joined, tmp_path):
    joined.store()
    paths = [*coordinator.folder.path.iterdir(), *joined.path.iterdir(), tmp_path / "a.invite"]
    assert {"ca.key", "operator.token", "site.key"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_the_coordinator_keeps_no_invite_secret(coordinator):
    secret = new_invite(coordinator.folder, "a").secret.encode()
    assert not any(secret in path.read_bytes() for path in coordinator.folder.path.iterdir())


def test_init_overwrites_nothing(tmp_path):
    folder = new_coordinator(tmp_path / "coordinator")
    with pytest.raises(InputError, match="already holds a coordinator"):
        new_coordinator(folder.path)
    (tmp_path / "ca.pem").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        new_coordinator(tmp_path)
    with pytest.raises(InputError, match="not an invite"):
        write_invite("a", tmp_path / "ca.pem", lambda: administering(folder).invite("a"))
    assert (tmp_path / "ca.pem").read_text() == "mine"


@pytest.mark.parametrize("host", ["https://a.example", "a.example:443", "a b", "", "0.0.0.0"])
def test_a_host_must_be_bare(host):
    with pytest.raises(InputError, match="--host"):
        ServerSettings.parse({"host": host})


def test_what_listens_where_by_default():
    public, local = ServerSettings(host="a.example"), ServerSettings(host="LocalHost")
    assert (public.sites_endpoint, local.sites_endpoint) == (("::", 9443), ("127.0.0.1", 9443))
    assert public.operator_endpoint == ("127.0.0.1", 9444)


@pytest.mark.parametrize("name", ["", "a,b", "a b", "../a", "-a", "a\n", "a" * 65])
def test_a_bad_site_name_is_refused(tmp_path, name):
    folder = new_coordinator(tmp_path / "coordinator")
    with pytest.raises(InputError, match="cannot name a site"):
        administering(folder).invite(name)


def test_an_invite_survives_an_editor(coordinator, site, log, tmp_path):
    invite, path = new_invite(coordinator.folder, "Zürich"), tmp_path / "Zürich.invite"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Invite.read(path) == invite
    enrol(site, invite, log, ReadOptions(timezone="Europe/Zurich"))
    assert site.settings().reading.timezone == "Europe/Zurich"
    assert coordinator.registry.sites()["Zürich"].state == "enrolled"
    with pytest.raises(InputError, match="fedpm server invite"):
        Invite.read(log)


def test_used_expired_replaced_and_withdrawn_invites_are_refused(coordinator, site, log, tmp_path):
    folder = coordinator.folder
    used, replaced, withdrawn = (new_invite(folder, name) for name in "abc")
    expired = administering(folder).invite("d", hours=1e-9)
    enrol(SiteFolder(tmp_path / "first"), used, log, PLAIN)
    new_invite(folder, "b")
    coordinator.registry.revoke("c")
    for invite, why in [
        (used, "already been used"),
        (expired, "expired"),
        (replaced, "replaced"),
        (withdrawn, "withdrawn"),
    ]:
        with pytest.raises(InputError, match=why):
            enrol(site, invite, log, PLAIN)
    assert not site.settings_file.exists()


def test_a_mistake_or_a_lost_answer_does_not_cost_the_invite(coordinator, site, log, monkeypatch):
    invite = new_invite(coordinator.folder, "a")
    with pytest.raises(InputError, match="nowhere"):
        enrol(site, invite, log, ReadOptions(case="nowhere"))
    with pytest.raises(InputError, match="does not come from the CA"):
        wrong = invite.model_copy(update={"authority": Authority.create().pem.decode()})
        enrol(site, wrong, log, PLAIN)

    def enrol_and_lose_the_answer(connection, secret, enrol=Connection.enrol):
        enrol(connection, secret)
        raise LinkError("The line dropped.")

    with monkeypatch.context() as patch, pytest.raises(LinkError):
        patch.setattr(Connection, "enrol", enrol_and_lose_the_answer)
        enrol(site, invite, log, PLAIN)
    enrol(site, invite, log, PLAIN)
    assert failures(site) == {}


def test_a_revoked_site_returns_with_a_new_key_and_its_old_policy(coordinator, joined, log):
    old_key = joined.identity()
    edit(joined.policy_file, "min_cases = 5", "min_cases = 9")
    with pytest.raises(InputError, match="already enrolled"):
        new_invite(coordinator.folder, "a")
    coordinator.registry.revoke("a")
    assert "revoked" in failures(joined)["enrolment"]

    invite = new_invite(coordinator.folder, "a")
    with pytest.raises(InputError, match="enrolled before"):
        coordinator.connect(old_key).enrol(invite.secret)
    with pytest.raises(InputError, match="--replace"):
        enrol(joined, invite, log, PLAIN)
    enrol(joined, invite, log, PLAIN, replace=True)
    assert failures(joined) == {}
    assert joined.policy().min_cases == 9


def test_the_certificate_renews_without_a_restart_or_a_new_invite(coordinator, joined):
    folder = coordinator.folder
    certificate = x509.load_pem_x509_certificate(folder.authority_file.read_bytes())
    authority = Authority(read_key(folder.authority_key_file), certificate)
    first = presented(coordinator.address)
    folder.issued_file.write_bytes(authority.issue("127.0.0.1", timedelta(days=-1)))

    assert failures(joined) == {}
    renewed = presented(coordinator.address)
    assert renewed != first and renewed.not_valid_after_utc >= first.not_valid_after_utc
    with Operator(folder.path) as operator:
        assert operator.jobs() == []


def test_the_operators_own_certificate_is_checked_served_and_reloaded(serve, site, log, tmp_path):
    authority, own, ca = Authority.create(), tmp_path / "own.pem", tmp_path / "root.pem"
    ca.write_bytes(authority.pem)
    port, operator_port = free_ports(2)
    settings = ServerSettings(
        host="127.0.0.1", port=port, operator_port=operator_port, certificate=own, key=own
    )
    folder = ServerFolder(tmp_path / "coordinator")
    for wrong in (authority.issue("other.example"), Authority.create().issue("127.0.0.1")):
        own.write_bytes(wrong)
        with pytest.raises(InputError, match="Sites would refuse"):
            initialize(folder, settings, ca)
    own.write_bytes(authority.issue("127.0.0.1"))
    initialize(folder, settings, ca)
    coordinator = serve(folder)
    enrol(site, new_invite(folder, "a"), log, PLAIN)

    own.write_bytes(renewed := authority.issue("127.0.0.1"))
    assert presented(coordinator.address) == x509.load_pem_x509_certificate(renewed)
    own.write_bytes(renewed[:100])
    assert failures(site) == {}


def test_check_names_each_fault_and_its_fix(coordinator, joined, log, monkeypatch):
    assert failures(joined) == {}
    with monkeypatch.context() as patch:
        patch.setattr("fedpm_server.link.app.PROTOCOL", PROTOCOL + 1)
        patch.setattr(
            "fedpm_server.link.app.time", type("Slow", (), {"time": lambda: time.time() - 600})
        )
        found = failures(joined)
    assert "same version" in found.pop("version") and "NTP" in found.pop("clock") and not found

    edit(joined.settings_file, "127.0.0.1", "localhost")
    assert "Set `host`" in failures(joined)["certificate"]
    edit(joined.settings_file, f"port = {joined.settings().port}", f"port = {free_ports(1)[0]}")
    edit(joined.policy_file, "min_cases = 5", "min_cases = 0")
    log.unlink()
    found = failures(joined)
    assert found.keys() == {"log", "policy", "address"}
    assert "firewall" in found["address"] and "min_cases" in found["policy"]


def test_a_never_name_that_hides_nothing_stops_the_site(coordinator, joined, cli):
    edit(joined.policy_file, "never_name = []", 'never_name = ["Refuse ", "shipp"]')
    assert "never_name: the log has no 'shipp'." in failures(joined)["policy"]
    assert "'shipp'" in cli("client", "start", "--dir", joined.path, status=2).stderr
    edit(joined.policy_file, "not_in_log_yet = []", 'not_in_log_yet = ["Shipp"]')
    assert failures(joined) == {}


def test_an_emptied_ca_file_does_not_make_a_site_trust_others(coordinator, joined, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(coordinator.folder.authority_file))
    joined.authority_file.write_text("")
    assert "damaged" in failures(joined)["address"]


def test_a_newer_format_is_refused(coordinator, joined):
    for folder in (coordinator.folder, joined):
        edit(folder.settings_file, "format = 1", "format = 2")
        with pytest.raises(InputError, match="Upgrade"):
            folder.settings()


def test_one_process_has_a_folder(tmp_path):
    with sole_use(tmp_path), pytest.raises(InputError, match="Another fedpm"), sole_use(tmp_path):
        pass
    with sole_use(tmp_path):
        pass
