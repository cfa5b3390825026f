"""Writes docs/images/fleet.png and series.png from the demo. Needs Chromium.

Run from the project's root: python -m scripts.screenshot
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.processes import serving

IMAGES = Path(__file__).parents[1] / "docs/images"
WIDTH = 1280


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    if not chromium:
        sys.exit("error: chromium is not installed")
    with serving("demo") as demo, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        for name, path, last_part in (
            ("fleet", "/", "#models .card"),
            ("series", "/series?model=simulated-went-wrong&event=M1%2B&lead=1", "#window .charts"),
        ):
            page.goto(demo.url + path)
            # The commands in it name this machine's folders.
            page.locator(".handle").evaluate_all("all => all.forEach(part => part.open = false)")
            bottom = page.locator(last_part).first.evaluate(
                "part => part.getBoundingClientRect().bottom"
            )
            page.set_viewport_size({"width": WIDTH, "height": round(bottom) + 10})
            page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
