"""One side of an explanation."""

from dataclasses import dataclass, field

from profidb.description import Description
from profidb.explain.evidence import Evidence


@dataclass(frozen=True)
class Mark:
    name: str
    description: Description = field(repr=False)
    content: bytes | None = field(default=None, repr=False)  # the original, if there are pixels

    @property
    def source(self) -> bytes | Description:
        return self.content or self.description

    def part(self, side: Evidence) -> list[int]:
        """The objects of the part that this mark's side of the evidence names."""
        return self.description["parts"][side["part"]]["objects"]
