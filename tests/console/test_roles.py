"""Every route of the console and every call of the API, under each role and with none."""

from types import SimpleNamespace

import grpc
import pytest

from fedpm.web.app import ROUTERS
from fedpm_server.deployment.access.roles import ForbiddenError, UnknownCallerError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.wire import operator_pb2 as api
from fedpm_shared.wire.operator_pb2_grpc import OperatorStub
from tests.console.visitor import Visitor

ANYONE, VIEWER, ANALYST, ADMINISTRATOR = range(4)
CALLERS = {"nobody": 0, "revoked": 0, "viewer": 1, "analyst": 2, "administrator": 3}

# The least role, the job that the route is tried on, and its form.
ROUTES = {
    "GET /health": (ANYONE, "", {}),
    "GET /": (VIEWER, "", {}),
    "GET /metrics": (VIEWER, "", {}),
    "GET /jobs": (VIEWER, "", {}),
    "GET /jobs/{job}": (VIEWER, "queued", {}),
    "GET /jobs/{job}/report": (VIEWER, "finished", {}),
    "GET /jobs/{job}/result": (VIEWER, "finished", {}),
    "GET /sites": (VIEWER, "", {}),
    "GET /jobs/new/{kind}": (ANALYST, "", {}),
    "POST /jobs/new/{kind}": (ANALYST, "", {}),
    "POST /jobs/{job}/cancel": (ANALYST, "queued", {}),
    "POST /jobs/{job}/resume": (ANALYST, "failed", {}),
    "POST /jobs/{job}/repeat": (ANALYST, "finished", {}),
    "POST /sites/invite": (ADMINISTRATOR, "", {"name": "new"}),
    "POST /sites/readmit": (ADMINISTRATOR, "", {"name": "held"}),
    "POST /sites/revoke": (ADMINISTRATOR, "", {"name": "a"}),
    "GET /tokens": (ADMINISTRATOR, "", {}),
    "POST /tokens": (ADMINISTRATOR, "", {"name": "new", "role": "viewer"}),
    "POST /tokens/revoke": (ADMINISTRATOR, "", {"name": "other"}),
    "POST /sign-out": (VIEWER, "", {}),
}
WAYS_IN = {"GET /sign-in", "POST /sign-in"}


def calls(jobs):
    return {
        "Watch": (VIEWER, api.JobName(id=jobs["finished"])),
        "List": (VIEWER, api.Everything()),
        "Fetch": (VIEWER, api.JobName(id=jobs["finished"])),
        "Connected": (VIEWER, api.Everything()),
        "ListSites": (VIEWER, api.Everything()),
        "SignIn": (VIEWER, api.Everything()),
        "Submit": (ANALYST, api.Submission(settings='{"kind": "discover"}')),
        "Cancel": (ANALYST, api.JobName(id=jobs["queued"])),
        "Resume": (ANALYST, api.JobName(id=jobs["failed"])),
        "InviteSite": (ADMINISTRATOR, api.Invitation(site="new", hours=1)),
        "ReadmitSite": (ADMINISTRATOR, api.Name(name="held")),
        "RevokeSite": (ADMINISTRATOR, api.Name(name="a")),
        "AddToken": (ADMINISTRATOR, api.TokenStatus(name="new", role="viewer")),
        "RevokeToken": (ADMINISTRATOR, api.Name(name="other")),
        "ListTokens": (ADMINISTRATOR, api.Everything()),
        "Backup": (ADMINISTRATOR, api.Everything()),
    }


@pytest.fixture
def scene(coordinator, result_files):
    """Something for each route and call to succeed on."""
    coordinator.site("held")
    coordinator.registry.hold_all()
    coordinator.site("a")
    roles = {name: name for name in ("viewer", "analyst", "administrator")}
    roles |= {"revoked": "administrator", "other": "analyst"}
    tokens = {name: coordinator.operations.add_token(name, role) for name, role in roles.items()}
    analyst = coordinator.as_holder_of(tokens["analyst"])
    jobs = {
        state: analyst.submit(DiscoverSettings(), Membership())[0].id
        for state in ("queued", "failed", "finished")
    }
    coordinator.history.move(jobs["failed"], "failed")
    coordinator.history.keep_result(jobs["finished"], result_files)
    visitors = {name: Visitor(coordinator, tokens.get(name)) for name in CALLERS}
    coordinator.operations.revoke_token("revoked")
    return SimpleNamespace(tokens=tokens, jobs=jobs, visitors=visitors)


