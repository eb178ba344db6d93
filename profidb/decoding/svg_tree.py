"""Reading an SVG into a tree that is within the limits and refers to nothing outside itself."""

import base64
import gzip
import io
import re
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from profidb.decoding.formats import GZIP, identify
from profidb.decoding.limits import MAX_PIXELS, MAX_SVG_BYTES, MAX_SVG_DEPTH, MAX_SVG_ELEMENTS
from profidb.decoding.sheet import check_total
from profidb.errors import ImageError

NAMESPACE = "http://www.w3.org/2000/svg"

_TOO_LARGE = f"the SVG expands to more than the limit of {MAX_SVG_BYTES // 2**20} MiB"
_TOO_DEEP = f"the SVG is nested deeper than the limit of {MAX_SVG_DEPTH}"
_TOO_MANY = f"the SVG draws more than the limit of {MAX_SVG_ELEMENTS:,} elements"
_PATH_BYTES = 250  # of path data, which cost about as much as one element
_EMBEDDED_FORMATS = {"PNG", "JPEG", "GIF", "WEBP"}  # those that resvg draws
_MAX_EMBEDDING = 2  # SVGs within SVGs
_HIDDEN = re.compile(r"display\s*:\s*none")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*+))?\)")


def local(name: str) -> str:
    return name.rpartition(":")[2]


def read(data: bytes, level: int = 0) -> Element:
    """Names keep their prefixes, and the root declares any that the file forgot, as HTML lets it."""
    root = _parse(_text(data))
    named = {element.attrib["id"]: element for element in root.iter() if "id" in element.attrib}
    if _weigh(root, named, {}, 0)[0] > MAX_SVG_ELEMENTS:
        raise ImageError(_TOO_MANY)
    check_total(_close_links(root, named, level, hidden=False), MAX_PIXELS)
    _mend_styles(root)

    root.attrib.setdefault("xmlns", NAMESPACE)
    root.attrib.setdefault("xmlns:xlink", "http://www.w3.org/1999/xlink")
    names = {name for element in root.iter() for name in (element.tag, *element.attrib)}
    for prefix in {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}:
        root.attrib.setdefault(f"xmlns:{prefix}", f"urn:{prefix}")
    return root


def _text(data: bytes) -> str:
    if data.startswith(GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SVG_BYTES + 1)
    if len(data) > MAX_SVG_BYTES:
        raise ImageError(_TOO_LARGE)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16").lstrip()
    # Expat cannot read Shift JIS and the like. A declaration found here is not in UTF-16, whatever it says.
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", data, re.IGNORECASE)
    return data.decode(declared[1].decode() if declared else "utf-8-sig").lstrip()


def _parse(text: str) -> Element:
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.specified_attributes = parser.buffer_text = True
    lengths = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)
    references = text.count("&") - text.count("&#")
    count = text.count("var(")  # each grows when it is filled in

    def declare(name: str, _: bool, value: str | None, *source: str | None) -> None:
        if value is None:
            raise ImageError("the SVG includes another file, which is never read")
        inner = re.findall(r"&([^#;&][^;&]*);", value)
        lengths[name] = len(value) + sum(lengths.get(other, MAX_SVG_BYTES) for other in inner)
        if lengths[name] * references > MAX_SVG_BYTES:
            raise ImageError(_TOO_LARGE)

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if count > MAX_SVG_ELEMENTS:
            raise ImageError(_TOO_MANY)
        builder.start(name, attributes)

    parser.EntityDeclHandler = declare
    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(text, True)
    return builder.close()


