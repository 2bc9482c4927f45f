"""What a reader does with a report, and sees in it."""

from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

_ON_THE_MAP = Path(__file__).with_name("on_the_map.js").read_text()


def settled(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
    return page


def slide(page, slider, *keys):
    for key in keys:
        page.get_by_label(slider, exact=True).and_(page.locator("input")).press(key)
    return settled(page)


def view(page, name):
    settled(page).locator("#views label", has_text=name).click()
    return settled(page)


def node(page, name):
    return page.locator("#map .node[id^=n]", has_text=name)


def arcs(page):
    return page.locator("#map .edge[id^=a]")


def on_the_map(page):
    """The figure in each box by its name, and that on each arc by the names at its ends."""
    boxes, drawn = settled(page).evaluate(_ON_THE_MAP)
    return boxes, {(source, target): text for source, target, text in drawn}


def rows(page, section):
    cells = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"
    return page.locator(f"{section} tbody tr").evaluate_all(cells)
