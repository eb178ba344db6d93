"""SVG fragments that the sample marks are made of. Shapes and devices span about -100 to 100."""

import math
from collections.abc import Callable, Iterable, Sequence

NAVY, BLUE, SKY, TEAL = "#14284b", "#1f6fd6", "#45b1e8", "#0b9488"
GREEN, LIME, GOLD, ORANGE = "#1d7a46", "#7ab929", "#f5ac12", "#ef6c1a"
RED, ROSE, PLUM, BROWN = "#d6293e", "#e5488f", "#6d35a8", "#6b3e26"
INK, WHITE = "#1b1b22", "#ffffff"

SANS = 'font-family="DejaVu Sans" font-weight="bold"'
SERIF = 'font-family="STIXGeneral" font-weight="bold"'

Shape = Callable[[str], str]  # colour to fragment
Spot = tuple[float, float, float]  # x, y, radius


def place(
    body: str, x: float = 0, y: float = 0, size: float = 100, turn: float = 0, flip: bool = False
) -> str:
    scale = size / 100
    steps = f"translate({x:.1f} {y:.1f}) rotate({turn}) scale({-scale if flip else scale} {scale})"
    return f'<g transform="{steps}">{body}</g>'


def path(outline: str, colour: str) -> str:
    return f'<path d="{outline}" fill="{colour}"/>'


def line(course: str, colour: str, width: float) -> str:
    ends = 'stroke-linejoin="round" stroke-linecap="round"'
    return f'<path d="{course}" fill="none" stroke="{colour}" stroke-width="{width}" {ends}/>'


def word(
    text: str, colour: str, x: float, y: float, size: float, font: str = SANS, spacing: float = 3
) -> str:
    look = f'{font} font-size="{size}" letter-spacing="{spacing}" fill="{colour}"'
    return f'<text x="{x}" y="{y}" text-anchor="middle" {look}>{text}</text>'


def curved_word(text: str, colour: str, radius: float, size: float, below: bool = False) -> str:
    """Lettering along the top or the bottom of a circle."""
    step = math.degrees(size * 0.92 / radius) * (-1 if below else 1)
    baseline = (radius if below else -radius) + size * 0.36
    return "".join(
        place(word(letter, colour, 0, baseline, size, spacing=0), turn=(n - (len(text) - 1) / 2) * step)
        for n, letter in enumerate(text)
    )


def around(count: int, distance: float, radius: float) -> list[Spot]:
    """Evenly spaced spots on a circle, the first at the top."""
    angles = (math.tau * n / count for n in range(count))
    return [(distance * math.sin(angle), -distance * math.cos(angle), radius) for angle in angles]


def arrange(shape: Shape, spots: Iterable[Spot], colours: Sequence[str]) -> str:
    return "".join(place(shape(colours[n % len(colours)]), *spot) for n, spot in enumerate(spots))


def _polygon(corners: Iterable[Spot], colour: str) -> str:
    return path("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in corners) + "Z", colour)


def disc(colour: str) -> str:
    return f'<circle r="100" fill="{colour}"/>'


def ring(colour: str, width: float = 17) -> str:
    return f'<circle r="100" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def tile(colour: str) -> str:
    return f'<rect x="-88" y="-88" width="176" height="176" rx="30" fill="{colour}"/>'


def triangle(colour: str) -> str:
    return _polygon(around(3, 128, 0), colour)


def diamond(colour: str) -> str:
    return _polygon(around(4, 114, 0), colour)


def hexagon(colour: str) -> str:
    return _polygon(around(6, 108, 0), colour)


def star(colour: str) -> str:
    tips, dents = around(10, 124, 0), around(10, 60, 0)
    return _polygon([dents[n] if n % 2 else tips[n] for n in range(10)], colour)


def shield(colour: str) -> str:
    return path("M0,-100 Q40,-82 82,-84 V10 Q80,72 0,104 Q-80,72 -82,10 V-84 Q-40,-82 0,-100Z", colour)


KESTREL = (
    "M-100,62 L-34,18 C-66,-4 -86,-44 -88,-92 C-52,-62 -14,-58 14,-26 C22,-52 56,-62 74,-42 L102,-36 L78,-20 "
    "C76,28 38,56 -10,52 L-56,94 L-56,60Z"
)
FOX = "M-84,-96 L-30,-48 H30 L84,-96 L80,-18 L102,16 L40,50 L0,98 L-40,50 L-102,16 L-80,-18Z"
FOX_EYES = "M-58,-2 L-18,10 L-26,30Z M58,-2 L18,10 L26,30Z"
LEAF = "M-72,76 C-104,-20 -40,-88 92,-92 C96,30 36,98 -56,84 C-30,30 0,-6 40,-42 C-14,-14 -46,24 -72,76Z"
BOLT = "M34,-100 L-62,16 H-8 L-30,100 L64,-26 H8Z"
DROP = "M0,-100 C30,-52 70,-14 70,30 A70,70 0 0 1 -70,30 C-70,-14 -30,-52 0,-100Z"
CROWN = "M-80,46 L-100,-52 L-46,-8 L0,-80 L46,-8 L100,-52 L80,46Z M-80,60 H80 V82 H-80Z"


def fox(colour: str, eyes: str = WHITE) -> str:
    return path(FOX, colour) + path(FOX_EYES, eyes)


def boat(main: str, jib: str, hull: str) -> str:
    return (
        path("M-2,-100 C48,-62 74,-12 78,40 H-2Z", main)
        + path("M-16,-66 V40 H-84Z", jib)
        + path("M-100,54 H100 Q84,94 52,94 H-58 Q-86,90 -100,54Z", hull)
    )


def schooner(colour: str, sea: str) -> str:
    """Another hand's boat: in outline, with two masts and a flag."""
    rig = "M-30,34 V-96 L-4,-86 L-30,-76 M34,34 V-66 M-38,-62 Q-84,-24 -90,22 H-38Z"
    return (
        line(f"{rig} M-22,-60 Q22,-26 24,22 H-22Z M42,-54 Q84,-22 92,22 H42Z", colour, 5)
        + line("M-98,34 H102 L70,70 H-74Z", colour, 6)
        + line("M-100,90 q20,-14 40,0 t40,0 t40,0 t40,0 t40,0", sea, 6)
    )


def peaks(rock: str, sun: str) -> str:
    return path("M-104,66 L-36,-62 L8,16 L38,-18 L104,66Z", rock) + place(disc(sun), 48, -62, 24)


def waves(colours: Sequence[str]) -> str:
    swell = "q30,-34 60,0 t60,0 t60,0"
    return "".join(line(f"M-90,{52 * (n - 1)} {swell}", colour, 22) for n, colour in enumerate(colours))


def cup(colour: str, steam: str) -> str:
    return (
        line("M50,2 C106,-6 100,58 40,56", colour, 14)
        + path("M-76,-16 H58 V24 Q54,82 -9,82 Q-72,82 -76,24Z", colour)
        + "".join(line(f"M{x},-38 q-16,-16 0,-28 t0,-28", steam, 11) for x in (-44, -9, 26))
    )
