"""Places as points on a sphere around the origin, which has no seam at the date line or a pole.

The straight line between two of them, the chord, grows with the way along the surface, the arc. So
what is nearest by one is nearest by the other, and only lengths need converting.
"""

import math

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.labels import group_sums
from clustering_core.numerics.lloyd import TASK
from clustering_core.numerics.nearest_centre import nearest
from clustering_core.numerics.samples import WeightedSample

EARTH_RADIUS = {"km": 6371.0088, "miles": 6371.0088 / 1.609344}  # the mean one


def directions(degrees: Floats, origin: tuple[float, float] = (0, 0)) -> Floats:
    """From latitudes and longitudes, shape (n, 2), to unit vectors: north, east, up at `origin`."""
    latitudes, longitudes = np.radians(degrees[:, 0]), np.radians((degrees[:, 1] - origin[1]) % 360)
    rings = np.cos(latitudes) * (np.abs(degrees[:, 0]) != 90)  # a pole is one place
    heights, fronts = np.sin(latitudes), rings * np.cos(longitudes)
    sine, cosine = math.sin(math.radians(origin[0])), math.cos(math.radians(origin[0]))
    north, up = heights * cosine - fronts * sine, heights * sine + fronts * cosine
    return np.column_stack([north, rings * np.sin(longitudes), up])


def to_degrees(vectors: Floats, origin: tuple[float, float] = (0, 0)) -> Floats:
    """The inverse of `directions`, for vectors of any length."""
    north, east, up = vectors.T
    sine, cosine = math.sin(math.radians(origin[0])), math.cos(math.radians(origin[0]))
    heights, fronts = north * cosine + up * sine, up * cosine - north * sine
    latitudes = np.degrees(np.arctan2(heights, np.hypot(east, fronts)))
    longitudes = (np.degrees(np.arctan2(east, fronts)) + origin[1] + 180) % 360 - 180
    return np.column_stack([latitudes, longitudes])


def onto_sphere(vectors: Floats, radius: float) -> Floats:
    """A mean of places lies inside the sphere. That of two opposite ones has no direction."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(lengths > 0, vectors * (radius / np.maximum(lengths, 1e-100)), (0, 0, radius))


def arcs(chords: Floats, radius: float | None) -> Floats:
    """Without a radius, lengths stay as they are."""
    if radius is None:
        return chords
    return np.asarray(2 * radius * np.arcsin(np.minimum(chords / (2 * radius), 1)))


def chord(arc: float, radius: float | None) -> float:
    return arc if radius is None else 2 * radius * math.sin(min(arc / radius, math.pi) / 2)


def settled(sample: WeightedSample, centres: Floats, radius: float, steps: int) -> Floats:
    """Lloyd's steps with the centres kept on the sphere, until no row changes its centre.

    A wide cluster's mean lies deeper than a tight one's, and would lose rows that are nearer to it.
    """
    centres = onto_sphere(centres, radius)
    before: Ints = np.empty(0, np.intp)
    for step in range(steps):
        progress.report(TASK, step / (step + 10))
        if np.array_equal(groups := nearest(sample.matrix, centres), before):
            break
        sums, before = group_sums(sample.matrix, groups, len(centres), sample.weights), groups
        centres = onto_sphere(np.where(sums.any(axis=1, keepdims=True), sums, centres), radius)
    return centres
