"""The map and its controls, in headless Chromium."""

from itertools import permutations
from xml.etree.ElementTree import parse

import pytest
from playwright.sync_api import expect

from fedpm.report import explorer
from fedpm.results import finished
from tests.maps.samples import AWKWARD, AWKWARD_SITE, ORDERS, discovery
from tests.report.pages import PHONE, arcs, node, on_the_map, settled, slide, view

PAIRS = [list(pair) for n, pair in enumerate(permutations("abcdefghij", 2)) for _ in range(n + 1)]
TANGLE = [list("abcdefghij")] * 500 + PAIRS


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    return started.value.path()


def test_the_detail_slider_walks_the_front(visit):
    page = view(visit(discovery(ORDERS)), "Model")
    expect(node(page, "Bill")).to_have_count(1)
    slide(page, "Detail", "ArrowRight")
    expect(node(page, "Bill")).to_have_count(2)
    expect(page.locator("#relevance")).to_have_text("4")

    def click(series, point):
        at = f"Chart.getChart('front').getDatasetMeta({series}).data[{point}].getCenterPoint()"
        page.locator("#front").click(position=page.evaluate(at))
        page.wait_for_timeout(100)

    click(1, 0)
    expect(page.locator("#model-file")).to_have_text("models/00.sdfa")
    assert page.locator("#map [stroke-dasharray]").count()
    slide(page, "Detail", "End")
    click(2, 0)
    expect(page.locator("#model-file")).to_have_text("models/02.sdfa")


@pytest.mark.parametrize(("name", "kind"), [("Counts", "frequency"), ("Waits", "time")])
def test_the_page_draws_what_python_draws(visit, tmp_path, name, kind):
    def appearance(svg):
        return {
            group.get("id"): [
                ((part.text or "").strip(), *map(part.get, ("fill", "stroke", "stroke-width")))
                for part in group
                if part.tag.endswith(("path", "polygon", "ellipse", "text"))
            ]
            for group in parse(svg).findall(".//{*}g[@class='graph']/{*}g")
        }

    outcome = discovery(TANGLE, memories=[1])
    page = view(visit(outcome, viewport={"width": 2400, "height": 900}), name)
    finished(outcome).observed.export(tmp_path / "map.svg", kind)
    assert appearance(download(page)) == appearance(tmp_path / "map.svg")


def test_the_arcs_slider_goes_strictly_by_count(visit):
    page = slide(settled(visit(discovery(TANGLE, memories=[1]))), "Arcs", "End")
    every = sorted(int(text) for text in on_the_map(page)[1].values())
    assert len(every) == 110
    for key, shown in (("ArrowLeft", 109), ("Home", 1), ("ArrowRight", 2), ("PageUp", 13)):
        drawn = on_the_map(slide(page, "Arcs", key))[1]
        assert sorted(map(int, drawn.values())) == every[-shown:]


def test_a_tangle_opens_whole_and_readable_on_a_laptop(visit):
    page = settled(visit(discovery(TANGLE, memories=[1]), viewport={"width": 1280, "height": 720}))
    assert page.locator("#map").evaluate("(map) => map.scrollWidth <= map.clientWidth")
    assert page.locator("#map").evaluate("(map) => map.scrollHeight <= map.clientHeight")
    sizes = "(texts) => texts.map((text) => text.getAttribute('font-size') * text.getCTM().a)"
    assert min(page.locator("#map text").evaluate_all(sizes)) >= 11


def test_choices_outlast_a_change_of_model_until_reset(visit):
    page = view(visit(discovery(ORDERS)), "Model")
    slide(page, "Activities", "ArrowLeft").get_by_role("button", name="Fit").click()
    slide(page, "Detail", "End")
    expect(node(page, "Check")).to_have_count(0)
    assert page.locator("#map").evaluate("(map) => map.style.height") == ""
    page.get_by_role("button", name="Reset").click()
    assert on_the_map(page)[0]["Check"] == "20"


def test_search_reveals_a_hidden_activity_and_visits_matches(visit):
    page = slide(settled(visit(discovery(ORDERS))), "Activities", "ArrowLeft")
    page.get_by_role("searchbox").fill("chec")
    expect(page.locator("#matches")).to_have_text("1 found")
    assert {("Order", "Check"), ("Check", "Ship")} <= on_the_map(page)[1].keys()
    page.keyboard.press("Enter")
    expect(page.locator("#matches")).to_have_text("1 of 1")
    expect(page.locator("#tooltip")).to_contain_text("Events20")


