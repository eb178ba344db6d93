"""The colours of a mark and the share of each. schema/current/50_channels/colour.sql compares them."""

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from profidb.description import Description
    from profidb.picture import Picture

VERSION = 1
LOOSE_CEILINGS = True  # they go by the kind of mark alone, so watches ask SQL wherever they are not 0

# Lightness, chroma and distances are CIELAB's, in which people just notice a difference of about 2.
SAMPLES = 128  # pixels along the longer side of a page
PAPER_LIGHTNESS, PAPER_CHROMA = 90, 9  # scanned paper is lighter and greyer than this
SAME_COLOUR = 16
MOST_COLOURS = 6
LEAST_SHARE = 0.015
EDGE = 24  # levels of red, green or blue between neighbouring samples
# A field of colour fills its rectangle, and has only the edges of a few stripes.
FIELD_RIM, FIELD_EDGES = 0.6, 0.12
DUST = 12  # samples
# Without shapes, a picture that is greyer than this is a blank page or a failed scan, and no mark.
LEAST_CHROMA, LEAST_PALE_CHROMA = 10, 20


def describe(picture: Picture, drawing: Description | None, words: str | None) -> dict[str, Any]:
    """`palette` lists the colours, the largest first. `alone` marks a bare field of colour."""
    pages = [_sampled(page.pixels) for page in picture.pages]
    colours = np.concatenate([rgb for rgb, _, _ in pages])
    palette = _palette(colours, np.concatenate([weights for _, weights, _ in pages]))
    lightness, a, b = _in_lab(np.array([colour for colour, _ in palette])).T
    coloured = np.hypot(a, b) > np.where(lightness > 80, LEAST_PALE_CHROMA, LEAST_CHROMA)
    return {
        "palette": [{"colour": f"#{bytes(colour).hex()}", "share": share} for colour, share in palette],
        "alone": bool(coloured.any()) and all(is_field for _, _, is_field in pages),
    }


def ceilings(queries: list[Any], marks: list[Any]) -> NDArray[Any]:
    """The most that each pair can weigh in `overall`, as in profidb._colour_weight."""
    ours, theirs = ([int(fields.get("alone", False)) for fields in side] for side in (queries, marks))
    return np.array([0, 0.25, 0.9])[np.add.outer(ours, theirs)]


def _in_lab(rgb: NDArray[Any]) -> NDArray[Any]:
    """By OpenCV's 8-bit conversion, which gives the same numbers on every processor."""
    coded = cv2.cvtColor(rgb.astype(np.uint8).reshape(1, -1, 3), cv2.COLOR_RGB2Lab).reshape(rgb.shape)
    return (coded - np.array([0, 128, 128], np.float32)) * np.array([100 / 255, 1, 1], np.float32)


def _is_paper(rgb: NDArray[Any]) -> NDArray[np.bool_]:
    lab = _in_lab(rgb)
    return (lab[..., 0] > PAPER_LIGHTNESS) & (np.hypot(lab[..., 1], lab[..., 2]) < PAPER_CHROMA)


def _sampled(pixels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], bool]:
    """The colours of a page without its white margins, how much each counts, and whether it is a field."""
    step = max(1, max(pixels.shape[:2]) // SAMPLES)
    left, top, width, height = cv2.boundingRect((~_is_paper(pixels[::step, ::step])).view(np.uint8))
    if width:
        pixels = pixels[
            top * step : (top + height - 1) * step + 1, left * step : (left + width - 1) * step + 1
        ]
    step = max(1, max(pixels.shape[:2]) // SAMPLES)
    rgb = np.ascontiguousarray(pixels[::step, ::step])
    paper = _is_paper(rgb)

    # A pixel that lies between its neighbours is a blend, and counts only if there is nothing else.
    grey, square = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.ones((3, 3), np.uint8)
    blend = np.minimum(grey - cv2.erode(grey, square), cv2.dilate(grey, square) - grey)
    weights = np.where(blend < EDGE / 2, 1, 0.02)

    # White is one of a mark's colours only inside a coloured ground. Elsewhere it is the paper.
    inset = min(2, (min(paper.shape) - 1) // 2)  # past the blur of the ground's edge
    inside = np.s_[inset : paper.shape[0] - inset, inset : paper.shape[1] - inset]
    inner = paper[inside]
    rim = 1 - np.concatenate([inner[0], inner[-1], inner[:, 0], inner[:, -1]]).mean()
    if not paper.all():
        enclosed = np.zeros(paper.shape)
        enclosed[inside] = np.clip((rim - 0.5) / 0.3, 0, 1)
        weights[paper] *= enclosed[paper]
    return rgb.reshape(-1, 3), weights.ravel(), bool(rim > FIELD_RIM and _is_striped(rgb))


def _is_striped(rgb: NDArray[Any]) -> bool:
    """Whether the edges are few, and each crosses the whole field. Lettering or a device has short ones."""
    contrast = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    edges = (
        contrast[5:-5, 5:-5] >= 2 * EDGE
    )  # JPEG smears the field's own edge, and ripples beside a stripe's
    if edges.size == 0:
        return True
    _, _, widths, heights, areas = cv2.connectedComponentsWithStats(edges.view(np.uint8))[2][1:].T
    crossing = (widths > 0.9 * edges.shape[1]) | (heights > 0.9 * edges.shape[0])
    return bool(edges.mean() < FIELD_EDGES and (crossing | (areas <= DUST)).all())


def _palette(rgb: NDArray[Any], weights: NDArray[Any]) -> list[tuple[list[int], float]]:
    """Takes the commonest colour with all that are near it, then the commonest of the rest, and so on."""
    cells = (rgb >> 4).astype(np.intp) @ (256, 16, 1)
    mass = np.bincount(cells, weights)
    used = np.flatnonzero(mass)
    means = (
        np.stack([np.bincount(cells, weights * plane)[used] for plane in rgb.T], axis=1) / mass[used, None]
    )
    mass, lab = mass[used] / mass.sum(), _in_lab(means.round())
    found: list[tuple[list[int], float]] = []
    while len(found) < 2 * MOST_COLOURS and mass.sum() >= LEAST_SHARE:
        near = mass * (np.linalg.norm(lab - lab[mass.argmax()], axis=1) < SAME_COLOUR)
        found.append(
            (np.average(means, axis=0, weights=near).round().astype(int).tolist(), float(near.sum()))
        )
        mass = mass - near
    found.sort(key=lambda entry: -entry[1])
    found = found[:1] + [entry for entry in found[1:MOST_COLOURS] if entry[1] >= LEAST_SHARE]
    total = sum(share for _, share in found)
    return [(colour, round(share / total, 3)) for colour, share in found]
