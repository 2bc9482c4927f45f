import shutil

import pytest
from playwright.sync_api import sync_playwright

from fedpm.results import finished


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if found is None:
        pytest.skip("install Chromium to test the report in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from disk. The test fails on any console message or network request."""
    context = browser.new_context(offline=True)
    faults, requests = [], []
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda failure: faults.append(failure.error))
    context.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def open_report(outcome, write=lambda outcome: finished(outcome).report_files()["report.html"]):
        path.write_bytes(write(outcome))
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert faults == []
    assert {url for url in requests if not url.startswith("blob:")} == {path.as_uri()}
