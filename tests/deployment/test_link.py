"""The transport, over real TLS. These also hold Flower's private parts to what we rely on."""

import http.client
import select
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from flwr.app import Error
from flwr.common.constant import SUPERLINK_NODE_ID
from flwr.proto.fleet_pb2 import PushMessagesRequest
from flwr.supercore.protobuf.translation import PROTOBUF_REQUEST_TYPES

from fedpm_client.link.failures import CertificateError, LinkError, ShutOutError, SignatureError
from fedpm_client.link.loop import Clerk, SiteLoop
from fedpm_server.deployment.authority import Authority
from fedpm_server.link import app as link_app
from fedpm_server.link.admission import PULL, PUSH, ROUTES
from fedpm_shared.deployment.routes import ENDING, ENROL, GREET, MAX_BODY_BYTES
from fedpm_shared.flower import ClientApp, Message, MessageType
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.stopping import StoppedError
from fedpm_shared.wire.envelope import unwrap, wrap
from fedpm_shared.wire.link_pb2 import CheckIn
from tests.deployment.in_process import activated


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as executor:
        yield executor


def requests_for(coordinator, data=b"ping"):
    return [
        Message(wrap(data), node.node_id, MessageType.QUERY)
        for node in coordinator.grid.get_nodes()
    ]


def exchange(coordinator, timeout=120, data=b"ping"):
    return list(coordinator.grid.send_and_receive(requests_for(coordinator, data), timeout=timeout))


def answer(request, data=b"pong"):
    return Message(wrap(data), reply_to=request)


def status_of(coordinator, path, method="POST", **headers):
    """Sends headers and no body, so an answer shows that the body was not waited for."""
    context = ssl.create_default_context(cafile=coordinator.folder.authority_file)
    with closing(http.client.HTTPSConnection(coordinator.address, context=context)) as client:
        names = {name.replace("_", "-"): value for name, value in headers.items()}
        client.request(method, path, headers=names)
        return client.getresponse().status


def test_a_reply_comes_back_and_nothing_stays_behind(coordinator, pool):
    site = coordinator.site("a")
    assert [node.name for node in coordinator.grid.get_nodes()] == ["a"]

    data = bytes(range(256)) * 4096
    replies = pool.submit(exchange, coordinator, data=data)
    request = site.pull()
    site.push(answer(request, unwrap(request)[::-1]))

    assert [unwrap(reply) for reply in replies.result()] == [data[::-1]]
    links = coordinator.links
    assert not (links.mailbox.requests or links.mailbox.replies or links.object_store.store)
    assert not (links.message_store or links._object_push_sessions)


def test_each_reply_is_given_as_it_arrives(coordinator, pool):
    quick, slow = coordinator.site("quick"), coordinator.site("slow")
    replies = coordinator.grid.send_and_receive(requests_for(coordinator), timeout=120)
    pool.submit(lambda: quick.push(answer(quick.pull(), b"first")))
    assert unwrap(next(replies)) == b"first"
    slow.push(answer(slow.pull(), b"second"))
    assert [unwrap(reply) for reply in replies] == [b"second"]


def test_a_restarted_site_is_let_in_and_asked_again(coordinator, pool, monkeypatch):
    monkeypatch.setattr("fedpm_server.link.presence.SILENCE_SECONDS", 0.2)
    identity = new_identity()
    coordinator.site("a", identity)
    replies = pool.submit(exchange, coordinator)
    asked = []
    for _ in range(2):
        site = activated(coordinator.connect(identity))
        asked.append(site.pull())
    site.push(answer(asked[1]))
    assert asked[0].metadata.message_id == asked[1].metadata.message_id
    assert [unwrap(reply) for reply in replies.result()] == [b"pong"]


