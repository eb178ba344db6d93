"""The evidence that SQL gives for a match, in words."""

from collections.abc import Mapping
from typing import Any

Evidence = Mapping[str, Any]

# kind: (label, what it compares)
KINDS = {
    "shape": ("Shape", "the edges of the matched parts, whatever their colour"),
    "layout": ("Layout", "how the objects are arranged, whatever their shapes"),
    "pcv": ("Directions", "the directions and distances between objects (PCV)"),
    "signature": ("Classes", "how many objects of each class there are (signature)"),
}

PARTS = {
    "whole": "the whole mark",
    "cluster": "a group of objects",
    "device": "the device",
    "inside": "the inside of the frame",
    "layer": "a colour layer",
    "cut": "a section",
    "word": "the lettering",
}

GROUNDS = {
    "upright": "shape",
    "turned": "shape, in any orientation",
    "layout": "layout",
    "objects": "objects",
}


def part_name(side: Evidence) -> str:
    return PARTS.get(side["kind"], "a part")


def grounds(evidence: Evidence) -> str:
    """What matched what, and by which kind of evidence."""
    query, match, by = evidence["query"], evidence["match"], GROUNDS[evidence["by"]]
    if query["kind"] == match["kind"] == "whole":
        return f"The whole marks match by {by}."
    subject = "the whole query" if query["kind"] == "whole" else f"{part_name(query)} in the query"
    return f"{subject.capitalize()} matches {part_name(match)}, by {by}."


def gave(evidence: Evidence) -> list[dict[str, Any]]:
    """Each kind of evidence with its value, which is None where it abstained."""
    return [
        {"kind": kind, "label": label, "value": evidence.get(kind), "text": meaning}
        for kind, (label, meaning) in KINDS.items()
    ]
