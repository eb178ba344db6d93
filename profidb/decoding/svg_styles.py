"""Work out each SVG element's CSS, and write it on the element in the forms that resvg understands.

resvg has no variables, at-rules or newer selectors, and does not fall back on an earlier declaration.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import cssselect2
import tinycss2

from profidb.decoding.limits import MAX_SVG_BYTES, MAX_SVG_ELEMENTS, MAX_SVG_STYLE_TESTS
from profidb.decoding.svg_colours import DEGREES, Token, plain_colour, significant
from profidb.errors import ImageError

Declaration = tuple[str, str]  # a property and its value
Block = tuple[list[Declaration], list[Declaration]]  # the ordinary ones, and those marked !important

_COLOURS = ("color", "fill", "stroke", "stop-color", "flood-color", "lighting-color")
_GEOMETRY = {"x", "y", "cx", "cy", "r", "rx", "ry", "width", "height", "d"}
# Written as attributes: resvg reads geometry nowhere else, and svg_support.py looks there for the rest.
_ATTRIBUTES = {*_COLOURS, *_GEOMETRY, "display", "transform", "transform-box", "clip-path", "font-family"}
_ATTRIBUTES |= {"stroke-width", "vector-effect"}
_APPLIES = re.compile(  # the conditions that hold on a light screen
    r"layer.*|supports (?!not).*|media (?:only )?(?:all|screen|and|print|,|\(prefers-color-scheme:light\)| )+"
)
_TOO_COMPLEX = "the SVG's styles take more work than the limit allows; export it with inline attributes"


def local(name: str) -> str:
    return name.rpartition(":")[2]


def apply_styles(root: Element, named: dict[str, Element]) -> None:
    """Leaves no style sheet. Copies made for `use` elements are added to the tree and to `named`."""
    styles = _Styles(root, named)
    try:
        styles.write(root, {}, "black", ())
    except RecursionError:
        raise ImageError(_TOO_COMPLEX) from None
    SubElement(root, "defs").extend(styles.copies)


class _Node(cssselect2.ElementWrapper):
    @property
    def local_name(self) -> str:
        return local(self.etree_element.tag)


class _Styles:
    def __init__(self, root: Element, named: dict[str, Element]) -> None:
        self.copies: list[Element] = []
        self._named = named
        self._elements, self._text = MAX_SVG_ELEMENTS, MAX_SVG_BYTES  # what may still be added
        self._matcher = cssselect2.Matcher()
        self._last_frames: dict[str, list[Declaration]] = {}
        for sheet in root.iter():
            if local(sheet.tag) == "style":
                if _applies(f"media {sheet.get('media') or 'all'}"):
                    self._read(tinycss2.parse_stylesheet(sheet.text or "", True, True), None)
                sheet.text = None
        self._tests = 0
        self._declared = {node.etree_element: self._cascade(node) for node in _nodes(root)}
        self._targets = {use: _link(use) for use in self._declared if local(use.tag) == "use"}

    def _read(self, rules: list[Token], parent: str | None) -> None:
        for rule in rules:
            prelude = tinycss2.serialize(getattr(rule, "prelude", [])).strip()
            inner = tinycss2.parse_blocks_contents(getattr(rule, "content", None) or [], True, True)
            if rule.type == "qualified-rule":
                if parent:
                    prelude = (prelude if "&" in prelude else f"& {prelude}").replace("&", f":is({parent})")
                    self._count_text(len(prelude))
                self._add(prelude, inner)
            elif rule.type != "at-rule":
                continue
            elif rule.lower_at_keyword == "import":
                if not re.search("font|typekit", prelude, re.IGNORECASE):  # DejaVu stands in for a web font
                    raise ImageError(
                        f"the SVG's styles come from {prelude[:80]}, and other files are never read"
                    )
            elif rule.lower_at_keyword == "keyframes":
                for frame in inner:
                    if frame.type == "qualified-rule" and re.search(
                        "to|100%", tinycss2.serialize(frame.prelude)
                    ):
                        self._last_frames[prelude] = _inline(tinycss2.serialize(frame.content))[0]
            elif _applies(f"{rule.lower_at_keyword} {prelude}"):
                self._add(parent, inner) if parent else self._read(inner, None)

    def _add(self, selectors: str, content: list[Token]) -> None:
        try:
            compiled = cssselect2.compile_selector_list(selectors)
        except cssselect2.SelectorError:
            return  # as browsers do
        block = _block(content)
        for selector in compiled:
            if selector.pseudo_element is None:
                self._matcher.add_selector(selector, block)
        self._read(content, selectors)

    def _cascade(self, node: _Node) -> list[Declaration]:
        """The element's declarations, weakest first."""
        element, matcher = node.etree_element, self._matcher
        self._tests += len(matcher.other_selectors)
        self._tests += len(matcher.lower_local_name_selectors.get(node.local_name.lower(), ()))
        self._tests += sum(len(matcher.class_selectors.get(name, ())) for name in node.classes)
        if self._tests > MAX_SVG_STYLE_TESTS:
            raise ImageError(_TOO_COMPLEX)
        blocks = [block for *_, block in matcher.match(node)] + [_inline(element.attrib.pop("style", ""))]
        declared = [
            (name, element.attrib.pop(name))
            for name, value in list(element.items())
            if name in _COLOURS or name == "font-family" or ("var(" in value and ":" not in name)
        ]
        declared += [declaration for ordinary, _ in blocks for declaration in ordinary]
        declared += self._animated(element, declared)
        return declared + [declaration for _, important in blocks for declaration in important]

    def _animated(self, element: Element, declared: list[Declaration]) -> Iterator[Declaration]:
        """The state in which an animation leaves the element: a logo that fades in starts unseen."""
        words = {w for name, v in declared if name.startswith("animation") for w in re.split(r"[\s,]+", v)}
        if not words.isdisjoint(("forwards", "both")):
            yield from [d for word in sorted(words) for d in self._last_frames.get(word, ())]
        for child in element:
            kind, name = local(child.tag), child.get("attributeName", "")
            stays = child.get("fill") == "freeze" or (kind == "set" and "dur" not in child.attrib)
            last = child.get("to") or child.get("values", "").strip("; ").rpartition(";")[2]
            on_event = re.search("click|mouse|focus|indefinite", child.get("begin", ""))
            if kind in ("set", "animate", "animateTransform") and stays and last and not on_event:
                if kind == "animateTransform":
                    before = element.get(name, "") if child.get("additive") == "sum" else ""
                    last = f"{before} {child.get('type', 'translate')}({last})"
                yield name, last

    def write(
        self, element: Element, variables: Mapping[str, str], colour: str, within: tuple[str, ...]
    ) -> None:
        """`variables` and `colour` are inherited. `within` names the `use` targets that led here."""
        declared = self._declared[element]
        if own := {name: value for name, value in declared if name.startswith("--")}:
            self._count_text(len(variables))
            outer, variables = variables, {**variables, **own}
            for name, value in own.items():
                if (filled := self._substituted(value, variables, (name,))) is not None:
                    variables[name] = filled
                elif name in outer:
                    variables[name] = outer[name]
        style, unknown, inherited = [], {}, colour
        # `color` first, since the other colours may refer to it.
        for name, value in sorted(declared, key=lambda declaration: declaration[0] != "color"):
            if name.startswith("--"):
                continue
            self._count_text(len(value))
            # An undefined variable was set by the web page that held the SVG, so keep the shape visible.
            value = self._substituted(value, variables, ()) or (
                "currentColor" if name in _COLOURS and value else ""
            )
            if name in _COLOURS:
                plain = plain_colour(value, inherited if name == "color" else colour)
                if plain is None and "(" in value:
                    unknown[name] = value
                elif plain and name == "color":
                    colour = plain if plain.startswith(("#", "rgba", "white", "black")) else inherited
                    element.set(name, colour)
                elif plain:
                    element.set(name, plain)
            elif value and name in _ATTRIBUTES:
                _set_attribute(element, name, value)
            elif value:
                style.append(f"{name}:{value}")
        for name, value in unknown.items():
            if name not in element.attrib:
                raise ImageError(f"the SVG's {name} {value[:80]!r} is not a known colour; export it as sRGB")
        if style:
            element.set("style", ";".join(style))
        for child in element:
            self.write(child, variables, colour, within)

        # What a `use` draws inherits from the `use`, so each one with variables needs a copy of its own.
        target = self._targets.get(element)
        if variables and target in self._named and target not in within:
            copy = self._copy(self._named[target])
            self.copies.append(copy)
            copy.set("id", f"profidb-copy-{len(self.copies)}")
            self._named[copy.attrib["id"]] = copy
            element.attrib = {name: value for name, value in element.items() if local(name) != "href"}
            element.set("href", f"#{copy.attrib['id']}")
            self.write(copy, variables, colour, (*within, target))

    def _copy(self, element: Element) -> Element:
        self._elements -= 1
        if self._elements < 0:
            raise ImageError(_TOO_COMPLEX)
        self._count_text(sum(map(len, element.attrib.values())))
        copy = Element(element.tag, {name: value for name, value in element.items() if name != "id"})
        copy.text, copy.tail = element.text, element.tail
        copy.extend([self._copy(child) for child in element])
        self._declared[copy], self._targets[copy] = self._declared[element], self._targets.get(element, "")
        return copy

    def _substituted(
        self, value: str, variables: Mapping[str, str], enclosing: tuple[str, ...]
    ) -> str | None:
        """The value with each var() replaced, or None if one is undefined or refers to itself."""
        if "var(" not in value.lower():
            return value

        def text(tokens: list[Token]) -> str:
            return "".join(map(token_text, tokens))

        def token_text(token: Token) -> str:
            if token.type == "() block":
                return f"({text(token.content)})"
            if token.type != "function":
                return token.serialize()
            if token.lower_name != "var":
                return f"{token.name}({text(token.arguments)})"
            name = significant(token.arguments)[0].serialize()
            defined = name in variables and name not in enclosing
            found = self._substituted(variables[name], variables, (*enclosing, name)) if defined else None
            if found is None:
                found = text(token.arguments[token.arguments.index(",") + 1 :])
            self._count_text(len(found) + 100)
            return f" {found} "

        try:
            return text(tinycss2.parse_component_value_list(value)).strip()
        except ValueError, IndexError:  # no fallback after a comma
            return None

    def _count_text(self, characters: int) -> None:
        """Variables and nested rules can expand a small file without end, so what they make is limited."""
        self._text -= characters
        if self._text < 0:
            raise ImageError(_TOO_COMPLEX)


