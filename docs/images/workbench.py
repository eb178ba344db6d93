"""Retake workbench.png from the demo's marks: `python -m docs.images.workbench`, with Chromium on PATH."""

from itertools import cycle
from pathlib import Path

from playwright.sync_api import expect

import profidb
from profidb.demo.marks import QUERIES, demo_marks
from profidb.evaluation.scratch import scratch_database
from tests.web.harness import chromium, serving

VIEWPORT = {"width": 1440, "height": 900}
STATUSES = ("registered", "pending", "registered", "dead")


def photograph(address: str, path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT, device_scale_factor=1.5)
        page.goto(address)
        expect(page.locator(".card.risk-high")).to_be_visible(timeout=120_000)
        page.wait_for_load_state("networkidle")
        page.screenshot(path=path, animations="disabled")


def main() -> None:
    with scratch_database() as url:
        with profidb.connect(url) as db:
            for number, (mark, status) in enumerate(zip(demo_marks(), cycle(STATUSES))):
                record = {"status": status, "filed": f"{2012 + number % 14}-{1 + number % 12:02}-14"}
                db.add(mark.png(), mark.key, mark.metadata | record)
            matter = db.create_matter("Kestrel clearance", key=QUERIES[0], nice=[25, 39])
            for match, risk in zip(db.search(key=QUERIES[0]), ("high", "medium", "low"), strict=False):
                db.judge(matter, match.key, risk)
        with serving(url) as address:
            screen = f"#search?key={QUERIES[0]}&matter={matter.id}"
            photograph(address + screen, Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()
