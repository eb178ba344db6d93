"""Strokes that keep their width under a transform, which resvg would scale with the shape."""

import math
import re
from xml.etree.ElementTree import Element

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def unscale_strokes(element: Element, scale: float, width: str = "1") -> None:
    """Call it after `apply_styles`. `scale` is the pixels in one of the parent's units."""
    scale *= _scale(element.get("transform", ""))
    width = element.get("stroke-width", "inherit").replace("inherit", width)
    pixels = re.fullmatch(rf"({NUMBER})(?:px)?", width.strip())
    # A group's own effect is not inherited, so its width must stay as it is.
    is_group = element.tag.rpartition(":")[2] in ("svg", "g", "a")
    if element.get("vector-effect") == "non-scaling-stroke" and pixels and scale > 0 and not is_group:
        element.set("stroke-width", str(float(pixels[1]) / scale))
    for child in element:
        unscale_strokes(child, scale, width)


def _scale(transform: str) -> float:
    """The factor by which lengths grow, as a mean of the two axes."""
    area = 1.0
    for kind, arguments in re.findall(r"(scale|matrix)\s*\(([^()]*)\)", transform):
        match kind, [float(number) for number in re.findall(NUMBER, arguments)]:
            case "scale", [both]:
                area *= both * both
            case "scale", [across, down]:
                area *= across * down
            case "matrix", [a, b, c, d, _, _]:
                area *= a * d - b * c
    return math.sqrt(abs(area))