def state_of(coordinator):
    operations = coordinator.operations
    return operations.jobs(), operations.tokens(), coordinator.registry.sites()


def visit(visitor, route, scene, **options):
    method, path = route.split()
    _, job, fields = ROUTES[route]
    path = path.format(job=scene.jobs.get(job), kind="discover")
    return visitor.get(path) if method == "GET" else visitor.send_form(path, fields, **options)


@pytest.mark.parametrize("caller", CALLERS)
def test_every_route(coordinator, scene, caller):
    declared = (route for router in ROUTERS for route in router.routes)
    assert {f"{m} {r.path}" for r in declared for m in r.methods} == {*ROUTES, *WAYS_IN}
    for route, (least, *_) in ROUTES.items():
        before, status = (
            state_of(coordinator),
            visit(scene.visitors[caller], route, scene).status_code,
        )
        if CALLERS[caller] >= least:
            assert status in (200, 303), route
            changes = route.startswith("POST") and route != "POST /sign-out"
            assert (state_of(coordinator) != before) == changes, route
        else:
            assert status == (403 if CALLERS[caller] else 401), route
            assert state_of(coordinator) == before, route


@pytest.mark.parametrize("caller", CALLERS)
def test_every_call(coordinator, scene, caller):
    methods = api.DESCRIPTOR.services_by_name["Operator"].methods_by_name
    assert set(methods) == set(calls(scene.jobs))
    metadata = [("authorization", f"Bearer {scene.tokens[caller]}")] if caller != "nobody" else []
    trusted = grpc.ssl_channel_credentials(coordinator.folder.authority())
    refusal = grpc.StatusCode["PERMISSION_DENIED" if CALLERS[caller] else "UNAUTHENTICATED"]
    with grpc.secure_channel(coordinator.operator_address, trusted) as channel:
        for name, (least, request) in calls(scene.jobs).items():
            before, code = state_of(coordinator), None
            try:
                answer = getattr(OperatorStub(channel), name)(request, metadata=metadata)
                assert not methods[name].server_streaming or list(answer)
            except grpc.RpcError as error:
                code = error.code()
                assert state_of(coordinator) == before, name
            assert code == (None if CALLERS[caller] >= least else refusal), name


@pytest.mark.parametrize(
    "forgery",
    [
        {"proof": ""},
        {"proof": "of another session"},
        {"headers": {"sec-fetch-site": "cross-site"}},
        {"headers": {"sec-fetch-site": "same-site"}},
        {"headers": {"origin": "http://127.0.0.1:1"}},
        {"headers": {"origin": "null"}},
    ],
)
def test_no_forged_form_changes_anything(coordinator, scene, forgery):
    visitor, before = scene.visitors["administrator"], state_of(coordinator)
    if "proof" in forgery:
        visitor.proof = forgery["proof"] and scene.visitors["viewer"].proof
    for route in (route for route in ROUTES if route.startswith("POST")):
        assert visit(visitor, route, scene, headers=forgery.get("headers")).status_code == 403
    assert state_of(coordinator) == before and visitor.get("/").status_code == 200


def test_an_analyst_steers_only_their_own_jobs(coordinator, scene):
    other = coordinator.as_holder_of(scene.tokens["other"])
    for call, state in ((other.cancel, "queued"), (other.resume, "failed")):
        with pytest.raises(ForbiddenError, match="Only analyst or an administrator"):
            call(scene.jobs[state])


def test_revoking_a_token_ends_its_watch_and_its_links(coordinator, scene):
    viewer = coordinator.as_holder_of(scene.tokens["viewer"])
    link, watch = viewer.sign_in_link(), viewer.follow(scene.jobs["queued"], lambda: True)
    next(watch)
    coordinator.operations.revoke_token("viewer")
    with pytest.raises(UnknownCallerError):
        next(watch)
    assert Visitor(coordinator).get(link).status_code == 401