def _weigh(
    element: Element, named: dict[str, Element], known: dict[Element, tuple[int, int]], depth: int
) -> tuple[int, int]:
    """How many elements drawing this one takes, through references too, and how deep they lie."""
    if element not in known and depth <= MAX_SVG_DEPTH:
        known[element] = (1, 0)  # resvg drops a circular reference
        weight, height = 1 + len(element.get("d") or element.get("points") or "") // _PATH_BYTES, 0
        below = list(element)
        for name, value in element.items():
            if "#" in value:
                ids = re.findall(r"""url\(\s*["']?#([^"')\s]+)""", value)
                ids += [value.strip()[1:]] if local(name) == "href" else []
                below += [named[target] for target in ids if target in named]
        for other in below:
            other_weight, other_height = _weigh(other, named, known, depth + 1)
            weight, height = weight + other_weight, max(height, other_height + 1)
        known[element] = (weight, height)
    if depth > MAX_SVG_DEPTH or depth + known[element][1] > MAX_SVG_DEPTH:
        raise ImageError(_TOO_DEEP)
    return known[element]


def _close_links(element: Element, named: dict[str, Element], level: int, hidden: bool) -> int:
    """Leave resvg no link but to an element or to checked data: it opens anything else as a path.

    Returns the pixels of the embedded images.
    """
    hidden = hidden or element.get("display") == "none" or bool(_HIDDEN.search(element.get("style", "")))
    tag, pixels = local(element.tag), 0
    for name in [name for name in element.attrib if local(name) == "href"]:
        link = element.attrib.pop(name).strip()
        if link.startswith("#"):
            if tag != "image" and link[1:] in named:
                element.set(name, link)
        elif link.startswith("data:") and tag in ("image", "feImage"):
            element.attrib[name], size = _embedded(link, level)
            pixels += size
        elif link and not hidden and tag in ("image", "feImage", "use"):
            raise ImageError(f"the SVG draws {link[:80]!r}, and other files are never read; embed it")
    return pixels + sum(_close_links(child, named, level, hidden) for child in element)


def _embedded(link: str, level: int) -> tuple[str, int]:
    kind, _, payload = link.partition(",")
    data = unquote_to_bytes(payload)
    if kind.endswith("base64"):
        data = base64.b64decode(data + b"==")
    found, pixels = identify(data), 0
    if found and found.name == "SVG" and level < _MAX_EMBEDDING:
        data = tostring(read(data, level + 1), "utf-8")
    elif found and found.name in _EMBEDDED_FORMATS:
        from profidb.decoding.raster import open_image

        image = open_image(data, found.name)
        image.load()  # resvg would leave a damaged one out in silence
        pixels = image.width * image.height
    else:
        raise ImageError("the SVG embeds an image that is not PNG, JPEG, GIF, WebP or a plain SVG")
    return f"data:{found.media_type};base64,{base64.b64encode(data).decode()}", pixels


def _mend_styles(root: Element) -> None:
    """Fill in CSS variables, which resvg ignores, and let a missing font fall back on a sans-serif one."""
    sheets = [element for element in root.iter() if local(element.tag) == "style"]
    styles = [sheet.text or "" for sheet in sheets] + [element.get("style", "") for element in root.iter()]
    # The first definition wins: later ones are mostly for dark mode.
    variables = dict(reversed(re.findall(r"(?<![\w-])(--[\w-]+)\s*:\s*([^;}]{1,60})", ";".join(styles))))

    def mend(css: str) -> str:
        for _ in range(2):  # a variable often names another
            css = _VARIABLE.sub(lambda use: (variables.get(use[1]) or use[2] or "currentColor").strip(), css)
        css = re.sub(r"(?<![\w-])--[\w-]+\s*:[^;}]*;?", "", css)
        return re.sub(r"(font-family\s*:[^;}!]+)", r"\1,sans-serif", css)

    for sheet in sheets:
        for rule in re.findall(r"@import[^;\n]*", sheet.text or ""):
            if not re.search("font|typekit", rule, re.IGNORECASE):  # a web font is just a missing font
                raise ImageError(f"the SVG's styles come from {rule[:80]}, and other files are never read")
        sheet.text = mend(sheet.text or "")
    for element in root.iter():
        for name, value in element.items():
            if name == "font-family":
                element.set(name, f"{value},sans-serif")
            elif name == "style" or "var(" in value:
                element.set(name, mend(value))
