"""Classes that users teach: an object takes the class of an example whose outline it follows."""

import numpy as np

from profidb.channels.drawing.arrays import Numbers, resampled
from profidb.description import Description, Lessons, Object

POINTS = 64
# Outlines are compared by the steps between points this far apart, which show notches and corners well.
CHORD = 3
# Most designers' hearts, clouds and drops lie within this of each other, and under 0.2% of other objects do.
FARTHEST = 0.16


def example_of(description: Description) -> list[float]:
    """The outline of the largest object, as x and y of POINTS points around the origin."""
    points = resampled(np.array(max(description["objects"], key=lambda o: o["area"])["outline"]), POINTS)
    points -= points.mean()
    return (points / np.abs(points).max()).view(float).round(3).tolist()


def taught_classes(objects: list[Object], lessons: Lessons) -> list[str]:
    """Each object's nearest taught class, whatever its size, turn and mirroring; else its geometric one."""
    if not any(lessons.values()):
        return [found["geometry"] for found in objects]
    names, examples = zip(*((name, each) for name in sorted(lessons) for each in lessons[name]), strict=True)
    known = _step_spectra(np.array(examples, float).view(complex))
    seen = _step_spectra(np.array([resampled(np.array(found["outline"]), POINTS) for found in objects]))
    classes = []
    for found, waves in zip(objects, seen, strict=True):
        # The correlation for every starting point, of the outline and of its mirror image.
        fits = np.abs(np.fft.fft(known * np.stack([waves, waves.conj()])[:, None], 4 * POINTS)).max(
            axis=(0, 2)
        )
        classes.append(names[fits.argmax()] if fits.max() ** 2 > 1 - FARTHEST**2 else found["geometry"])
    return classes


def _step_spectra(points: Numbers) -> Numbers:
    """The unit-length Fourier transform of each outline's chords, taken the same way round."""
    backwards = (points.conj() * np.roll(points, -1, axis=1)).imag.sum(axis=1, keepdims=True) < 0
    points = np.where(backwards, points[:, ::-1], points)
    waves = np.fft.fft(np.roll(points, -CHORD, axis=1) - points)
    return waves / (np.linalg.norm(waves, axis=1, keepdims=True) + 1e-12)