def _nodes(root: Element) -> Iterator[Any]:
    return _Node.from_xml_root(root).iter_subtree()


def _link(element: Element) -> str:
    return next((value.strip()[1:] for name, value in element.items() if local(name) == "href"), "")


def _applies(condition: str) -> bool:
    return bool(_APPLIES.fullmatch(re.sub(r"\s*:\s*", ":", condition.lower())))


def _block(content: list[Token]) -> Block:
    block: Block = ([], [])
    for found in content:
        if found.type == "declaration":
            name = found.name if found.name.startswith("--") else found.lower_name
            block[found.important].append((name, tinycss2.serialize(found.value).strip()))
    return block


@lru_cache(maxsize=256)
def _inline(style: str) -> Block:
    return _block(tinycss2.parse_blocks_contents(style, True, True))


def _set_attribute(element: Element, name: str, value: str) -> None:
    if name in _GEOMETRY and local(element.tag) in ("svg", "text", "tspan"):
        return  # a size meant for the web page, or no property of this element
    if name == "font-family":
        value += ",sans-serif"  # or else resvg leaves out text whose font is missing
    elif name == "d":
        value = re.sub(r"""^path\(\s*["']|["']\s*\)$""", "", value)
    elif name == "transform":
        value = re.sub(r"([-\d.]+)(deg|g?rad|turn)", lambda a: f"{float(a[1]) * DEGREES[a[2]]}", value)
        value = re.sub(r"(translate|scale)([XY])\(([^)]*)\)", _along_one_axis, value).replace("px", "")
    element.set(name, value)


def _along_one_axis(found: re.Match[str]) -> str:
    kind, axis, amount = found.groups()
    other = int(kind == "scale")
    return f"{kind}({amount},{other})" if axis == "X" else f"{kind}({other},{amount})"
