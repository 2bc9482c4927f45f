import shutil

import pytest
from playwright.sync_api import sync_playwright

from fedpm.results import finished
from tests.report.firefox import firefox_tab


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"install {names[0]}")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium", "chromium-browser"))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_tab(
        installed("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")
    ) as tab:
        yield tab


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from disk. The test fails on any console message or network request."""
    contexts, faults, requests = [], [], []
    path = tmp_path / "report.html"

    def open_report(outcome, write=None, **device):
        path.write_bytes(
            write(outcome) if write else finished(outcome).report_files()["report.html"]
        )
        contexts.append(context := browser.new_context(offline=True, **device))
        context.on("console", lambda message: faults.append(message.text))
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
    assert {url for url in requests if not url.startswith("blob:")} == {path.as_uri()}
