"""Measures of polygons, and their masks. `points` have shape (n, 2), and `z` is complex."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from shapegram.arrays import thinned
from shapegram.errors import LimitError
from shapegram.geometry.curve import as_pairs

MAX_RINGS = 10_000
# Points that are rougher than this are not in order along an outline.
CLOUD = 1.2
# And those that are smoother than this surely are, if there are enough of them to tell.
SMOOTH = 0.8
ENOUGH_TO_TELL = 8
SUBPIXEL_BITS = 4


def side_lengths(points: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(points, axis=0).T)


def openness(points: np.ndarray) -> float:
    """The gap between the ends, where 1 is the widest that still reads as one more side of a closed outline."""
    sides = side_lengths(points)
    if np.count_nonzero(sides) < 2:
        return np.inf
    return float(np.hypot(*(points[0] - points[-1])) / max(1.5 * sides.max(), 0.1 * sides.sum()))


def roughness(points: np.ndarray) -> float:
    """The change from step to step against a step: near 0 on a smooth outline, and 1.7 on a cloud."""
    return float(np.nansum(side_lengths(np.diff(points, axis=0))) / (np.nansum(side_lengths(points)) or 1))


def ends_meet(points: np.ndarray) -> bool:
    """Whether a line that was drawn as open comes back to its start."""
    return len(points) > 3 and bool(np.hypot(*(points[0] - points[-1])) <= 0.005 * side_lengths(points).sum())


def area(points: np.ndarray) -> float:
    x, y = (points - points[0]).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def ellipse(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """The ellipse inside a box."""
    angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    return (np.column_stack([np.cos(angles), np.sin(angles)]) + 1) * [right - left, bottom - top] / 2 + [left, top]


def holes_among(parts: Sequence[tuple[np.ndarray, bool]]) -> set[int]:
    """Which of the (points, closed) parts are rings that lie inside an odd number of other rings."""
    rings = {i: points for i, (points, closed) in enumerate(parts) if closed and len(points) > 2}
    if len(rings) < 2:
        return set()
    if len(rings) > MAX_RINGS:
        raise LimitError(f"one object has {len(rings):,} rings, and the limit is {MAX_RINGS:,}; split it")
    outlines = list(rings.values())
    boxes = np.array([[*ring.min(axis=0), *-ring.max(axis=0)] for ring in outlines]).T.copy()
    holes = set()
    for (index, ring), box in zip(rings.items(), boxes.T, strict=True):
        around = np.flatnonzero((boxes <= box[:, None]).all(axis=0) & (boxes < box[:, None]).any(axis=0))
        # A hole may touch its outline, so several of its points vote.
        probes = thinned(ring, 7)
        # Only concentric rings lie in very many boxes, and then the boxes tell the truth.
        depth = len(around) if len(around) > 32 else sum(_inside(probes, outlines[i]).mean() > 0.5 for i in around)
        if depth % 2:
            holes.add(index)
    return holes


def _inside(places: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """For each place, whether a ray from it crosses the ring an odd number of times."""
    start = ring[None] - places[:, None]
    end = np.roll(start, -1, axis=1)
    straddles = (start[..., 1] > 0) != (end[..., 1] > 0)
    to_the_right = (start[..., 0] * end[..., 1] > start[..., 1] * end[..., 0]) == (end[..., 1] > start[..., 1])
    return (straddles & to_the_right).sum(axis=1) % 2 == 1


def radius_of(z: np.ndarray) -> float:
    """The root mean square distance from the centre. numpy's `std` takes five times as long."""
    centred = z - z.sum() / len(z)
    return math.sqrt(np.vdot(centred, centred).real / len(z))


def tangents(z: np.ndarray, closed: bool) -> np.ndarray:
    """Unit tangents of outlines along the last axis."""
    ring = np.concatenate((z[..., -1:], z, z[..., :1]) if closed else (z[..., :1], z, z[..., -1:]), axis=-1)
    chords = ring[..., 2:] - ring[..., :-2]
    return chords / (abs(chords) + 1e-12)


def longer_side(z: np.ndarray) -> np.ndarray:
    """The longer side of the box of each outline along the last axis."""
    return np.maximum(np.ptp(z.real, axis=-1), np.ptp(z.imag, axis=-1))


def sampled(image: np.ndarray, z: np.ndarray, *plane: np.ndarray) -> np.ndarray:
    """The pixels nearest to complex places, and zero for places beyond the frame."""
    row, column = np.rint(z.imag).astype(int), np.rint(z.real).astype(int)
    seen = (row >= 0) & (row < image.shape[-2]) & (column >= 0) & (column < image.shape[-1])
    return image[(*plane, row * seen, column * seen)] * seen


def filled(z: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A mask of this shape, with ones inside the polygon."""
    corners = np.rint(as_pairs(z) * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], 1, shift=SUBPIXEL_BITS)
