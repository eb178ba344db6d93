"""The edges of a canvas, as weighted points. Edges are blind to colour and to light on dark."""

from dataclasses import dataclass

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Pixels, grown, shrunk

FULL_CONTRAST = 0.4  # an edge with this share of the mark's usual contrast counts in full
MOST_POINTS = 6000


@dataclass(frozen=True)
class Edges:
    positions: Numbers  # complex
    tangents: Numbers  # complex, as long as the stretch of edge that the point stands for
    inner: Numbers  # label of the innermost shape nearby
    outer: Numbers  # and of the outermost, 0 beside paper


def find(pixels: Pixels, labels: Pixels, faintest: float) -> Edges:
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    at = np.flatnonzero(cv2.Canny(dx, dy, 1.5 * faintest, 2.2 * faintest, L2gradient=True) > 0)
    at = at[:: len(at) // MOST_POINTS + 1]
    gradients = np.empty((len(at), pixels.size // labels.size), np.complex64)
    gradients.real, gradients.imag = dx.reshape(labels.size, -1)[at], dy.reshape(labels.size, -1)[at]
    # Squaring doubles the angle, so that channels which rise and fall across one edge do not cancel.
    doubled = gradients**2 @ np.ones(gradients.shape[1], np.complex64)
    strength, normal = np.sqrt(np.abs(doubled)), np.angle(doubled) / 2
    usual = np.partition(strength, len(at) * 3 // 4)[len(at) * 3 // 4] if len(at) else 1
    weight = np.minimum(strength / (FULL_CONTRAST * usual + 1e-6), 1) ** 2

    cosine, sine = np.cos(normal), np.sin(normal)
    # Canny leaves one point a step along level edges, and two along slanted ones.
    steep, shallow = np.maximum(cosine, np.abs(sine)), np.minimum(cosine, np.abs(sine))
    weight /= np.where(shallow < 0.3827, steep, steep + shallow)
    positions, tangents = np.empty((2, len(at)), np.complex64)
    positions.imag, positions.real = np.divmod(at, labels.shape[1])
    tangents.real, tangents.imag = -sine * weight, cosine * weight
    return Edges(positions, tangents, grown(labels, 2).ravel()[at], shrunk(labels, 2).ravel()[at])
