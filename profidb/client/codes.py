"""Suggesting Vienna codes for a mark."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from profidb.client.describing import extracted, stored_description
from profidb.client.images import fields, original
from profidb.client.methods import Method
from profidb.client.searching import search
from profidb.client.session import Session
from profidb.codes import heading, headings
from profidb.database.steps import Operation, compute
from profidb.decoding.sources import Source
from profidb.description import Box
from profidb.errors import InvalidArgumentError
from profidb.models import Match

_NEIGHBOURS = 20
_DOUBT = 0.25  # votes for no code, so that a few distant neighbours decide nothing
_MOST_SECTIONS = 3


@dataclass(frozen=True, slots=True)
class SuggestedCode:
    """A division of the Vienna Classification, such as 03.01, or one of its sections."""

    code: str
    heading: str
    score: float  # 0 to 1
    sections: tuple[SuggestedCode, ...] = ()  # a division's likeliest, such as 03.01.01

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"sections": [section.to_json() for section in self.sections]}


def suggest_codes(
    session: Session,
    source: Source | None = None,
    *,
    key: str | None = None,
    crop: Box | None = None,
    k: int = 10,
) -> Operation[list[SuggestedCode]]:
    """The `k` likeliest Vienna divisions for an image or a stored mark, best first.

    They come from the classification's headings, and from the codes of the stored marks that look most alike.
    """
    if (source is None) == (key is None):
        raise InvalidArgumentError("give an image or a key, but not both")
    if not isinstance(k, int) or k < 1:
        raise InvalidArgumentError(f"k must be a whole number from 1 on, not {k!r}")
    if "subject" not in (yield from session.refresh()).channels:
        raise InvalidArgumentError(
            "suggesting codes needs the subject channel: `profidb channels enable subject`"
        )

    description: Any = {} if key is None or crop is not None else (yield from stored_description(key))
    if "subject" not in description.get("channels", {}):
        if key is not None and not (source := (yield from original(session, key))):
            raise InvalidArgumentError(f"{key!r} has no picture to suggest codes for")
        _, description = yield from extracted(session, source, crop=crop, wanted=("drawing", "subject"))
    subject = description["channels"]["subject"]

    neighbours: Sequence[Match] = []
    if "vienna" in (yield from fields(session)):
        # Marks that share only words or colours need not share a code.
        looks = description | {"channels": {"subject": subject}, "except": key}
        neighbours = yield from search(session, description=looks, k=_NEIGHBOURS, filter={"vienna": "*"})
    return _ranked((yield from compute(_by_headings, subject)), _by_neighbours(neighbours))[:k]


def _by_headings(subject: dict[str, Any]) -> dict[str, float]:
    from profidb.channels.subject import vienna

    scores = vienna.scores(subject)
    for code, score in list(scores.items()):
        scores[_division(code)] = max(score, scores.get(_division(code), 0))
    return scores


def _by_neighbours(neighbours: Sequence[Match]) -> dict[str, float]:
    """Each code's share of the votes. A close neighbour has many more than a distant one."""
    total = _DOUBT + sum(match.score**2 for match in neighbours)
    shares: dict[str, float] = defaultdict(float)
    for match in neighbours:
        for code in _codes(match.metadata["vienna"]):
            shares[code] += match.score**2 / total
    return shares


def _codes(field: object) -> set[str]:
    """The codes in a mark's metadata, as 03.01.01 however they were padded, and their divisions."""
    split = [str(code).split(".") for code in (field if isinstance(field, list) else [field])]
    codes = {".".join(part.strip().zfill(2) for part in parts) for parts in split if len(parts) > 1}
    return codes | set(map(_division, codes))


def _ranked(first: dict[str, float], second: dict[str, float]) -> list[SuggestedCode]:
    scores = {code: 1 - (1 - first.get(code, 0)) * (1 - second.get(code, 0)) for code in first | second}
    ranked = sorted((code for code in scores if code in headings()), key=lambda code: (-scores[code], code))

    def suggested(code: str) -> SuggestedCode:
        likely = [each for each in ranked if each.startswith(f"{code}.") and scores[each] >= scores[code] / 4]
        sections = tuple(map(suggested, likely[:_MOST_SECTIONS]))
        return SuggestedCode(code, heading(code) or "", round(scores[code], 4), sections)

    return [suggested(code) for code in ranked if code == _division(code)]


def _division(code: str) -> str:
    return ".".join(code.split(".")[:2])


class Methods:
    suggest_codes = Method(suggest_codes)
