"""Slow and broken lines, proxies, and sites of another release."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from fedpm_client.link.failures import LinkError, ShutOutError
from fedpm_client.link.proxy import proxy_for
from fedpm_server.operator.client import Operator
from fedpm_shared.deployment.routes import PROTOCOL_HEADER
from fedpm_shared.errors import JobError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.envelope import unwrap
from fedpm_shared.wire.packing import PROTOCOL
from tests.deployment.processes import eventually, free_ports, new_coordinator
from tests.deployment.relay import Relay
from tests.deployment.test_link import answer, requests_for


@pytest.fixture
def line(coordinator):
    with Relay(coordinator.parts.settings.sites_endpoint) as relay:
        yield relay


def test_an_upload_may_outlast_its_signature_and_the_timeout(coordinator, line, monkeypatch):
    site, data = coordinator.site("a", through=line.address), bytes(12 * 2**20)
    sent = coordinator.grid.push_messages(requests_for(coordinator))
    reply, client = answer(site.pull(), data), site._fleet._client
    client.timeout = type(client.timeout)(60, write=1.5)
    line.bytes_a_second = 3 * 2**20
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(site.push, reply)
        eventually(lambda: line.sent > 2**21)
        later = datetime.now(UTC) + timedelta(hours=1)
        monkeypatch.setattr("flwr.superlink.routers.fleet.node_auth.now", lambda: later)
        upload.result()
    assert [unwrap(reply) for reply in coordinator.grid.pull_messages(sent)] == [data]


def test_an_upload_that_breaks_off_leaves_no_traceback(coordinator, line, caplog):
    site = coordinator.site("a", through=line.address)
    sent = coordinator.grid.push_messages(requests_for(coordinator))
    reply = answer(site.pull(), bytes(2**22))
    line.bytes_a_second = 2**20
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(site.push, reply)
        eventually(lambda: line.sent > 2**18)
        line.cut_connections()
        assert isinstance(upload.exception(), LinkError)
    site.push(answer(site.pull()))
    assert [unwrap(reply) for reply in coordinator.grid.pull_messages(sent)] == [b"pong"]
    assert not [record for record in caplog.records if record.exc_info]


def test_a_watch_notices_a_connection_that_was_forgotten(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("fedpm_server.operator.keepalive.PING_SECONDS", 1)
    coordinator = serve(new_coordinator(tmp_path / "coordinator"))
    coordinator.site("a")
    remote, port = tmp_path / "remote", coordinator.parts.settings.operator_port
    remote.mkdir()
    for name in ("ca.pem", "operator.token"):
        shutil.copy(coordinator.folder.path / name, remote)
    with Relay(("127.0.0.1", port)) as line:
        settings = coordinator.folder.settings_file.read_text().replace(str(port), str(line.port))
        (remote / "server.toml").write_text(settings)
        with ThreadPoolExecutor() as pool, Operator(remote) as operator:
            seen, job = [], operator.submit(DiscoverSettings())
            watch = pool.submit(operator.wait, job, seen.append)
            eventually(lambda: seen)
            line.forget_connections()
            coordinator.operations.cancel(job)
            assert isinstance(watch.exception(timeout=60), JobError)
    assert seen[-1].stage == "Waiting for the coordinator to return"


@pytest.mark.parametrize(
    "variables",
    [
        {"NO_PROXY": "localhost,::1/128"},
        {"ALL_PROXY": "socks5://127.0.0.1:{closed}"},
        {
            "HTTP_PROXY": "socks5h://127.0.0.1:{closed}",
            "no_proxy": "[::1],*.example.org, ,fe80::/10",
        },
        {"HTTPS_PROXY": "http://127.0.0.1:{closed}", "NO_PROXY": "::1/128,127.0.0.0/8"},
        {"HTTPS_PROXY": "socks5://127.0.0.1:{closed}", "NO_PROXY": "127.0.0.1"},
    ],
)
def test_a_proxy_variable_that_does_not_apply_stops_no_site(coordinator, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(closed=free_ports(1)[0]))
    coordinator.site("a")
    assert coordinator.operations.connected_sites() == ["a"]


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTPS_PROXY", "socks5"), ("HTTPS_PROXY", "http"), ("ALL_PROXY", "http")],
)
def test_a_failure_names_the_variable_at_fault(coordinator, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://ana:secret@127.0.0.1:{free_ports(1)[0]}")
    with pytest.raises(LinkError) as failure:
        coordinator.connect().greet()
    message = str(failure.value)
    assert message.count("_PROXY") == message.count(variable) + message.count("NO_PROXY")
    assert variable in message and "secret" not in message


@pytest.mark.parametrize(
    ("address", "no_proxy", "is_exempt"),
    [
        ("fedpm.example.org:9443", "example.org", True),
        ("fedpm.example.org:9443", "localhost, *.example.org", True),
        ("fedpm.example.org:9443", "fedpm.example.org:9443", True),
        ("fedpm.example.org:9443", "localhost,*", True),
        ("fedpm.example.org:9443", "ample.org,::1/128,10.0.0.0/8", False),
        ("[::1]:9443", "localhost,::1/128", True),
        ("10.1.2.3:9443", "10.0.0.0/8", True),
        ("11.1.2.3:9443", "10.0.0.0/8,", False),
    ],
)
def test_what_no_proxy_covers(monkeypatch, address, no_proxy, is_exempt):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(address)[0] is None) == is_exempt


def test_a_site_of_the_last_release_is_told_to_upgrade_and_keeps_its_invite(coordinator):
    site, newcomer = coordinator.site("a"), coordinator.connect()
    invite = coordinator.operations.invite("b")
    for connection in (site, newcomer):
        del connection._fleet._client.headers[PROTOCOL_HEADER]
    for call in (site.activate, site.pull, lambda: newcomer.enrol(invite.secret)):
        with pytest.raises(ShutOutError, match="Upgrade fedpm here"):
            call()
    enrolled, invited = coordinator.operations.sites()
    assert "must be upgraded" in enrolled.trouble and invited.state == "invited"


def test_a_site_names_a_coordinator_of_the_last_release(coordinator, monkeypatch):
    monkeypatch.setattr("fedpm_server.link.app.PROTOCOL", PROTOCOL - 1)
    with pytest.raises(LinkError, match="Upgrade the coordinator"):
        coordinator.connect().check_release()
