"""Extraction must not change unless its version does, since stored descriptions are then out of date.

After raising EXTRACTOR_VERSION, write the new file with `python -m tests.drawing.test_golden`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from profidb.description import EXTRACTOR_VERSION
from tests import marks
from tests.drawing.support import described, device, framed, inked, rings, tiled
from tests.drawing.test_hard_marks import beast, characters, in_chrome, on_crest

GOLDEN = Path(__file__).with_name(f"golden-{EXTRACTOR_VERSION}.json")
PICTURES = {
    "arrangement": lambda: marks.mark(3),
    "ring": lambda: framed(inked(device(1))),
    "tile": lambda: tiled(device(2)),
    "rings": lambda: rings(marks.INKS[:5]),
    "crest": lambda: on_crest(beast(0)),
    "chrome": lambda: in_chrome(device(3)),
    "characters": lambda: characters(1, 2, 3),
}
# Rounding differs between processors and between releases of the libraries.
TOLERANCES = {"upright": 2, "turned": 2, "spectrum": 0.03, "biases": 0.15}


def summary(name):
    description = described(PICTURES[name]())
    parts = description["parts"]
    return {
        "signature": description["signature"],
        "kinds": [part["kind"] for part in parts],
        "upright": [part["upright"][:8] for part in parts],
        "turned": [part["turned"][:8] for part in parts],
        "spectrum": [(part["spectrum"] or [0] * 4)[:4] for part in parts],
        "biases": [[part[f"{kind}_bias"] for kind in ("upright", "turned", "layout")] for part in parts],
    }


@pytest.mark.parametrize("name", PICTURES)
def test_extraction_is_as_its_version_left_it(name):
    found, expected = summary(name), json.loads(GOLDEN.read_text())[name]
    assert (found["signature"], found["kinds"]) == (expected["signature"], expected["kinds"])
    for field, tolerance in TOLERANCES.items():
        np.testing.assert_allclose(found[field], expected[field], atol=tolerance, err_msg=field)


if __name__ == "__main__":
    with GOLDEN.open("x") as file:  # an existing version's file is never overwritten
        lines = (f"{json.dumps(name)}: {json.dumps(summary(name))}" for name in PICTURES)
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
