"""Recover shapes that overlap: interlocked outlines, and discs that have run together."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Points, filled, grown, hull, resampled
from profidb.channels.drawing.segmentation.shapes import (
    SMALLEST_SHAPE,
    Piece,
    Shape,
    body_of,
    pixel_area,
    trace,
)

MOST_FACES = 24
STRIDE = 4  # a turn is measured over this many points, 2 pixels apart, so that jagged edges do not count
WEAVE_GAP = 4  # half the widest gap, in canvas pixels, left where one stroke passes under another


def woven(pieces: list[Piece], mask: Mask) -> tuple[list[Shape], list[Piece]]:
    """Outlines drawn over and under each other with gaps, and the pieces that are no part of them."""
    arcs = [piece for piece, holes in pieces if piece.area > 150 and piece.area < 0.45 * piece.hull_area]
    if len(arcs) < 2 or 2 * len(arcs) < len(pieces):
        return [], pieces
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * WEAVE_GAP + 1,) * 2)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc, borderValue=0)
    shapes = []
    for piece, holes in trace(joined, SMALLEST_SHAPE):
        if found := _interlocked(piece, holes, joined):
            shapes += found
            body = body_of(piece, holes, mask.shape)
            pieces = [(p, h) for p, h in pieces if not body[p.outline[0, 1], p.outline[0, 0]]]
    return shapes, pieces


def crossing(piece: Shape, holes: list[Shape], mask: Mask) -> list[Shape]:
    """The overlapping shapes that a piece of ink is made of, or nothing if it is one shape."""
    if piece.area < mask.size / 50 or piece.area > 0.985 * piece.hull_area:
        return []
    return _interlocked(piece, holes, mask) if holes else _discs(piece)


def _interlocked(piece: Shape, holes: list[Shape], mask: Mask) -> list[Shape]:
    """Crossing outlines, such as linked rings, enclose areas ("faces"). Each is a convex union of them."""
    if not 3 <= len(holes) <= MOST_FACES or sum(hole.area for hole in holes) < 0.35 * piece.area:
        return []
    length = sum(shape.length for shape in (piece, *holes)) / 2
    stroke = max(round(1.08 * (piece.area - sum(hole.area for hole in holes)) / length), 1)
    unions: dict[frozenset[int], Points] = {}
    for seed in sorted(range(len(holes)), key=lambda index: -holes[index].area):
        if holes[seed].area < 0.98 * holes[seed].hull_area and not any(seed in faces for faces in unions):
            faces, outline = _convex_union(seed, holes, stroke)
            if len(faces) == len(holes):
                return []
            if len(faces) > 1:
                unions[faces] = outline
    shared = [faces for faces in unions if any(faces & other and not faces <= other for other in unions)]
    if len(shared) < 2 or len(shared) < len(unions):
        return []

    body = body_of(piece, holes, mask.shape)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * stroke + 1,) * 2)
    shapes, drawn, inked = [], np.zeros_like(mask), grown(mask, 1)
    for outline in unions.values():
        inner = filled(outline, mask.shape)
        outer = cv2.dilate(inner, disc)
        if cv2.mean(inked, outer & ~inner)[0] < 0.82:
            return []
        drawn |= outer & ~inner
        shape = trace(outer, 0)[0][0]
        shape.crossing = True
        shapes.append(shape)
    return shapes if cv2.mean(grown(drawn, 2), body)[0] > 0.96 else []


def _convex_union(seed: int, holes: list[Shape], stroke: int) -> tuple[frozenset[int], Points]:
    """Take in faces that reach into the hull; those of other shapes stay a stroke's width from it."""
    faces, outline = {seed}, holes[seed].hull
    while True:
        reached = {
            index
            for index, hole in enumerate(holes)
            if index not in faces
            and any(
                cv2.pointPolygonTest(outline, corner, True) > -0.5 * stroke
                for corner in hole.hull[:: len(hole.hull) // 10 + 1].tolist()
            )
        }
        if not reached:
            return frozenset(faces), outline
        faces |= reached
        outline = hull(np.concatenate([holes[index].hull for index in faces]))


def _discs(piece: Shape) -> list[Shape]:
    """Between the notches of merged discs, every stretch of the outline is a long circular arc."""
    points = resampled(piece.outline, int(piece.length / 2))
    sides = np.roll(points, -STRIDE) - points
    turns = np.angle(sides * np.roll(sides, STRIDE).conj())
    turns *= np.sign(turns.sum())
    if turns.max() > 0.9:
        return []
    notched = turns < -0.45
    notches = np.flatnonzero(notched & ~np.roll(notched, 1))
    if not 2 <= len(notches) <= 16:
        return []
    circles: list[tuple[complex, float]] = []
    for stretch in np.split(
        np.roll(np.where(notched, np.nan, points), -notches[0]), notches[1:] - notches[0]
    ):
        arc = stretch[~np.isnan(stretch)]
        if len(arc) < 3 * STRIDE:
            continue
        terms = np.stack([2 * arc.real, 2 * arc.imag, np.ones(len(arc))], axis=1)
        x, y, _ = np.linalg.lstsq(terms, np.abs(arc) ** 2, rcond=None)[0]
        radii = np.abs(arc - complex(x, y))
        radius = float(radii.mean())
        if radii.std() > 0.9 or radius**2 * np.pi > piece.area:
            return []
        if all(
            abs(centre - complex(x, y)) + abs(known - radius) > 0.25 * radius for centre, known in circles
        ):
            circles.append((complex(x, y), radius))
    if len(circles) < 2:
        return []
    size = piece.box[3] + 3, piece.box[2] + 3
    rounds = [
        cv2.ellipse2Poly((round(centre.real), round(centre.imag)), (round(radius),) * 2, 0, 0, 360, 8)
        for centre, radius in circles
    ]
    outlines = [np.clip(outline, 0, (size[1] - 1, size[0] - 1)).astype(np.int32) for outline in rounds]
    union = np.bitwise_or.reduce([filled(outline, size) for outline in outlines])
    if np.count_nonzero(union ^ filled(piece.outline, size)) > 0.06 * piece.area:
        return []
    return [Shape(outline, pixel_area(outline), crossing=True) for outline in outlines]
