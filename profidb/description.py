"""The description: all that is extracted from an image, as versioned JSON.

Coordinates are pixels of the upright image, x to the right and y down. Several pages lie below one another.
"""

from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NotRequired, TypedDict

# Found by name, so that a new channel needs no entry anywhere.
CHANNELS = tuple(module.name for module in iter_modules([str(Path(__file__).with_name("channels"))]))

# The drawing channel's version. Raise it, here and in its SQL, whenever the same pixels give other numbers.
EXTRACTOR_VERSION = 2

Box = tuple[float, float, float, float]  # left, top, right, bottom

# The functional form, since "class" is a keyword.
Object = TypedDict(
    "Object",
    {
        "class": str,  # a supplied label or taught class if there is one, else the same as `geometry`
        "geometry": str,  # a name in GEOMETRIC_CLASSES
        "outline": list[list[float]],  # [x, y] corners of the filled shape
        "centroid": list[float],
        "area": float,
        "colour": str,  # "#rrggbb"
        "hole": bool,  # paper that shows through another object
        "features": list[float],  # named by profidb.channels.drawing.objects.features.FEATURE_NAMES
    },
)


class Part(TypedDict):
    """A group of objects that is searched on its own. Vectors hold integers, which halfvec keeps exactly."""

    kind: str  # whole, cluster, device, inside, layer, cut, word or subgraph
    objects: list[int]  # positions in the description's objects
    box: list[float]  # left, top, right, bottom
    share: float  # how much of the mark it is, 0 to 1
    upright: list[int]  # shape vector
    turned: list[int]  # shape vector that ignores rotation and mirroring
    spectrum: list[float] | None  # None, like the next two, where there is no layout to speak of
    pcv: list[float] | None
    sizing: list[float] | None  # how size goes with place
    upright_bias: float  # how much a match of each kind is worth: common parts and lettering count less
    turned_bias: float
    layout_bias: float


class Description(TypedDict):
    """The drawing's fields are at the top. A mark with no drawing lacks them, and has only `channels`."""

    version: int
    width: int
    height: int
    supplied: bool  # the objects are the user's own, not segmented from pixels
    objects: list[Object]
    signature: dict[str, int]  # objects per class
    pcv: list[float]  # over classes, for `objects` mode
    parts: list[Part]  # the first is the whole mark
    channels: NotRequired[dict[str, dict[str, Any]]]  # each other channel's fields, with its "version"
    failed: NotRequired[dict[str, str]]  # the channels that could not describe it, and why


def has_drawing(description: Description) -> bool:
    return "parts" in description


# An object as users give it: a class, and an outline or a box. A box is drawn as its class where that
# is a geometric one, and otherwise as a rectangle.
SuppliedObject = TypedDict(
    "SuppliedObject",
    {
        "class": str,
        "outline": NotRequired[list[list[float]]],
        "box": NotRequired[list[float]],
        "colour": NotRequired[str],
        "hole": NotRequired[bool],  # paper that shows through the object beneath
        "fill": NotRequired[float],  # the share of it that is ink; a small one makes it an outline
    },
)

# Examples of the classes that users taught: class name to each example's outline, as x, y, x, y…
Lessons = dict[str, list[list[float]]]

GEOMETRIC_CLASSES = (
    "circle",
    "ellipse",
    "triangle",
    "square",
    "rectangle",
    "bar",
    "quadrilateral",
    "polygon",
    "star",
    "cross",
    "arc",
    "other",
)
