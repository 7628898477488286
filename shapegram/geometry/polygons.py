"""Measures of polygons, and their masks. `points` have shape (n, 2), and `z` is complex."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import shapely

from shapegram.arrays import even_indices, thinned
from shapegram.errors import LimitError
from shapegram.geometry.curve import MAX_COORDINATE, as_pairs

MAX_RINGS = 100_000
# Of the rings whose boxes hold a part's, this many of the smallest are tried as the one around it.
LIKELY_PARENTS = 16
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


def is_cloud(points: np.ndarray) -> bool:
    """Whether the points are in no order along a line: the steps between them are long, and cross each other."""
    if len(points) < ENOUGH_TO_TELL or not roughness(points) > SMOOTH:
        return False
    sides = side_lengths(points)
    width = np.sqrt(abs(np.linalg.eigvalsh(np.cov((points / sides.max()).T))[0])) * sides.max()
    if np.average(sides, weights=sides / sides.max()) < width / 2:
        return False
    # The closing side is among those tried, since it crosses all the rest when points were sorted by x or y.
    z = (points - points[0]) @ [1, 1j] / sides.max()
    tried = np.array(even_indices(len(z), 200))
    start, end = z[tried], z[(tried + 1) % len(z)]
    step = end - start
    # Two sides cross if each has the other's ends to its left and to its right.
    before, after = ((step.conj()[:, None] * (ends - start[:, None])).imag for ends in (start, end))
    straddles = before * after < -1e-18
    return bool(abs(step)[(straddles & straddles.T).any(axis=1)].sum() > 0.6 * abs(step).sum())


def holes_among(parts: Sequence[tuple[np.ndarray, bool]]) -> set[int]:
    """Which of the (points, closed) parts are rings that lie inside an odd number of other rings."""
    holes: set[int] = set()
    for inner, outer in parents_among(parts).items():
        if parts[inner][1] and outer not in holes:
            holes.add(inner)
    return holes


def parents_among(parts: Sequence[tuple[np.ndarray, bool]]) -> dict[int, int]:
    """For each (points, closed) part that has one, the ring directly around it. Outer parts come first.

    Where most rings cross others, they are outlines drawn on top of each other, and none is inside another.
    """
    if len(parts) > MAX_RINGS:
        raise LimitError(f"one object has {len(parts):,} rings, and the limit is {MAX_RINGS:,}; split it")
    usable = [i for i, (points, _) in enumerate(parts) if len(points) > 1 and np.abs(points).max() < MAX_COORDINATE]
    if len(usable) < 2:
        return {}
    boxes = np.array([[*parts[i][0].min(axis=0), *-parts[i][0].max(axis=0)] for i in usable])
    by_size = np.argsort(boxes.sum(axis=1), kind="stable")
    order, boxes = np.array(usable)[by_size].tolist(), boxes[by_size]
    is_ring = np.array([parts[i][1] and len(parts[i][0]) > 2 for i in order])
    ring_boxes, rings = boxes[is_ring].T.copy(), np.array(order)[is_ring]
    # Only a ring with a larger box can be around a part.
    larger = np.searchsorted(boxes[is_ring].sum(axis=1), boxes.sum(axis=1)).tolist()
    polygon = cache(lambda ring: _prepared(parts[ring][0]))
    if _is_pile([parts[ring][0] for ring in rings], ring_boxes):
        return {}
    parents = {}
    for index, box, count in zip(order, boxes, larger, strict=True):
        around = rings[:count][(ring_boxes[:, :count] <= box[:, None]).all(axis=0)]
        # A hole may touch its outline, so several of its points vote.
        x, y = thinned(parts[index][0], 24).T
        for ring in around[: -LIKELY_PARENTS - 1 : -1].tolist():
            if shapely.intersects_xy(polygon(ring), x, y).mean() > 0.8:
                parents[index] = ring
                break
    return parents


def _is_pile(rings: list[np.ndarray], boxes: np.ndarray) -> bool:
    """Whether most rings cross another. `boxes` has a column for each: its least x and y, and minus its greatest."""
    tried, crossing = thinned(np.arange(len(rings)), 40), 0
    for ring in tried:
        overlapping = np.flatnonzero((boxes <= -np.roll(boxes[:, ring], 2)[:, None]).all(axis=0))
        x, y = thinned(rings[ring], 24).T
        others = thinned(overlapping[overlapping != ring], LIKELY_PARENTS)
        crossing += any(0.2 < shapely.intersects_xy(_prepared(rings[i]), x, y).mean() < 0.8 for i in others)
    return crossing > max(2, len(tried) / 2)


def _prepared(ring: np.ndarray) -> shapely.Polygon:
    polygon = shapely.Polygon(ring)
    shapely.prepare(polygon)
    return polygon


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


def signed_area(z: np.ndarray) -> float:
    """Positive if the closed polygon runs from x towards y."""
    return float(np.vdot(z[:-1] - z[0], z[1:] - z[0]).imag / 2)
