"""Reading an SVG into a tree that is within the limits and refers to nothing outside itself."""

import base64
import gzip
import io
import re
from urllib.parse import unquote, unquote_to_bytes
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from profidb.decoding.formats import GZIP, identify
from profidb.decoding.limits import MAX_PIXELS, MAX_SVG_BYTES, MAX_SVG_DEPTH, MAX_SVG_ELEMENTS
from profidb.decoding.sheet import check_total
from profidb.decoding.svg_styles import apply_styles, local
from profidb.decoding.svg_support import check_drawable, referred_to
from profidb.errors import ImageError

NAMESPACE = "http://www.w3.org/2000/svg"

_TOO_LARGE = f"the SVG expands to more than the limit of {MAX_SVG_BYTES // 2**20} MiB"
_TOO_DEEP = f"the SVG is nested deeper than the limit of {MAX_SVG_DEPTH}"
_TOO_MANY = f"the SVG draws more than the limit of {MAX_SVG_ELEMENTS:,} elements"
_PATH_BYTES = 250  # of path data, which cost about as much as one element
_EMBEDDED_FORMATS = {"PNG", "JPEG", "GIF", "WEBP"}  # those that resvg draws
_MAX_EMBEDDING = 2  # SVGs within SVGs


def read(data: bytes, level: int = 0) -> Element:
    """Names keep their prefixes, and the root declares any that the file forgot, as HTML lets it."""
    root = _parse(_text(data))
    named = {element.attrib["id"]: element for element in root.iter() if "id" in element.attrib}
    _unescape_references(root, named)
    if _drawing_cost(root, named, {}, 0)[0] > MAX_SVG_ELEMENTS:
        raise ImageError(_TOO_MANY)
    apply_styles(root, named)
    check_drawable(root, named)
    check_total(_remove_outside_links(root, named, level, hidden=False), MAX_PIXELS)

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
    count = 0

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


def _unescape_references(root: Element, named: dict[str, Element]) -> None:
    """A reference is a URL, so an id such as "Dégradé" may be escaped in it. resvg compares it as written."""

    def plain(found: re.Match[str]) -> str:
        target = unquote(found[1])
        return f"#{target}" if found[1] not in named and target in named else found[0]

    reference = re.compile(r"""#([^\s"')#]+)""")
    for element in root.iter():
        for name, value in element.items():
            if "%" in value and name != "id":
                element.set(name, reference.sub(plain, value))
        if local(element.tag) == "style" and element.text:
            element.text = reference.sub(plain, element.text)


def _drawing_cost(
    element: Element, named: dict[str, Element], known: dict[Element, tuple[int, int]], depth: int
) -> tuple[int, int]:
    """How many elements drawing this one takes, through references too, and how deep they lie."""
    if element not in known and depth <= MAX_SVG_DEPTH:
        known[element] = (1, 0)  # resvg drops a circular reference
        weight, height = 1 + len(element.get("d") or element.get("points") or "") // _PATH_BYTES, 0
        for other in (*element, *referred_to(element, named)):
            other_weight, other_height = _drawing_cost(other, named, known, depth + 1)
            weight, height = weight + other_weight, max(height, other_height + 1)
        known[element] = (weight, height)
    if depth > MAX_SVG_DEPTH or depth + known[element][1] > MAX_SVG_DEPTH:
        raise ImageError(_TOO_DEEP)
    return known[element]


def _remove_outside_links(element: Element, named: dict[str, Element], level: int, hidden: bool) -> int:
    """Keep only links to elements and to checked data, since resvg opens any other link as a file.

    Returns the pixels of the embedded images.
    """
    hidden = hidden or element.get("display") == "none"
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
    return pixels + sum(_remove_outside_links(child, named, level, hidden) for child in element)


def _embedded(link: str, level: int) -> tuple[str, int]:
    kind, _, payload = link.partition(",")
    data = unquote_to_bytes(payload)
    if kind.endswith("base64"):
        data = base64.b64decode(data + b"==")
    found, pixels = identify(data), 0
    if found and found.name == "SVG" and level < _MAX_EMBEDDING:
        data = tostring(read(data, level + 1), "utf-8")
    elif found and found.name in _EMBEDDED_FORMATS:
        from profidb.decoding.raster import open_image, without_metadata

        data = without_metadata(data, found.name)
        image = open_image(data, found.name)
        image.load()  # resvg would leave a damaged one out in silence
        pixels = image.width * image.height
    else:
        raise ImageError("the SVG embeds an image that is not PNG, JPEG, GIF, WebP or a plain SVG")
    return f"data:{found.media_type};base64,{base64.b64encode(data).decode()}", pixels
