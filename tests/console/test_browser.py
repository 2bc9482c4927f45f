"""The console in Chromium, on a real coordinator with two real sites."""

import re
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

import fedpm
from fedpm_client.deployment.enrolment import enrol
from fedpm_client.privacy.approval import Approvals
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.kinds import KINDS
from fedpm_shared.settings.reading import ReadOptions
from tests.deployment.processes import HELD_SITE, Deployment, write_log

SITES = ("north", "Zürich")
AWKWARD = "<img src=x onerror=alert(1)></script>"
QUICK = {"Population": "4", "Generations": "1", "Max size": "30"}


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with closing(Deployment(tmp_path_factory.mktemp("console"), HELD_SITE)) as deployment:
        yield deployment
        assert not any("Traceback" in deployment.output(name) for name in deployment.running)


@pytest.fixture
def open_page(browser, deployment):
    """The test fails on a script's error, a blocked resource or a request to anywhere else."""
    address, contexts, faults = deployment.folder.settings().console_address, [], []

    expect.set_options(timeout=120_000)

    def watch(context):
        context.set_default_timeout(120_000)
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        own = (address, "blob:")
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        context.on(
            "dialog", lambda box: box.accept() if box.type == "confirm" else faults.append(box)
        )

    def open_page(link):
        contexts.append(context := browser.new_context(base_url=address))
        watch(context)
        (page := context.new_page()).goto(link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def submit(page, kind, fields):
    page.goto("/")
    page.get_by_role("link", name=kind, exact=True).click()
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    press(page, "Submit")
    page.wait_for_url(re.compile(rf"/jobs/{kind.lower()}-\w+$"))
    return page.url.rpartition("/")[2]


def invite_and_start(admin, deployment):
    admin.get_by_role("link", name="Sites", exact=True).click()
    for seed, name in enumerate(SITES):
        admin.get_by_label("Name").fill(name)
        with admin.expect_download() as invite:
            press(admin, "Download the invite")
        assert invite.value.suggested_filename == f"{name}.invite"
        log = write_log(deployment.root / f"{name}.csv", seed)
        log.write_text(log.read_text().replace("ship", AWKWARD))
        enrol(deployment.site(name), Invite.read(invite.value.path()), log, ReadOptions())
        deployment.start(name)
    expect(admin.get_by_text("connected", exact=True)).to_have_count(2)


def new_analyst(admin, open_page):
    admin.goto("/tokens")
    admin.get_by_label("Name").fill("ana@north.example")
    admin.get_by_label("Role").select_option("analyst")
    press(admin, "Add")
    analyst = open_page("/sites")
    analyst.get_by_label("Token").fill(admin.inner_text("#new-token"))
    press(analyst, "Sign in")
    expect(analyst.get_by_role("heading", name="Sites")).to_be_visible()
    expect(analyst.get_by_text(re.compile("Revoke|Tokens|Invite"))).to_have_count(0)
    return analyst


def assert_report_is_sandboxed(page):
    report = page.frame_locator("iframe")
    expect(report.locator("svg text", has_text="onerror").first).to_be_attached()
    page.goto(f"{page.url}/report")
    assert page.evaluate("origin") == "null"
    assert page.evaluate("try { document.cookie } catch (error) { error.name }") == "SecurityError"
    page.go_back()


def assert_fits_every_width(page, paths):
    for path in paths:
        page.goto(path)
        for width in (360, 1366):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_from_the_first_invite_to_a_report_and_a_revocation(deployment, open_page, tmp_path):
    admin = open_page(deployment.operator.sign_in_link())
    invite_and_start(admin, deployment)
    analyst = new_analyst(admin, open_page)

    with deployment.holding("north", "join") as reached:
        cancelled = submit(analyst, "Discover", QUICK)
        reached()
        expect(analyst.locator("li", has_text="north")).to_contain_text("working")
        admin.goto("/")
        expect(admin.locator("#queue")).to_contain_text("by ana@north.example")
        press(analyst, "Cancel")
        expect(admin.locator("#recent")).to_contain_text("cancelled")

    north = deployment.site("north")
    policy = north.policy().model_copy(update={"approve_jobs": True})
    north.policy_file.write_text(policy.to_toml())
    job = submit(analyst, "Discover", QUICK)
    expect(analyst.locator("li", has_text="north")).to_contain_text("awaiting approval")
    assert Approvals(north.store()).waiting()[job].submitter == "ana@north.example"
    forms = [f"/jobs/new/{kind}" for kind in KINDS]
    deployment.operator.invite("a" * 64)
    jobs = [f"/jobs/{job}", f"/jobs/{cancelled}"]
    assert_fits_every_width(admin, ["/", "/jobs", "/sites", "/tokens", "/nowhere", *jobs, *forms])
    Approvals(north.store()).decide(job, approve=True)

    assert_report_is_sandboxed(analyst)
    with analyst.expect_download() as download:
        analyst.get_by_role("link", name="Download the result").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(tmp_path)
    assert fedpm.load(tmp_path / job).outcome == deployment.operator.fetch(job)

    admin.goto("/sites")
    press(admin, "Revoke Zürich")
    assert deployment.running.pop("Zürich").wait(timeout=120) == 2
    analyst.goto("/")
    admin.goto("/tokens")
    press(admin, "Revoke ana@north.example")
    expect(analyst.get_by_role("alert")).to_have_text("The token has been revoked.")

    admin.goto("/")
    deployment.stop("coordinator")
    expect(admin.get_by_role("alert")).to_contain_text("does not answer")
