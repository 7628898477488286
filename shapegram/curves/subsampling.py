"""Which points of an outline a grammar sees."""

from typing import Literal

import numpy as np

from shapegram.curves.preparation import Outline, even_places
from shapegram.errors import LimitError
from shapegram.kernels.outlines import best_subset

Sampling = Literal["even", "optimal", "vertices"]

MAX_OPTIMAL = 512
CANDIDATES_PER_POINT = 6
EVENNESS = 0.05  # α of §2.3.1, in squared candidate spacings.


def sample_places(outline: Outline, count: int, sampling: Sampling) -> np.ndarray:
    """`count` places, even in arc length or optimal; or else the outline's own vertices."""
    if sampling == "vertices":
        return outline.along[: len(outline.z)]
    return even_places(count, outline.closed) if sampling == "even" else optimal_places(outline, count)


def optimal_places(outline: Outline, count: int) -> np.ndarray:
    """The `count` places whose polygon stays closest to the outline, and is fairly even (§2.3.1)."""
    if count > MAX_OPTIMAL:
        raise LimitError(f"optimal sampling takes up to {MAX_OPTIMAL} points, not {count:,}; use even sampling")
    steps = count * CANDIDATES_PER_POINT
    candidates = np.linspace(0, 1, steps + 1)
    # Candidates move onto the sharpest vertex near them, so that a polygon's corners can be chosen exactly.
    sides = np.diff(outline.ring)
    corners = outline.along[1:-1][np.argsort(abs(np.angle(sides[1:] / sides[:-1])).round(6), kind="stable")]
    candidates[np.clip(np.rint(corners * steps).astype(int), 1, steps - 1)] = corners
    chosen = np.empty(count + outline.closed, np.int64)
    best_subset(outline.at(candidates), EVENNESS * (abs(sides).sum() / steps) ** 2, chosen)
    return candidates[chosen[:count]]
