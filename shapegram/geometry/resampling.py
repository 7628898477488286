"""Places along a polygon. A *place* is a share of its length, from 0 to 1."""

import numpy as np


def even_places(count: int, closed: bool) -> np.ndarray:
    """`count` evenly spaced places. Those of an open curve include both ends."""
    return np.arange(count) / (count if closed else count - 1)


def arc_lengths(z: np.ndarray, closed: bool) -> np.ndarray:
    """The place of each vertex and, if closed, of the first once more."""
    along = np.cumsum(abs(np.diff(z, prepend=z[0], append=z[:1] if closed else z[:0])))
    return along / along[-1]


def points_at(z: np.ndarray, places: np.ndarray, closed: bool) -> np.ndarray:
    """The points of a polygon at fractional indices of its vertices."""
    ring = np.concatenate((z, z[:1])) if closed else z
    return np.interp(places % len(z) if closed else places, np.arange(len(ring)), ring)
