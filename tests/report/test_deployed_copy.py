"""A site's own copy of a deployed measurement, in a browser."""

import json
from contextlib import closing
from importlib.resources import files

import pytest
from playwright.sync_api import expect

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm_shared.settings.measuring import MeasureSettings
from tests.deployment.conftest import no_proxy  # noqa: F401
from tests.deployment.processes import Deployment, eventually
from tests.measuring.oracle import cases_of
from tests.measuring.test_figures import assert_exact
from tests.report.pages import on_the_map, settled, view


def test_a_site_reads_its_own_standing_which_the_coordinator_never_has(visit, tmp_path):
    logs = {name: tmp_path / f"{name}.csv" for name in ("factory", "office", "warehouse")}
    for name, frame in generate_sites().items():
        frame.write_csv(logs[name])
    with closing(Deployment(tmp_path)) as deployment:
        deployment.add_sites(logs)
        job = deployment.operator.submit(MeasureSettings(rules=files("fedpm.demo") / "rules.toml"))
        central = deployment.result(job).result
        copy = deployment.site("factory").results / job
        eventually((copy / "report.html").exists)
    assert [(site.own, site.others, site.findings) for site in central.sites] == [
        (None, None, [])
    ] * 3
    assert central.all.cases == pytest.approx(1500, rel=0.05)

    stored = json.loads((copy / "result.json").read_text())
    assert [site["name"] for site in stored["sites"]] == ["factory"]
    standing = fedpm.load(copy).sites["factory"]
    assert_exact(standing.own.figures, cases_of(fedpm.read_log(logs["factory"])))
    assert standing.others.figures.cases == pytest.approx(750, rel=0.06)

    page = settled(visit(None, lambda _: (copy / "report.html").read_bytes()))
    expect(page.locator(".verdict")).to_contain_text("Your cases take")
    expect(page.locator(".standing li").first).to_contain_text("more between “")
    expect(page.locator("#map")).to_contain_text("less the same for the others")
    expect(page.locator("#totals")).to_contain_text("estimated from a random sample")
    assert on_the_map(view(page, "Counts"))[0]["Start"] == "750"
