"""Any CSS colour as plain sRGB. resvg knows only the older syntaxes, and draws the others black."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import tinycss2

Token = Any  # one of tinycss2's nodes

_PLAIN = re.compile(r"#[0-9a-fA-F]{3}(?:[0-9a-fA-F]{3})?|white|black|none|inherit|context-(?:fill|stroke)")
# System colours, as in a light theme.
_SYSTEM = {
    name: colour
    for colour, names in {
        "white": "canvas field window highlighttext selecteditemtext accentcolortext",
        "black": "canvastext fieldtext windowtext buttontext buttonborder marktext menutext captiontext",
        "#efefef": "buttonface menu threedface",
        "blue": "linktext highlight selecteditem accentcolor",
        "purple": "visitedtext",
        "red": "activetext",
        "yellow": "mark",
        "gray": "graytext",
    }.items()
    for name in names.split()
}
# For each function: coloraide's space, its channels, and the number that CSS writes for coloraide's 1.
_SPACES = {
    "rgb": ("srgb", "rgb", (255, 255, 255)),
    "hsl": ("hsl", "hsl", (1, 100, 100)),
    "hwb": ("hwb", "hwb", (1, 100, 100)),
    **{name: (name, name[-3:], (1, 1, 1)) for name in ("lab", "lch", "oklab", "oklch")},
}
_FULL = {"lab": (100, 125, 125), "lch": (100, 150, 1), "oklab": (1, 0.4, 0.4), "oklch": (1, 0.4, 1)}  # 100%
DEGREES = {"deg": 1, "grad": 0.9, "rad": 180 / math.pi, "turn": 360}
_OPERATORS: dict[object, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    "calc": float,
    "min": min,
    "max": max,
    "abs": abs,
    "clamp": lambda low, value, high: max(low, min(value, high)),
}


@lru_cache(maxsize=4096)
def plain_colour(value: str, current: str) -> str | None:
    """A colour or paint as resvg reads it, or None if it is neither. `current` stands for currentColor."""
    tokens = significant(tinycss2.parse_component_value_list(value))
    if not tokens:
        return None
    if _PLAIN.fullmatch(first := tokens[0].serialize().lower()):
        return first
    if first == "currentcolor":
        return "currentColor"
    if first.startswith("url("):
        target = tokens[0].value if tokens[0].type == "url" else significant(tokens[0].arguments)[0].value
        return f"url({target}) {plain_colour(tinycss2.serialize(tokens[1:]), current) or ''}".strip()
    try:
        # SVG 1.1 lets an ICC colour follow. The first is its sRGB equivalent.
        colour = _colour(tokens[0], current).convert("srgb").clip().normalize(nans=False)
        return "rgba({:.0f},{:.0f},{:.0f},{:.4f})".format(*(255 * v for v in colour[:3]), colour[3])
    except ValueError, LookupError, AttributeError, TypeError, ArithmeticError, SyntaxError:
        return None


def significant(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.type not in ("whitespace", "comment")]


def _colour(token: Token, current: str) -> Any:
    """coloraide converts and mixes, but does not parse the functions of CSS Color 5, nor calc()."""
    from coloraide import Color

    if token.type != "function":
        name = token.serialize().lower()
        return Color(current if name == "currentcolor" else _SYSTEM.get(name, name))
    name, arguments = token.lower_name, significant(token.arguments)
    if name == "light-dark":
        return _colour(arguments[0], current)
    if name == "contrast-color":
        return Color(max(("white", "black"), key=_colour(arguments[0], current).contrast))
    if name == "color-mix":
        return _mix(arguments, current)
    arguments = [argument for argument in arguments if argument.type != "literal"]
    if name == "device-cmyk":
        *inks, black = (_number(argument, 1, {}) for argument in arguments[:4])
        alpha = _number(arguments[4], 1, {}) if arguments[4:] else 1
        return Color("srgb", [(1 - ink) * (1 - black) for ink in inks], alpha)

    origin = None
    if arguments[0].serialize().lower() == "from":
        origin, arguments = _colour(arguments[1], current), arguments[2:]
    if name == "color":
        space = _space(arguments.pop(0))
        channels, scales = "xyz" if "xyz" in space else "rgb", (1, 1, 1)
    else:
        space, channels, scales = _SPACES[name.removesuffix("a")]
    known = {"none": 0.0, "pi": math.pi, "alpha": 1.0}
    if origin is not None:
        *values, known["alpha"] = origin.convert(space).normalize(nans=False)[:]
        known |= {c: value * scale for c, value, scale in zip(channels, values, scales, strict=True)}
    fulls = _FULL.get(name, scales)
    values = [_number(a, full, known) / s for a, full, s in zip(arguments[:3], fulls, scales, strict=True)]
    return Color(space, values, _number(arguments[3], 1, known) if arguments[3:] else known["alpha"])


def _space(token: Token) -> str:
    return "xyz-d65" if token.lower_value == "xyz" else token.lower_value


def _mix(arguments: list[Token], current: str) -> Any:
    space, hue = "oklab", "shorter"
    if arguments[0].serialize().lower() == "in":
        comma = arguments.index(",")
        space, hue = _space(arguments[1]), arguments[2].lower_value if comma > 2 else hue
        arguments = arguments[comma + 1 :]
    comma = arguments.index(",")
    colours, shares = [], []
    for part in arguments[:comma], arguments[comma + 1 :]:
        given = [token for token in part if token.serialize().startswith(("calc(", *"0123456789."))]
        [colour] = [token for token in part if token not in given]
        colours.append(_colour(colour, current))
        shares.append(_number(given[0], 1, {}) if given else None)
    first = shares[0] if shares[0] is not None else 0.5 if shares[1] is None else 1 - shares[1]
    second = 1 - first if shares[1] is None else shares[1]
    mixed = colours[0].mix(colours[1], second / (first + second), space=space, hue=hue)
    return mixed.set("alpha", mixed["alpha"] * min(1, first + second))


def _number(token: Token, full: float, known: Mapping[str, float]) -> float:
    """A channel's value, where 100% is `full`. Python's parser orders the arithmetic of a calc()."""

    def written(token: Token) -> str:
        match token.type:
            case "number":
                return f"({token.value})"
            case "percentage":
                return f"({token.value * full / 100})"
            case "dimension":
                return f"({token.value * DEGREES[token.lower_unit]})"
            case "ident":
                return f"({known[token.lower_value]})"
            case "function":
                return f"{token.lower_name}({''.join(map(written, token.arguments))})"
            case "() block":
                return f"({''.join(map(written, token.content))})"
        return token.value if token.type == "literal" else ""

    def value(node: Any) -> float:
        match node:
            case ast.BinOp():
                return _OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.Call():
                return _OPERATORS[node.func.__dict__["id"]](*map(value, node.args))
        return float(ast.literal_eval(node))

    return value(ast.parse(written(token), mode="eval").body)
