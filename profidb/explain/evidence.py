"""The evidence that SQL gives for a match, in words."""

from collections.abc import Mapping
from typing import Any

Evidence = Mapping[str, Any]

# The bands of the score table in docs/method.md.
VERY_ALIKE, ALIKE, WORTH_A_LOOK = 0.95, 0.5, 0.2
BANDS = (
    (VERY_ALIKE, "Very alike"),
    (ALIKE, "Alike"),
    (WORTH_A_LOOK, "Some likeness"),
    (0, "Little likeness"),
)

# The drawing's measures. kind: (label, what it compares)
KINDS = {
    "shape": ("Shape", "the edges of the parts, whatever their colour"),
    "layout": ("Layout", "how the objects are arranged, whatever their shapes"),
    "pcv": ("Directions", "the directions and distances between objects"),
    "signature": ("Object types", "how many circles, bars, stars and so on each mark has"),
}

# The measures that the drawing's score rests on, for each of the evidence's `by`.
CARRIERS = {
    "upright": ("shape",),
    "turned": ("shape",),
    "layout": ("layout",),
    "objects": ("layout", "pcv", "signature"),
}


def band(score: float) -> str:
    return next(name for least, name in BANDS if score >= least)


def grounds(evidence: Evidence, score: float) -> str:
    """How alike two marks are and why, in a sentence."""
    return f"{band(score)}: {evidence['reason']}."


def has_drawings(evidence: Evidence) -> bool:
    """Whether two drawings were compared, so that the evidence has their regions and measures."""
    return "by" in evidence


def drawing_score(evidence: Evidence) -> float:
    return evidence["channels"]["drawing"]["score"] if has_drawings(evidence) else 0


def channels(evidence: Evidence) -> list[dict[str, Any]]:
    """What each channel gave, strongest first."""
    found = [
        {"channel": name, "label": name.capitalize(), "carried": name == evidence["channel"]}
        | {field: given.get(field) for field in ("score", "weight", "reason")}
        for name, given in evidence["channels"].items()
    ]
    return sorted(found, key=lambda item: (not item["carried"], -item["weight"], item["channel"]))


def contributions(evidence: Evidence, score: float) -> list[dict[str, Any]]:
    """`channels`, with what each `adds`. A channel on its own gives the score, whatever its weight."""
    found = channels(evidence)
    return [item | {"adds": item["weight"] if len(found) > 1 else score} for item in found]


def gave(evidence: Evidence) -> list[dict[str, Any]]:
    """Each of the drawing's measures, None where it abstained, and whether it carried the drawing's score."""
    return [
        {
            "kind": kind,
            "label": label,
            "value": evidence.get(kind),
            "text": meaning,
            "carried": kind in CARRIERS[evidence["by"]] and evidence.get(kind) is not None,
        }
        for kind, (label, meaning) in KINDS.items()
        if has_drawings(evidence)
    ]


def matched_part(evidence: Evidence, side: str) -> Evidence | None:
    """The region of the "query" or the "match" that is worth framing: a part in which the drawings agree."""
    return evidence[side] if drawing_score(evidence) >= WORTH_A_LOOK and evidence[side]["part"] else None
