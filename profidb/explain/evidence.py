"""The evidence that SQL gives for a match, in words."""

from collections.abc import Mapping
from typing import Any

Evidence = Mapping[str, Any]

# The bands of the score table in docs/method.md.
NEAR_COPY, ALIKE, WORTH_A_LOOK = 0.95, 0.5, 0.2

# kind: (label, what it compares)
KINDS = {
    "shape": ("Shape", "the edges of the parts, whatever their colour"),
    "layout": ("Layout", "how the objects are arranged, whatever their shapes"),
    "pcv": ("Directions", "the directions and distances between objects"),
    "signature": ("Object types", "how many circles, bars, stars and so on each mark has"),
}

# The kinds that the score rests on, for each of the evidence's `by`.
CARRIERS = {
    "upright": ("shape",),
    "turned": ("shape",),
    "layout": ("layout",),
    "objects": ("layout", "pcv", "signature"),
}

PARTS = {
    "whole": "the whole mark",
    "cluster": "a group of objects",
    "device": "the device",
    "inside": "the inside of the frame",
    "layer": "a colour layer",
    "cut": "a section",
    "word": "the lettering",
    "subgraph": "an arrangement less one object",
}

GROUNDS = {
    "upright": "shape",
    "turned": "shape, in any orientation",
    "layout": "layout",
    "objects": "objects",
}


def part_name(side: Evidence) -> str:
    return PARTS.get(side["kind"], "a part")


def grounds(evidence: Evidence, score: float) -> str:
    """What resembles what, how much, and by which kind of evidence."""
    query, match, by = evidence["query"], evidence["match"], GROUNDS[evidence["by"]]
    wholes = query["kind"] == match["kind"] == "whole"
    subject = "the whole query" if query["kind"] == "whole" else f"{part_name(query)} in the query"
    both = f"{subject} and {part_name(match)}"
    if score < WORTH_A_LOOK:
        closest = "the marks come closest as wholes" if wholes else f"the closest parts are {both}"
        return f"Little likeness; {closest}, by {by}."
    if score < ALIKE:
        return f"Some likeness between {'the whole marks' if wholes else both}, by {by}."
    if not wholes:
        return f"{subject.capitalize()} matches {part_name(match)}, by {by}."
    # Other shapes in the same arrangement can score as high, and are no copy.
    if min(score, evidence.get("shape") or 0) > NEAR_COPY:
        return f"A near copy: the whole marks match by {by}."
    return f"The whole marks match by {by}."


def gave(evidence: Evidence) -> list[dict[str, Any]]:
    """Each kind of evidence with its value, None where it abstained, and whether it carried the score."""
    return [
        {
            "kind": kind,
            "label": label,
            "value": evidence.get(kind),
            "text": meaning,
            "carried": kind in CARRIERS[evidence["by"]] and evidence.get(kind) is not None,
        }
        for kind, (label, meaning) in KINDS.items()
    ]
