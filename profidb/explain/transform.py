"""The map that lays one mark on another, in terms that a person can read."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from profidb.explain.outlines import Array, affine

Basis = Literal["shape", "layout", "position"]

MIRROR = np.diag([-1.0, 1.0])

# Below these, two drawings of one mark differ anyway.
NOTICEABLE_ANGLE = 4.0  # degrees
NOTICEABLE_STRETCH = 1.08


@dataclass(frozen=True, eq=False)
class Transform:
    """Mirror the query left to right (if `mirrored`), turn it, then scale and stretch it."""

    matrix: Array  # 3×3, from the query's pixels to the match's
    basis: Basis  # what was fitted: outlines, the objects' places, or (when neither fits) place and size only

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)

    @property
    def angle(self) -> float:
        """Degrees clockwise, -180 to 180: the rotation of the polar decomposition."""
        (a, b), (c, d) = self.matrix[:2, :2] @ MIRROR if self.mirrored else self.matrix[:2, :2]
        return math.degrees(math.atan2(c - b, a + d))

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.matrix)))

    @property
    def stretch(self) -> float:
        """How much more one direction is scaled than the one across it; 1 is none."""
        return float(np.linalg.cond(self.matrix[:2, :2]))

    def changes(self) -> list[str]:
        """What a person sees was done to the query, such as "mirrored"."""
        steps = ["mirrored"] if self.mirrored else []
        if abs(self.angle) > 180 - NOTICEABLE_ANGLE:
            steps.append("turned upside down")
        elif abs(self.angle) >= NOTICEABLE_ANGLE:
            steps.append(
                f"turned {abs(self.angle):.0f}° {'clockwise' if self.angle > 0 else 'anticlockwise'}"
            )
        if self.stretch >= NOTICEABLE_STRETCH:
            steps.append(f"stretched by {self.stretch - 1:.0%}")
        return steps

    def __str__(self) -> str:
        if self.basis == "position":
            return "not aligned: no turn or mirroring makes them fit"
        upright = [] if self.mirrored or abs(self.angle) >= NOTICEABLE_ANGLE else ["upright"]
        return ", ".join([*upright, *self.changes(), f"at {self.scale:.0%} of the size"])

    def to_json(self) -> dict[str, Any]:
        return {
            "angle": round(self.angle, 1) + 0.0,  # the sum turns -0.0 into 0.0
            "mirrored": self.mirrored,
            "scale": round(self.scale, 4),
            "stretch": round(self.stretch, 3),
            "matrix": self.matrix[:2].T.ravel().round(6).tolist(),
            "basis": self.basis,
            "text": str(self),
        }


def turn(degrees: float, mirrored: bool) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    rotation = np.array([[cos, -sin], [sin, cos]])
    return affine(rotation @ MIRROR if mirrored else rotation)


def fit_similarity(source: Array, target: Array, mirrored: bool) -> Array:
    """The least-squares turn, scale and shift from points to points."""
    flip = turn(0, mirrored)
    z, w = (source @ flip[:2, :2]) @ [1, 1j], target @ [1, 1j]
    offsets = z - z.mean()
    factor = np.vdot(offsets, w) / np.vdot(offsets, offsets)
    shift = w.mean() - factor * z.mean()
    linear = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    return affine(linear, np.array([shift.real, shift.imag])) @ flip


def fit_affine(source: Array, target: Array) -> Array:
    """The least-squares affine map from points to points."""
    solution = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)[0]
    return affine(solution[:2].T, solution[2])
