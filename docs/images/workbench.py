"""Retake workbench.png from the demo's marks: `python -m docs.images.workbench`, with Chromium on PATH."""

from pathlib import Path

import profidb
from profidb.demo.marks import QUERIES, demo_marks
from profidb.evaluation.scratch import scratch_database
from tests.web.harness import chromium, serving

VIEWPORT = {"width": 1440, "height": 900}


def photograph(address: str, path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT, device_scale_factor=1.5)
        page.goto(f"{address}#search?key={QUERIES[0]}")
        for rank in (0, 1):
            page.locator(".tick").nth(rank).click()
        page.mouse.move(0, 0)
        page.wait_for_load_state("networkidle")
        page.screenshot(path=path, animations="disabled")


def main() -> None:
    with scratch_database() as url:
        with profidb.connect(url) as db:
            for mark in demo_marks():
                db.add(mark.png(), mark.key, mark.metadata)
        with serving(url) as address:
            photograph(address, Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()
