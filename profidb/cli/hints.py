"""Why a search gave less than was asked for."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from profidb.cli.common import counted
from profidb.description import SuppliedObject

if TYPE_CHECKING:
    from profidb.client.clients import Client

OBJECTS_THRESHOLD = 1  # what profidb.search takes in `objects` mode


def shortfall(db: Client, found: int, key: str | None, options: dict[str, Any]) -> str | None:
    """The cause of an empty result, or of one that the threshold cut short."""
    threshold, filter = options["threshold"], options["filter"]
    if threshold is None and options["mode"] == "objects":
        threshold = OBJECTS_THRESHOLD
    if found == options["k"] or (found and threshold is None):
        return None
    others = db.count(filter=filter)
    if key is not None:
        others -= any(image.key == key for image in db.images(prefix=key, limit=1, filter=filter))
    if threshold is not None and others > found:
        return (
            f"{'fewer matches than asked for' if found else 'no matches'}: the threshold dropped "
            f"{counted(others - found, 'image')} lacking more than {threshold} of the query's objects "
            "of one class; a higher --threshold admits more."
        )
    if found:
        return None
    if not db.images(limit=1):
        return "no matches: the database is empty, or this role sees none of it; see `profidb add`."
    return f"no matches: {'no image passes the filter' if filter else 'no other image is stored'}."


def unknown_classes(db: Client, objects: list[SuppliedObject]) -> list[str]:
    """A line for each of the query's classes that no stored object has."""
    exact = {known.name for known in db.classes() if known.objects}
    used = {name.casefold(): name for name in sorted(exact)}
    return [
        f"No image has an object of the class {name!r}."
        + "".join(f" Did you mean {used[near]!r}?" for near in get_close_matches(name.casefold(), used, 1))
        for name in sorted({item["class"] for item in objects} - exact)
    ]