def test_late_and_duplicate_replies_are_ignored(coordinator):
    site, grid = coordinator.site("a"), coordinator.grid
    earlier = grid.push_messages(requests_for(coordinator))
    late = answer(site.pull(), b"late")
    coordinator.links.withdraw(earlier)

    current = grid.push_messages(requests_for(coordinator))
    request = site.pull()
    for reply in (late, answer(request, b"first"), answer(request, b"second")):
        site.push(reply)
    assert [unwrap(reply) for reply in grid.pull_messages(current)] == [b"first"]
    assert not coordinator.links.mailbox.replies


def test_a_silent_site_costs_the_deadline_and_leaves_nothing_behind(coordinator):
    coordinator.site("a")
    assert exchange(coordinator, timeout=0.05) == []
    assert not coordinator.links.mailbox.requests


@pytest.mark.parametrize("how", ["revoked", "stopped", "silent for too long"])
def test_nobody_waits_for_a_site_that_is_gone(coordinator, pool, how):
    site = coordinator.site("a")
    replies = pool.submit(exchange, coordinator, timeout=None)
    node = site.pull().metadata.dst_node_id
    if how == "revoked":
        coordinator.registry.revoke("a")
    elif how == "stopped":
        site.deactivate()
    else:
        coordinator.links.nodes[node].online_until = time.time()
    assert [reply.has_error() for reply in replies.result(timeout=120)] == [True]
    assert list(coordinator.grid.get_nodes()) == []


def test_a_heartbeat_brings_a_site_back(coordinator):
    site = coordinator.site("a")
    (node,) = coordinator.grid.get_nodes()
    coordinator.links.nodes[node.node_id].online_until = time.time()
    assert not coordinator.grid.get_nodes()
    site.check_in(CheckIn())
    assert coordinator.grid.get_nodes() == [node]


def test_cancelling_ends_the_wait(coordinator, pool):
    site = coordinator.site("a")
    replies = pool.submit(exchange, coordinator, timeout=None)
    site.pull()
    coordinator.grid.cancel()
    with pytest.raises(StoppedError):
        replies.result(timeout=120)
    assert not coordinator.links.mailbox.requests


def test_the_run_outlives_flowers_lease(coordinator, monkeypatch):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    monkeypatch.setattr("flwr.supercore.corestate.in_memory_corestate.now", lambda: tomorrow)
    (status,) = coordinator.links.get_run_status({coordinator.links.run_id}).values()
    assert status.status == "running"


def test_a_poll_ends_when_a_job_does(coordinator, pool, monkeypatch):
    monkeypatch.setattr(link_app, "POLL_SECONDS", 3600)
    poll = pool.submit(coordinator.site("a").pull)
    coordinator.links.announce_ending(["a"])
    assert poll.result() is None


def test_a_site_cannot_answer_for_another_or_give_it_orders(coordinator):
    a, b = coordinator.site("a"), coordinator.site("b")
    sent = coordinator.grid.push_messages(requests_for(coordinator))
    to_a, to_b = a.pull(), b.pull()
    with pytest.raises(LinkError, match="only for itself"):
        a.push(answer(to_b))
    order = Message(wrap(b"order"), to_b.metadata.dst_node_id, MessageType.QUERY)
    assert order.metadata.src_node_id == SUPERLINK_NODE_ID
    with pytest.raises(LinkError, match="only for itself"):
        a.push(order)
    misdirected = answer(to_a)
    misdirected.metadata.__dict__["_reply_to_message_id"] = to_b.metadata.message_id
    a.push(misdirected)
    assert coordinator.grid.pull_messages(sent) == []
    assert len(coordinator.links.mailbox.requests) == 2


def test_a_malformed_push_is_refused_and_an_error_is_passed_on(coordinator):
    site = coordinator.site("a")
    sent = coordinator.grid.push_messages(requests_for(coordinator))
    request = site.pull()
    with pytest.raises(LinkError, match="well-formed"), site._calling():
        site._fleet.PushMessages(PushMessagesRequest(node=site._node))
    site.push(Message(Error(1, "broken"), reply_to=request))
    assert [reply.has_error() for reply in coordinator.grid.pull_messages(sent)] == [True]


