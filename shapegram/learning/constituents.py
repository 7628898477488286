"""Decompositions that follow a shape: by its natural constituents (§5.6.2), or by how its points vary (§5.6.3)."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shapegram.geometry.procrustes import preshapes
from shapegram.geometry.resampling import arc_lengths
from shapegram.geometry.triangles import log_jacobian, shape_of
from shapegram.kernels.rings import resample
from shapegram.learning.decompositions import Cut, Decomposition, on_first_lap

DENSE = 256
CURVATURE_SCALES = (1, 2, 4, 8)  # Gaussian widths, in DENSE-ths of the curve's length.
CONVEX_WEIGHT = 0.25  # Parts meet at concavities far more than at convexities.
PEAK_BONUS = 0.5
BALANCE = 0.3
PRIOR_SCATTER = 2e-3  # Keeps the concentration of a triangle finite when the curves are few.

CutCost = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def natural_decomposition(z: np.ndarray, closed: bool) -> Decomposition:
    """The tree over a polygon's vertices whose parts stick out most, and end where the curve bends most.

    A closed polygon must run from x towards y, as canonical outlines do.
    """
    ring = np.r_[z, z, z[0]] if closed else z
    along = np.r_[0, np.cumsum(abs(np.diff(ring)))] + 1e-9 * np.arange(len(ring))
    bends = _large_scale_curvature(z, closed)
    cues = _protuberances(z, closed) + bends[:, None] + bends
    segments = len(z) - (not closed)

    def cost(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        share = (along[b] - along[a]) / (along[c] - along[a])
        lopsided = -np.log(4 * share * (1 - share))
        if closed and (c - a == segments).all():
            # The two halves of a starting form share one chord, and have each counted it.
            return 10 * BALANCE * lopsided + cues[a, b % len(z)]
        return BALANCE * lopsided - cues[a, c % len(z)]

    return cheapest_decomposition(cost, segments, closed)


def optimal_decomposition(corresponded: np.ndarray, closed: bool) -> Decomposition:
    """The tree under which curves of shape (curves, points), corresponded point for point, are likeliest.

    Each triangle gets its own best Watson distribution. The thesis adds densities on the sphere, which favours
    slivers, so here the Jacobian brings every tree to one measure.
    """
    count, points = corresponded.shape
    z = preshapes(corresponded)

    def cost(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        p, q, r = (z[:, index % points] for index in (a, b, c))
        if closed and (c - a == points).all():
            return np.log(abs(p - q) ** 2 + 1e-12).sum(axis=0)
        scatter = count - np.linalg.norm(shape_of(p, q, r).sum(axis=0), axis=-1)
        return count * np.log(scatter + PRIOR_SCATTER) - log_jacobian(p, q, r).sum(axis=0)

    return cheapest_decomposition(cost, points - (not closed), closed)


def cheapest_decomposition(cost: CutCost, segments: int, closed: bool) -> Decomposition:
    """The tree whose cuts cost least in all. `cost` is given the cuts of all spans of one length at a time."""
    least = np.zeros((segments + 1, segments))
    best_split = np.zeros((segments + 1, segments), int)
    for length in range(2, segments + 1):
        start, split = np.arange(segments if closed else segments - length + 1)[:, None], np.arange(1, length)
        totals = cost(start, start + split, start + length)
        totals = totals + least[split, start] + least[length - split, (start + split) % segments]
        # Rounded, so that rounding errors do not choose among the equal trees of a symmetric shape.
        least[length, : len(start)], best_split[length, : len(start)] = totals.min(1), totals.round(6).argmin(1) + 1

    def cuts(start: int, end: int) -> list[Cut]:
        if end - start < 2:
            return []
        middle = start + int(best_split[end - start, start % segments])
        return [(start, middle, end), *cuts(start, middle), *cuts(middle, end)]

    first = int(least[segments].round(6).argmin()) if closed else 0
    return on_first_lap(cuts(first, first + segments), segments)


def _large_scale_curvature(z: np.ndarray, closed: bool) -> np.ndarray:
    """At each vertex, the radians that the smoothed curve turns there, averaged over scales."""
    dense = resample(z, DENSE, closed)
    sides = np.roll(dense, -1) - dense
    turns = np.angle(sides * np.roll(sides, 1).conj())
    if not closed:
        turns[[0, -1]] = 0
    smoothed = [gaussian_filter1d(turns, s, mode="wrap") * np.sqrt(2 * np.pi) * s for s in CURVATURE_SCALES]
    bends = np.interp(arc_lengths(z, closed)[: len(z)] * (DENSE - (not closed)), np.arange(DENSE), np.mean(smoothed, 0))
    return np.maximum(-bends, CONVEX_WEIGHT * bends) / np.pi if closed else abs(bends) / np.pi


def _protuberances(z: np.ndarray, closed: bool) -> np.ndarray:
    """For each two vertices x and y, log max (|x − z| + |y − z|) / |x − y| over the z between them.

    Local maxima get a bonus. On a closed curve the shorter way round counts, and a bay counts against.
    """
    count = len(z)
    ratios = np.zeros((count, count))
    along = arc_lengths(z, closed)
    for first in range(count):
        run = np.roll(z, -first) - z[first] if closed else z[first:] - z[first]
        ends = (first + np.arange(len(run))) % count
        detours = np.tril(abs(run)[None, :] + abs(run[:, None] - run[None, :])).max(axis=1)
        ratio = np.log((detours + 1e-9) / (abs(run) + 1e-9))
        if closed:
            area = np.r_[0, np.cumsum((run[:-1].conj() * run[1:]).imag)]
            ratio *= np.sign(area) * ((along[ends] - along[first]) % 1 < 0.5)
        ratios[first, ends] = ratio
    ratios += ratios.T
    neighbours = np.max([np.roll(ratios, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    return ratios + PEAK_BONUS * ((ratios > neighbours) & (ratios > 0))
