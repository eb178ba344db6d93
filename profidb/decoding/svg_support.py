"""Refuse an SVG that shows something which resvg would leave out without a word."""

import re
from xml.etree.ElementTree import Element

from profidb.decoding.svg_styles import local
from profidb.errors import ImageError

_ONLY_IF_USED = {"defs", "symbol", "pattern", "mask", "clipPath", "marker", "metadata", "title", "desc"}
_TEXTS = {"flowRoot", "flowDiv", "textArea", "altGlyph"}  # editors leave empty ones behind
_MEDIA = {"video", "animation", "canvas", "iframe", "mesh"}
_PAINTS = {"linearGradient", "radialGradient", "pattern"}
_VISIBLE_HTML = {"img", "svg", "canvas", "video", "iframe", "object", "embed", "hr", "input", "button"}
_LENGTHS = ("stroke-width", "x", "y", "cx", "cy", "r", "rx", "ry", "width", "height")
_CONDITIONS = ("requiredExtensions", "requiredFeatures", "systemLanguage")


def check_drawable(root: Element, named: dict[str, Element]) -> None:
    """Call it after `apply_styles`. It also settles which language's version of an element is drawn."""
    fonts = {
        face.get("font-family", "").partition(",")[0].strip("'\" ").lower()
        for font in root.iter()
        if local(font.tag) == "font" and any(local(child.tag) == "glyph" for child in font)
        for face in font
        if local(face.tag) == "font-face"
    }
    pending, seen = [(root, "")], set()
    while pending:
        element, family = pending.pop()
        if element in seen or element.get("display") == "none":
            continue
        seen.add(element)
        element.attrib.pop("systemLanguage", None)
        shorthand = re.search(r"(?:^|;)font:([^;]*)", element.get("style", ""))
        family = (shorthand[1] if shorthand else element.get("font-family", family)).lower()
        if lacking := _unsupported(element, named, any(font and font in family for font in fonts)):
            raise ImageError(
                f"the SVG's {lacking} cannot be drawn; convert it to outlines, or export as PNG or PDF"
            )
        below = _chosen(element) if local(element.tag) == "switch" else list(element)
        below = [child for child in below if local(child.tag) not in _ONLY_IF_USED]
        pending += [(other, family) for other in (*below, *referred_to(element, named))]


def referred_to(element: Element, named: dict[str, Element]) -> list[Element]:
    ids = []
    for name, value in element.items():
        if "#" in value:
            ids += re.findall(r"""url\(\s*["']?#([^"')\s]+)""", value)
            ids += [value.strip()[1:]] if local(name) == "href" else []
    return [named[target] for target in ids if target in named]


def _chosen(switch: Element) -> list[Element]:
    """Keep the one child to draw: the first that resvg can, and English or no language before others."""
    options = [child for child in switch if local(child.tag) not in ("title", "desc", "metadata")]
    options.sort(
        key=lambda child: (
            local(child.tag) in ("foreignObject", *_TEXTS, *_MEDIA) or "requiredExtensions" in child.attrib,
            not re.search(r"(?:^|[, ])en\b", child.get("systemLanguage", "en")),
        )
    )
    switch[:] = options[:1]
    for child in switch:
        child.attrib = {name: value for name, value in child.items() if name not in _CONDITIONS}
    return options[:1]


def _unsupported(element: Element, named: dict[str, Element], in_svg_font: bool) -> str | None:
    tag = local(element.tag)
    if tag in _MEDIA or (tag in _TEXTS and _has_text(element)):
        return f"<{tag}> element"
    if tag == "foreignObject" and (_has_text(element) or any(map(_is_painted, element.iter()))):
        return "<foreignObject> element"
    if in_svg_font and tag in ("text", "tspan", "textPath") and (element.text or "").strip():
        return "text in a <font> element's glyphs"
    for name in ("fill", "stroke"):
        if paint := re.fullmatch(r"url\((.*?)\) ?(.*)", element.get(name, "")):
            target = named.get(paint[1][1:]) if paint[1].startswith("#") else None
            if target is not None and local(target.tag) not in _PAINTS:
                if not paint[2] or paint[2] == "none":
                    return f"<{local(target.tag)}> element"
                element.set(name, paint[2])
            elif not paint[1].startswith("#") and not paint[2]:
                return f"{name} from {paint[1][:80]!r}, a file that is never read,"
    if shape := re.match(r"(?!url)\w+\(", element.get("clip-path", "")):
        return f"clip-path: {shape[0]})"
    if moved := re.search(r"(?:^|;)(rotate|scale|translate):(?!none)", element.get("style", "")):
        return f"CSS property {moved[1]}"
    if tag != "svg" and (sized := [name for name in _LENGTHS if "calc(" in element.get(name, "")]):
        return f"calc() in {sized[0]}"
    turned = re.search("rotate|scale|matrix|skew", element.get("transform", ""))
    if turned and element.get("transform-box", "view-box") != "view-box":
        return f"transform-box: {element.get('transform-box')}"
    return None


def _has_text(element: Element) -> bool:
    return bool("".join(element.itertext()).strip())


def _is_painted(html: Element) -> bool:
    """Figma writes angular gradients as a background, and blurs, which add no shape, as a filter."""
    return local(html.tag) in _VISIBLE_HTML or bool(re.search("background|border", html.get("style", "")))
