"""Redraw explain.png from two of the demo's marks: `python -m docs.images.explain`."""

import tempfile
from pathlib import Path

import profidb
from profidb.database.embedded import Server
from profidb.demo.marks import demo_marks

QUERY, MATCH = "marivo", "saltreach-yachts"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        url = server.start()
        try:
            with profidb.connect(url) as db:
                for mark in demo_marks():
                    if mark.key in (QUERY, MATCH):
                        db.add(mark.png(), mark.key)
                db.explain(key=QUERY, other_key=MATCH).picture().save(Path(__file__).with_suffix(".png"))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
