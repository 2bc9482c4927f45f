"""The report in headless Chromium."""

import re
from itertools import permutations
from xml.etree.ElementTree import parse

import pytest
from playwright.sync_api import expect

from fedpm.discovery import report as discovery_report
from fedpm.discovery.process_model import ProcessModel
from fedpm.results import finished
from tests.maps.samples import AWKWARD, AWKWARD_SITE, ORDERS, discovery
from tests.report.samples import scores, training

expect.set_options(timeout=30_000)


def settled(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
    return page


def slide(page, slider, *keys):
    for key in keys:
        page.get_by_label(slider, exact=True).and_(page.locator("input")).press(key)
    return settled(page)


def node(page, name):
    return page.locator("#map .node", has_text=name)


def captions(page):
    return sorted(page.locator("#map .edge text").all_text_contents())


def test_the_detail_slider_walks_the_front(visit):
    page = settled(visit(discovery(ORDERS)))
    expect(node(page, "Bill")).to_have_count(1)
    slide(page, "Detail", "ArrowRight")
    expect(node(page, "Bill")).to_have_count(2)
    expect(page.locator("#relevance")).to_have_text("4")
    assert page.evaluate("Chart.getChart('front').data.datasets[0].data[0].y") == 4
    page.get_by_role("button", name="Back to the selected model").click()
    expect(node(page, "Bill")).to_have_count(1)
    page.locator("#front").click(position={"x": 60, "y": 40})
    expect(page.locator("#model-file")).to_have_text("models/00.sdfa")


@pytest.mark.parametrize("view", ["frequency", "time"])
def test_the_page_draws_what_python_draws(visit, tmp_path, view):
    def appearance(svg):
        marks = ("fill", "stroke", "stroke-width")
        return {
            group.get("id"): [
                ((part.text or "").strip(), *map(part.get, marks))
                for part in group
                if part.tag.endswith(("path", "polygon", "ellipse", "text"))
            ]
            for group in parse(svg).findall(".//{*}g[@class='graph']/{*}g")
        }

    outcome = discovery([*ORDERS, ["Order"]])
    page = slide(visit(outcome), "Detail", "End")
    page.locator("label", has_text=view).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    ProcessModel.all_of(outcome)[-1].export(tmp_path / "map.svg", view)
    assert appearance(download.value.path()) == appearance(tmp_path / "map.svg")


def test_views_switch_by_keyboard(visit):
    page = settled(visit(discovery(ORDERS)))
    assert "100" in captions(page)
    page.get_by_label("Frequency").press("ArrowRight")
    assert set(captions(page)) == {"", "1 h", "3 d"}


def test_hidden_activities_pass_their_cases_and_waits_on(visit):
    traces = [["Order", "Close"]] * 30 + [["Order", "Check", "Check", "Close"]] * 10
    page = slide(settled(visit(discovery(traces))), "Activities", "ArrowLeft")
    expect(node(page, "Check")).to_have_count(0)
    assert captions(page) == ["40", "40", "40"]
    node(page, "Order").hover()
    expect(page.locator("#tooltip")).to_contain_text("→ Close100%3 d")
    page.locator("#map .edge.near text").last.hover()
    expect(page.locator("#tooltip")).to_contain_text("Through hidden activities25%")


def test_a_tangled_map_opens_on_its_main_paths(visit):
    tangle = [list(trace) for trace in permutations("abcdefghij", 2)]
    page = settled(visit(discovery([list("abcdefghij")] * 100 + tangle, memories=[1])))
    expect(page.locator("#arcs-shown")).to_contain_text("of 110")
    assert 60 <= page.locator("#map .edge").count() < 70
    slide(page, "Arcs", "End")
    expect(page.locator("#map .edge")).to_have_count(110)
    slide(page, "Arcs", "Home")
    expect(page.locator("#map .edge")).to_have_count(11)


def test_search_marks_matches_and_visits_them(visit):
    page = slide(visit(discovery(ORDERS)), "Detail", "End")
    page.get_by_role("searchbox").fill("bil")
    expect(page.locator("#map .found")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.locator("#matches")).to_have_text("1 of 2")
    expect(page.locator("#tooltip")).to_contain_text("100 times over its 2 places")


def test_a_likely_path_is_shown_on_the_map(visit):
    page = slide(visit(discovery(ORDERS)), "Detail", "Home")
    page.get_by_role("button", name="Show path 1 ").click()
    path = page.locator("#paths li").first.locator("bdi").all_text_contents()
    expect(page.locator("#map .edge.path")).to_have_count(len(path) + 1)


def test_zoom_and_pan(visit):
    page = settled(visit(discovery(ORDERS)))
    width = page.locator("#map svg").bounding_box()["width"]
    for _ in range(4):
        page.locator("#map").press("+")
    zoomed = page.locator("#map svg").bounding_box()
    assert zoomed["width"] > 2 * width
    page.mouse.move(500, 300)
    page.mouse.down()
    page.mouse.move(500, 400, steps=4)
    assert page.locator("#map svg").bounding_box()["y"] == pytest.approx(zoomed["y"] + 100)


def test_awkward_names_stay_text(visit):
    page = settled(visit(discovery([AWKWARD] * 5, sites=[AWKWARD_SITE], notes=AWKWARD)))
    for key in ("Shift", "End"):
        slide(page, "Detail", key)
        assert set(AWKWARD) <= set(page.locator("#map text").all_text_contents())
    node(page, "</script>").hover()
    expect(page.locator("#tooltip strong")).to_have_text("</script><b>R&D")
    assert page.locator("#paths bdi").all_text_contents() == AWKWARD
    expect(page.locator("#site-fits")).to_contain_text(AWKWARD_SITE)


def test_the_page_draws_a_map_that_the_job_had_no_time_for(visit, monkeypatch):
    monkeypatch.setattr(discovery_report, "LAYOUT_SECONDS", 1e-6)
    assert "map.svg" not in discovery_report.discovery_files(discovery(ORDERS))
    expect(node(visit(discovery(ORDERS)), "Bill")).to_have_count(1)


def test_a_layout_that_takes_too_long_is_ended(visit):
    page = settled(visit(discovery(ORDERS)))
    page.evaluate("() => { const set = setTimeout; window.setTimeout = (run) => set(run, 0); }")
    slide(page, "Detail", "End")
    expect(page.locator("#status")).to_contain_text("too tangled")
    slide(page, "Detail", "ArrowLeft")
    expect(node(page, "Bill")).to_have_count(1)


def test_the_report_works_inside_a_notebook(visit):
    page = visit(
        discovery(ORDERS),
        lambda outcome: b"\xef\xbb\xbf" + finished(outcome)._repr_html_().encode(),
    )
    report = slide(page.frame_locator("iframe"), "Detail", "End")
    expect(node(report, "Bill")).to_have_count(2)


@pytest.mark.parametrize("outcome", [discovery(ORDERS), training()], ids=["discover", "train"])
def test_a_phone_needs_no_sideways_scrolling(visit, outcome):
    page = visit(outcome)
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_training_leads_with_the_verdict(visit):
    page = visit(training(sites=[AWKWARD_SITE, "south", "west"]))
    expect(page.locator("main > section").first).to_contain_text(re.compile(r"help us\?\s+Yes\."))
    expect(page.locator("#by-site")).to_contain_text(AWKWARD_SITE)
    drawn = "Object.values(Chart.instances).map((chart) => chart.data.datasets[0].data.length)"
    assert page.evaluate(drawn) == [10, 10, 10, 2]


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
