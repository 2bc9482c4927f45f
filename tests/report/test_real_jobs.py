"""The reports of real jobs: are their numbers true, and can every reader read them?"""

import json
import shutil
import subprocess
from importlib.resources import files

import pytest
from playwright.sync_api import expect

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm.wording import TIME_UNITS
from tests.measuring.oracle import cases_of, plain_figures
from tests.report.pages import PHONE, on_the_map, rows, settled, slide, view

KINDS = ["measure", "discover", "train"]


@pytest.fixture(scope="module")
def logs():
    return {name: fedpm.read_log(frame) for name, frame in generate_sites(600).items()}


@pytest.fixture(scope="module")
def jobs(logs):
    quiet = {"progress": False, "min_cases": 1}
    names = sorted({name for log in logs.values() for name in log.to_polars()["activity"]})
    return {
        "measure": fedpm.measure(logs, rules=files("fedpm.demo") / "rules.toml", **quiet),
        "discover": fedpm.discover(logs, population=4, generations=1, **quiet),
        "train": fedpm.train(logs, rounds=2, epsilon=3, activities=names, progress=False),
    }


def number(text):
    return int(text.replace(",", ""))


def seconds(text):
    amount, unit = text.split()
    return float(amount) * dict(TIME_UNITS)[unit]


def whole_map(page, name):
    return on_the_map(slide(slide(view(page, name), "Activities", "End"), "Arcs", "End"))


def assert_on_screen(page, events, counts, medians, tolerance):
    """Everything on the map and in the table of steps."""
    boxes, drawn = whole_map(page, "Counts")
    assert {name: number(text) for name, text in boxes.items()} == events
    assert {step: number(text) for step, text in drawn.items()} == counts
    waits = {step: seconds(text) for step, text in whole_map(page, "Waits")[1].items() if text}
    assert waits == pytest.approx(medians, rel=tolerance)
    listed = {tuple(row[0].split(" → ")): row for row in rows(page, "#all-steps")}
    assert {step: number(row[1]) for step, row in listed.items()} == {s: counts[s] for s in medians}
    assert {step: seconds(row[3]) for step, row in listed.items()} == waits


@pytest.mark.parametrize(("kind", "field"), [("measure", "all"), ("discover", "observed")])
def test_every_count_and_wait_on_the_screen_is_that_of_result_json(visit, jobs, kind, field):
    figures = json.loads(jobs[kind].outcome.files()["result.json"])[field]
    activities = {one["name"]: one for one in figures["activities"]}
    steps = {(one["from"], one["to"]): one for one in figures["steps"]}
    events = {"Start": figures["cases"], "End": figures["cases"] - figures["open_cases"]}
    counts = {step: one["count"] for step, one in steps.items()}
    counts |= {("Start", name): one["starts"] for name, one in activities.items() if one["starts"]}
    counts |= {(name, "End"): one["ends"] for name, one in activities.items() if one["ends"]}
    events |= {name: one["events"] for name, one in activities.items()}
    medians = {step: one["wait_seconds"]["median"] for step, one in steps.items()}
    assert_on_screen(visit(jobs[kind].outcome), events, counts, medians, 0.05)


def test_every_count_and_wait_on_the_screen_is_true_of_the_logs(visit, jobs, logs):
    cases = [case for log in logs.values() for case in cases_of(log)]
    true, spreads, _ = plain_figures(cases)
    events = {"Start": len(cases), "End": len(cases) - true["open",]}
    events |= {name[1]: n for name, n in true.items() if name[0] == "events"}
    places = {
        "step": lambda *step: step,
        "starts": lambda a: ("Start", a),
        "ends": lambda a: (a, "End"),
    }
    counts = {places[name[0]](*name[1:]): n for name, n in true.items() if name[0] in places}
    medians = {name[1:]: one["median"] for name, one in spreads.items() if name[0] == "step"}
    page = visit(jobs["discover"].outcome)
    assert_on_screen(page, events, counts, medians, 0.06)
    assert rows(page, "#slowest")[0][0] == "Approve payment → Pay invoice"
    for item in page.locator("#variants li").all():
        trace = item.locator("bdi").all_text_contents()
        assert number(item.locator("strong").inner_text()) == true["variant", *trace]


def test_a_sites_differences_are_on_the_map(visit, jobs):
    page = settled(visit(jobs["measure"].outcome))
    page.locator(".standing", has_text="factory against").get_by_role("button").click()
    found = next(one for one in jobs["measure"].sites["factory"].findings if one.subject == "time")
    figure = settled(page).get_by_role("img", name=" → ".join(found.names))
    assert figure.text_content().strip()[0] == "+"
    assert seconds(figure.text_content()) == pytest.approx(found.own - found.others, rel=0.05)
    assert on_the_map(view(page, "Counts"))[0]["Start"] == "300"


def test_a_private_run_says_what_left_and_what_protected_it(visit, jobs):
    text = visit(jobs["train"].outcome).locator("#run").inner_text()
    assert "model updates" in text
    assert "Differential privacy was on for each case, with ε = 3" in text
    assert "None" not in text
    assert "names of its common activities" not in text


@pytest.mark.parametrize("kind", KINDS)
def test_a_phone_needs_no_sideways_scrolling(visit, jobs, kind):
    page = visit(jobs[kind].outcome, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("kind", KINDS)
def test_with_scripts_off_nothing_is_blank_or_dead(visit, jobs, kind):
    page = visit(jobs[kind].outcome, java_script_enabled=False)
    expect(page.locator(":is(button, input, select, canvas):visible")).to_have_count(0)
    if kind != "train":
        picture, frame = (page.locator(part).bounding_box() for part in ("#map svg", "#map"))
        assert frame["height"] - 30 < picture["height"] < frame["height"]
        assert picture["width"] <= frame["width"]


@pytest.mark.parametrize("kind", KINDS)
def test_print_loses_no_row_or_section_and_keeps_titles_with_charts(visit, jobs, kind, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("install poppler-utils to read the printed report")
    page = visit(jobs[kind].outcome)
    names = page.locator("tbody th, details li").all_text_contents()
    titles = page.locator("h2").all_inner_texts()
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftotext", "-raw", tmp_path / "report.pdf", "-"]
    sheets = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    printed = "".join("".join(sheets).split())
    for name in set(names):
        assert printed.count("".join(name.split())) >= names.count(name), name
    assert not {sheet.strip().rpartition("\n")[2] for sheet in sheets} & set(titles)


@pytest.mark.parametrize("kind", KINDS)
def test_the_report_opens_in_firefox(jobs, kind, tmp_path, firefox):
    jobs[kind].save(tmp_path / "job")
    firefox.open(tmp_path / "job/report.html")
    firefox.wait_for("html.scripted")
    charts = firefox.evaluate("document.querySelectorAll('canvas').length")
    assert firefox.evaluate("Object.keys(Chart.instances).length") == charts
    if kind != "train":
        firefox.wait_for("#map[aria-busy=false] .node[tabindex]")
        firefox.evaluate("document.querySelector('[value=time]').click()")
        firefox.wait_for("#map[aria-busy=false]")
        assert "median waits" in firefox.evaluate("document.querySelector('#map').textContent")
