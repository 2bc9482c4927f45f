"""Draws the pictures of the README and the tutorial anew, by running the tutorial."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).resolve().parent


def draw(folder: Path) -> None:
    commands = re.findall(r"```sh\n(.*?)```", (IMAGES.parent / "tutorial.md").read_text(), re.S)
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=folder, check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 760})

        page.goto((folder / "measured" / "report.html").as_uri())
        factory = page.locator(".standing").first
        factory.get_by_text("Side by side").click()
        factory.screenshot(path=IMAGES / "standing.png")
        factory.get_by_role("button").click()
        page.wait_for_selector("#map[aria-busy=false]")
        page.set_viewport_size({"width": 920, "height": 1150})
        page.click("#fit")
        page.locator("#map").screenshot(path=IMAGES / "differences.png")

        page.goto((folder / "predictor" / "report.html").as_uri())
        page.locator("#verdict").screenshot(path=IMAGES / "verdict.png")
    shutil.copy(folder / "fedpm-demo" / "discover" / "map.svg", IMAGES / "demo-map.svg")


with tempfile.TemporaryDirectory() as scratch:
    draw(Path(scratch))
