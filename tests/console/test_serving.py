"""Where the console listens, signing in, health and metrics."""

import logging
import socket
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.operator.client import Operator
from fedpm_shared.errors import InputError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from tests.console.visitor import Visitor
from tests.deployment.processes import administering, eventually, new_coordinator


def test_it_is_on_loopback_and_a_port_of_its_own():
    assert ServerSettings(host="a.example").console_address == "http://127.0.0.1:9445"
    assert ServerSettings(host="a.example", operator_port=9445).console_endpoint[1] == 9444
    for listen in ("0.0.0.0", "::", "192.0.2.1"):
        settings = ServerSettings(host="a.example", console_listen=listen)
        assert (settings.console_has_tls, settings.console_address) == (
            True,
            "https://a.example:9445",
        )
    with pytest.raises(InputError, match="port of its own"):
        ServerSettings.parse({"host": "a.example", "console_port": 9443})


def test_over_tls_it_answers_nothing_else_and_its_cookie_stays_there(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(ServerSettings, "console_has_tls", True)
    coordinator = serve(new_coordinator(tmp_path / "coordinator"))
    cookie = Visitor(coordinator).get(coordinator.operations.sign_in_link()).headers["set-cookie"]
    assert cookie.startswith("__Host-") and "Secure" in cookie and "HttpOnly" in cookie
    with pytest.raises(httpx.TransportError):
        httpx.get(coordinator.parts.console_url.replace("https", "http"))


def test_a_default_port_that_is_taken_costs_only_the_console(serve, tmp_path, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(ServerSettings, "console_endpoint", taken.getsockname())
        coordinator = serve(new_coordinator(tmp_path / "default", console_port=None))
        with pytest.raises(InputError, match="console_port"):
            serve(new_coordinator(tmp_path / "chosen"))
    assert "There is no console" in caplog.text
    with Operator(coordinator.folder.path) as operator, pytest.raises(InputError, match="not run"):
        operator.sign_in_link()


def test_a_link_works_once_and_not_for_long(coordinator):
    link, first, second = coordinator.operations.sign_in_link(), *map(Visitor, [coordinator] * 2)
    assert coordinator.folder.token() not in link
    assert first.get(link, follow_redirects=True).status_code == 200
    assert second.get(link).status_code == 401
    coordinator.parts.sign_ins.seconds = 0
    assert second.get(coordinator.operations.sign_in_link()).status_code == 401


def test_signing_out_ends_the_session_itself(coordinator):
    visitor, thief = Visitor(coordinator, coordinator.folder.token()), Visitor(coordinator)
    thief.cookies.update(visitor.cookies)
    assert thief.get("/").status_code == 200
    visitor.send_form("/sign-out")
    assert thief.get("/").status_code == 401


@pytest.mark.parametrize(
    ("then", "page"),
    [("/sites", "/sites"), ("//a.example", "/"), ("/\\a.example", "/"), ("https://a.example", "/")],
)
def test_signing_in_leads_only_to_a_page_of_the_console(coordinator, then, page):
    form = {"token": coordinator.folder.token(), "then": then}
    assert Visitor(coordinator).post("/sign-in", data=form).headers["location"] == page


def test_bad_requests_get_a_plain_refusal(coordinator, caplog):
    visitor = Visitor(coordinator, coordinator.folder.token())
    statuses = {
        visitor.post("/sign-in", data={"token": "wröng"}): 401,
        visitor.post("/sign-in", files={"token": b"a file"}): 400,
        visitor.post("/sign-in", content=iter([b"token=a"])): 411,
        visitor.post("/tokens", content=b"-", headers={"content-type": "multipart/form-data"}): 400,
        visitor.get("/jobs?skip=minus"): 400,
        visitor.get("/jobs/nothing"): 404,
        visitor.get("/jobs/new/shell"): 404,
        visitor.get("/static/%2e%2e/app.py"): 404,
        visitor.send_form("/sites/invite", {"name": "a", "hours": "nan"}): 400,
        visitor.send_form("/tokens", {"name": "a", "role": "king"}): 400,
        visitor.send_form("/tokens", {"name": "a" * 2**22}): 413,
    }
    assert [response.status_code for response in statuses] == list(statuses.values())
    assert all("default-src 'none'" in one.headers["content-security-policy"] for one in statuses)
    assert not [record for record in caplog.records if record.exc_info]


def test_a_site_that_falls_silent_shows_in_the_log_the_metrics_and_the_list(coordinator, caplog):
    caplog.set_level(logging.INFO, "fedpm")
    token = coordinator.operations.add_token("prometheus", "viewer")

    def metrics():
        text = (
            Visitor(coordinator).get("/metrics", headers={"authorization": f"Bearer {token}"}).text
        )
        samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
        return {(one.name, *one.labels.values()): one.value for one in samples}

    started = time.time()
    coordinator.site("Zürich")
    coordinator.operations.submit(DiscoverSettings(), Membership())
    assert "Zürich is connected." in caplog.text
    assert metrics()["fedpm_site_connected", "Zürich"] == metrics()["fedpm_jobs", "queued"] == 1

    (node,) = coordinator.links.nodes.values()
    node.online_until = time.time()
    eventually(lambda: "Zürich is no longer connected." in caplog.text)
    assert metrics()["fedpm_site_connected", "Zürich"] == 0
    seen = metrics()["fedpm_site_last_seen_timestamp_seconds", "Zürich"]
    coordinator.close()
    assert administering(coordinator.folder).sites()[0].last_seen == pytest.approx(seen, abs=1e-3)
    assert seen > started


def test_health_names_the_check_and_only_the_console_says_more(coordinator):
    stranger = Visitor(coordinator)
    assert stranger.get("/health").json()["status"] == "ok"
    coordinator.folder.authority_key_file.unlink()
    health = stranger.get("/health")
    assert (health.status_code, health.json()["checks"]["certificate"]) == (503, "failing")
    assert "ca.key" not in health.text + stranger.get("/").text
    assert "ca.key" in Visitor(coordinator, coordinator.folder.token()).get("/").text
