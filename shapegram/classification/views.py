"""The ways in which the classifier looks at one curve: chains of chords at many scales, and triangle statistics."""

from typing import NamedTuple

import cv2
import numpy as np

from shapegram.curves.curve import as_pairs
from shapegram.kernels.fragments import describe, disc_widths
from shapegram.kernels.rings import even_ring, ring_triangles

POINTS = 512
WIDTH_POINTS = 128
PLAIN, UNSTRETCHED, HULL = range(3)


class FragmentScale(NamedTuple):
    """Fragments at `places` round one ring, each of `pieces` chords that are `step` points long."""

    ring: int
    pieces: int
    step: int
    places: int


SCALES = np.array(
    [
        *(FragmentScale(PLAIN, 8, step, 256) for step in (1, 2)),
        *(FragmentScale(PLAIN, 8, step, 128) for step in (3, 4, 8, 16, 32, 50)),
        *(FragmentScale(PLAIN, 6, step, 128) for step in (6, 12, 24, 48)),
        *(FragmentScale(PLAIN, 4, step, 128) for step in (8, 24, 64)),
        *(FragmentScale(UNSTRETCHED, 6, step, 128) for step in (10, 20, 42)),
        *(FragmentScale(HULL, 6, step, 64) for step in (16, 42)),
    ]
)

_REACHES = 2 ** np.arange(8)
_QUANTILES = np.linspace(0, POINTS - 1, 9).round().astype(int)
_HARMONICS = 8
_WAVES = np.exp(2j * np.pi * np.outer(range(POINTS), range(1, _HARMONICS + 1)) / POINTS).astype(np.complex64) / POINTS
STATISTICS = len(_REACHES) * (3 * len(_QUANTILES) + _HARMONICS)


def ring_of(z: np.ndarray, closed: bool) -> np.ndarray:
    """POINTS even points, centred and of unit size. An open curve is run there and back, so it has no direction."""
    fine = even_ring(z if closed else np.concatenate([z, z[-2:0:-1]]), 4 * POINTS)
    # Smoothing first keeps a staircase of pixels from counting as length.
    blurred = cv2.blur(as_pairs(np.concatenate([fine[-3:], fine, fine[:3]]))[None], (7, 1))[0, 3:-3]
    return even_ring(blurred.view(complex)[:, 0], POINTS)


def fragments_of(ring: np.ndarray) -> np.ndarray:
    """The fragments of all the VIEWS, one view after another."""
    return describe(np.array([ring, _unstretched(ring), _hull(ring)]), disc_widths(ring, WIDTH_POINTS), SCALES)


def statistics_of(ring: np.ndarray) -> np.ndarray:
    """Quantiles and harmonics of the triangles (i − d, i, i + d) for each reach d. A mirror changes none."""
    shapes = ring_triangles(ring, _REACHES)
    return np.concatenate([np.sort(shapes)[..., _QUANTILES], abs(shapes[1] @ _WAVES)], axis=None)


def _unstretched(ring: np.ndarray) -> np.ndarray:
    """The ring under the affine map that spreads it equally in every direction."""
    stretch = 0.98 * (ring @ ring) / POINTS  # Short of 1, which would flatten a straight line to a point.
    return even_ring(ring - stretch / (1 + np.sqrt(1 - abs(stretch) ** 2)) * ring.conj(), POINTS)


def _hull(ring: np.ndarray) -> np.ndarray:
    """The convex hull, which cracks and notches leave alone. It starts at its farthest corner."""
    corners = ring[cv2.convexHull(as_pairs(ring).astype(np.float32), returnPoints=False).ravel().astype(int)]
    first = abs(corners).argmax()
    return even_ring(np.concatenate([corners[first:], corners[:first]]), POINTS)