def test_a_shown_variant_outlasts_dragging_and_is_downloaded(visit):
    page = slide(settled(visit(discovery(ORDERS))), "Arcs", "Home")
    page.get_by_role("button", name="Show variant 2 ").click()
    chosen = page.locator("#map .edge.chosen[id^=a]")
    expect(chosen).to_have_count(5)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(320, 350, steps=3)
    page.mouse.up()
    expect(chosen).to_have_count(5)
    # Asked for before the new map is drawn.
    page.get_by_label("Arcs", exact=True).press("End")
    groups = [one for one in parse(download(page)).iterfind(".//{*}g") if one.get("id")[0] == "a"]
    assert (len(groups), sum("opacity" not in one.attrib for one in groups)) == (11, 5)


def test_the_keyboard_reaches_every_arc_and_its_wait(visit):
    page = settled(visit(discovery(ORDERS)))
    page.get_by_label("Counts").press("ArrowRight")
    settled(page).locator("#map").focus()
    told = []
    for _ in range(arcs(page).count() + 7):
        page.keyboard.press("Tab")
        told.append(page.locator("#tooltip").inner_text())
    assert sum("→" in text for text in told) == 11
    assert any(text.startswith("Bill → Close") and "Median wait\t3 d" in text for text in told)
    page.keyboard.press("Escape")
    expect(page.locator("#after-map")).to_be_focused()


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


def test_on_a_phone_pinch_zooms_and_controls_are_large_and_stay_put(visit):
    page = settled(visit(discovery(ORDERS), **PHONE))
    slider = page.get_by_label("Activities", exact=True).and_(page.locator("input"))
    place = slider.bounding_box()
    slider.tap(position={"x": 100, "y": 22})
    expect(node(page, "Check")).to_have_count(0)
    assert slider.bounding_box() == place
    for control in page.locator("#explorer :is(button, #views label, [type=range]):visible").all():
        assert min(control.bounding_box()["width"], control.bounding_box()["height"]) >= 44
    width, touch = (
        page.locator("#map svg").bounding_box()["width"],
        page.context.new_cdp_session(page),
    )
    for kind, apart in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60)):
        fingers = [{"x": 180 + side * apart, "y": 600} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_timeout(200)
    assert page.locator("#map svg").bounding_box()["width"] == pytest.approx(2 * width, rel=0.02)


def test_awkward_names_stay_text(visit):
    page = visit(discovery([AWKWARD] * 5, sites=[AWKWARD_SITE], notes=AWKWARD))
    for name in ("Counts", "Model"):
        texts = " ".join(view(page, name).locator("#map text").all_text_contents())
        assert all(awkward in texts for awkward in AWKWARD)
    node(page, "</script>").hover()
    expect(page.locator("#tooltip strong")).to_have_text("</script><b>R&D")
    assert page.locator("#variants bdi").all_text_contents() == AWKWARD
    expect(page.locator("#site-fits")).to_contain_text(AWKWARD_SITE)


def test_the_page_draws_a_map_that_the_job_had_no_time_for(visit, monkeypatch):
    monkeypatch.setattr(explorer, "LAYOUT_SECONDS", 1e-6)
    assert "map.svg" not in finished(discovery(ORDERS)).report_files()
    expect(node(visit(discovery(ORDERS)), "Bill")).to_have_count(1)


def test_a_layout_that_takes_too_long_is_ended(visit):
    page = view(visit(discovery(ORDERS)), "Model")
    page.evaluate("() => { const set = setTimeout; window.setTimeout = (run) => set(run, 0); }")
    slide(page, "Detail", "End")
    expect(page.locator("#status")).to_contain_text("too tangled")
    slide(page, "Detail", "ArrowLeft")
    expect(node(page, "Bill")).to_have_count(1)


def test_a_result_with_no_measured_figures_opens_on_its_model(visit):
    page = settled(visit(discovery(ORDERS, observed=None)))
    assert page.locator("#views label").all_inner_texts() == ["Model"]
    expect(page.locator("#map")).to_contain_text("60%")


def test_the_report_works_inside_a_notebook(visit):
    page = visit(
        discovery(ORDERS),
        lambda outcome: b"\xef\xbb\xbf" + finished(outcome)._repr_html_().encode(),
    )
    report = slide(view(page.frame_locator("iframe"), "Model"), "Detail", "End")
    expect(node(report, "Bill")).to_have_count(2)
