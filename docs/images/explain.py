"""Redraw explain.png from two of the demo's marks: `python -m docs.images.explain`."""

from pathlib import Path

import profidb
from profidb.demo.marks import demo_marks
from profidb.evaluation.scratch import scratch_database

QUERY, MATCH = "marivo", "saltreach-yachts"


def main() -> None:
    with scratch_database() as url, profidb.connect(url) as db:
        for mark in demo_marks():
            if mark.key in (QUERY, MATCH):
                db.add(mark.png(), mark.key)
        db.explain(key=QUERY, other_key=MATCH).picture().save(Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()
