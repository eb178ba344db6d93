"""What a mark shows, as the vision-language model SigLIP2 sees it. docs/models.md describes the method.

The numerical libraries load with the first picture or text.
"""

from typing import TYPE_CHECKING, Any

from profidb.channels.subject import store

if TYPE_CHECKING:
    from profidb.channels.subject.space import Array
    from profidb.description import Description
    from profidb.picture import Picture

VERSION = 1  # raise it, here and in subject_2_search.sql, whenever the same pixels give other numbers
INDEPENDENT = True
CEILING_CONSTANTS = "SELECT profidb._subject_constants()"


def prepare() -> None:
    store.tower("image")


def describe(picture: Picture, drawing: Description | None, words: str | None) -> dict[str, Any]:
    from profidb.channels.subject.space import shipped
    from profidb.channels.subject.towers import embed_image

    return {"pages": [shipped().page(embed_image(page.pixels)) for page in picture.pages]}


def from_text(text: str) -> dict[str, Any]:
    from profidb.channels.subject.space import shipped
    from profidb.channels.subject.towers import embed_caption

    return {"text": text.strip(), "typed": shipped().typed(embed_caption(text)).astype(int).tolist()}


def ceilings(
    queries: list[dict[str, Any]], marks: list[dict[str, Any]], constants: dict[str, float]
) -> Array:
    from profidb.channels.subject.bounds import highest_weights

    return highest_weights(queries, marks, constants)
