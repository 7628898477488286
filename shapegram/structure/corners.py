"""The corners of a curve: the fewest points whose polygon stays close to it."""

import cv2
import numpy as np

from shapegram.curves.curve import as_pairs
from shapegram.grammar.views import View

DENSE = 1024
TOLERANCE = 0.025  # How far the polygon may stray, in the outline's radii of gyration.
MAX_CORNERS = 56
POLYGON_GROWTH = 1.4


def on_corners(view: View) -> View:
    """The view with its corners for points."""
    places = corner_places(view, 0, 1)[: -1 if view.outline.closed else None]
    return view._replace(z=view.at(places), places=places)


def is_polygon(view: View) -> bool:
    """Whether its corners say all about it: a smooth or a rough curve gains many more as the tolerance tightens."""
    z, closed = view.at(np.linspace(0, 1, DENSE)), view.outline.closed
    loose, tight = (len(_corners(z, tolerance, closed)) for tolerance in (2 * TOLERANCE, TOLERANCE / 2))
    return tight <= min(POLYGON_GROWTH * loose, MAX_CORNERS)


def _corners(z: np.ndarray, tolerance: float, closed: bool) -> np.ndarray:
    return cv2.approxPolyDP(as_pairs(z).astype(np.float32), tolerance, closed)[:, 0] @ np.array([1, 1j])


def corner_places(view: View, start: float, end: float) -> np.ndarray:
    """The places of a stretch's corners, its ends included. A whole lap of a closed curve ends where it starts."""
    lap = view.outline.closed and end - start >= 1
    places = np.linspace(start, end, max(5, int(DENSE * (end - start))), endpoint=not lap)
    z = view.at(places)
    tolerance = TOLERANCE
    while len(corners := _corners(z, tolerance, lap)) > MAX_CORNERS:
        tolerance *= 1.2
    index = np.unique(abs(z - corners[:, None]).argmin(axis=1))
    if not lap:
        index = np.union1d(index, [0, len(z) - 1])
    if len(index) < 3:
        index = np.linspace(0, len(z) - 1, 3 + lap).astype(int)[:3]
    return np.append(places[index], places[index[0]] + 1) if lap else places[index]