def test_unknown_and_revoked_keys_are_refused(coordinator):
    with pytest.raises(ShutOutError, match="not enrolled"):
        coordinator.connect().activate()
    site = coordinator.site("a")
    coordinator.registry.revoke("a")
    for call in (site.activate, site.pull, lambda: site.check_in(CheckIn()), site.next_ending):
        with pytest.raises(ShutOutError, match="revoked"):
            call()


def test_unsigned_requests_are_refused_before_their_body(coordinator):
    for path in ROUTES.keys() - {GREET}:
        assert status_of(coordinator, path, content_length="1000") == 401


def test_oversized_and_unsized_bodies_are_refused(coordinator):
    assert status_of(coordinator, PUSH, content_length=str(MAX_BODY_BYTES + 1)) == 413
    for path in (GREET, ENROL, ENDING, PULL):
        assert status_of(coordinator, path, content_length=str(2**20)) == 413
    assert status_of(coordinator, PUSH, transfer_encoding="chunked") == 411


def test_no_other_route_of_flower_answers(coordinator):
    others = {path for _, path in PROTOBUF_REQUEST_TYPES} - ROUTES.keys()
    assert {"/v1/control/start-run", "/v1/runtime/get-nodes", "/v1/fleet/get-fab"} <= others
    assert {status_of(coordinator, path) for path in others} == {404}
    assert {status_of(coordinator, path, "GET") for path in ("/", "/docs", GREET)} == {404}


def test_there_is_no_answer_without_tls(coordinator):
    with closing(http.client.HTTPConnection(coordinator.address)) as client:
        client.request("POST", GREET)
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            client.getresponse()


def test_a_site_trusts_only_the_pinned_authority(coordinator, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(coordinator.folder.authority_file))
    with pytest.raises(CertificateError, match="does not come from the CA"):
        coordinator.connect(authority=Authority.create().pem.decode()).greet()


def test_a_wrong_clock_is_refused(coordinator, monkeypatch):
    site = coordinator.site("a")
    soon = datetime.now(UTC) + timedelta(minutes=10)
    monkeypatch.setattr("flwr.supernode.node_auth_http_interceptor.now", lambda: soon)
    with pytest.raises(SignatureError):
        site.activate()


def test_a_site_refuses_an_oversized_answer(coordinator, monkeypatch):
    site = coordinator.site("a")
    coordinator.grid.push_messages(requests_for(coordinator, bytes(2000)))
    monkeypatch.setattr("fedpm_client.link.fleet.MAX_BODY_BYTES", 1000)
    with pytest.raises(LinkError, match="larger than 1000"):
        site.pull()


def test_nothing_is_sent_when_the_app_raises_and_a_lost_reply_is_sent_again(
    coordinator, pool, monkeypatch
):
    site, app, calls, pushed = coordinator.site("a"), ClientApp(), [], []

    @app.query()
    def respond(request, _):
        calls.append(request)
        if len(calls) == 1:
            raise OSError("a secret path")
        return answer(request)

    def lose_the_first(reply, push=site.push):
        pushed.append(reply)
        if len(pushed) == 1:
            raise LinkError("The line dropped.")
        push(reply)

    monkeypatch.setattr(site, "push", lose_the_first)
    loop = pool.submit(SiteLoop(site, app, Clerk()).run)
    replies = exchange(coordinator)
    coordinator.registry.revoke("a")
    coordinator.links.drop_revoked()
    assert isinstance(loop.exception(timeout=120), ShutOutError)
    assert [unwrap(reply) for reply in replies + pushed] == [b"pong"] * 3
    assert len(calls) == 2


def test_a_site_goes_through_https_proxy(coordinator, monkeypatch):
    tunnels = []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            tunnels.append(self.path)
            self.send_response_only(200)
            self.end_headers()
            with socket.create_connection(coordinator.folder.settings().sites_endpoint) as far:
                other = {self.connection: far, far: self.connection}
                with suppress(OSError):
                    while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                        other[end].sendall(data)

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        with coordinator.site("a"):
            assert tunnels == [coordinator.address]
