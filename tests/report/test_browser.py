"""The training report in headless Chromium."""

import re

from playwright.sync_api import expect

from tests.maps.samples import AWKWARD_SITE
from tests.report.samples import scores, training


def test_training_leads_with_the_verdict(visit):
    page = visit(training(sites=[AWKWARD_SITE, "south", "west"]))
    expect(page.locator("main > section").first).to_contain_text(re.compile(r"help us\?\s+Yes\."))
    expect(page.locator("#by-site")).to_contain_text(AWKWARD_SITE)
    drawn = "Object.values(Chart.instances).map((chart) => chart.data.datasets[0].data.length)"
    assert page.evaluate(drawn) == [2, 10, 10, 10, 10]


def test_a_private_job_shows_the_little_that_it_has(visit):
    hidden = {"cases": None, "tie_share": None, "unnamed_share": None, "activities": []}
    outcome = training(
        protections={"min_cases": 5, "secure_aggregation": True, "epsilon": 3, "delta": 1e-5},
        sites=["north"],
        metrics={"federated": scores(0.7)},
        rounds=[{"round": 1, "bytes_up": 1, "bytes_down": 1}],
        prefix_bands=[],
    )
    outcome.result.sites[0] = outcome.result.sites[0].model_copy(update=hidden)
    text = visit(outcome).locator("body").inner_text()
    assert "gets 70% of next activities right" in text
    assert "ε = 3" in text
    assert "None" not in text
