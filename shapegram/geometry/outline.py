"""A curve's canonical outline, which depends on its shape alone, and the points of it that a grammar sees (§2.3)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shapegram.errors import LimitError
from shapegram.geometry.curve import Curve
from shapegram.geometry.resampling import even_places
from shapegram.kernels.outlines import best_subset, canonical_order
from shapegram.kernels.rings import resample

Sampling = Literal["even", "optimal", "vertices"]

MAX_OPTIMAL = 512
CANDIDATES_PER_POINT = 6
EVENNESS = 0.05  # α of §2.3.1, in squared candidate spacings.


@dataclass(frozen=True, eq=False)
class Outline:
    """A curve without repeated points, centred, of unit radius of gyration, in a direction and from a start that
    its shape chooses. It is not turned. A closed one runs from x towards y, from the point farthest from its centre.

    A *place* on it is a share of its length, from 0 to 1.
    """

    ring: np.ndarray  # Complex vertices. A closed outline repeats its first at the end.
    along: np.ndarray  # The place of each.
    index: np.ndarray  # The curve's own index of each.
    closed: bool
    backwards: bool  # Whether it runs against the curve's own order.
    centre: complex
    size: float

    @property
    def z(self) -> np.ndarray:
        return self.ring[:-1] if self.closed else self.ring

    def at(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places % 1 if self.closed else places, self.along, self.ring)

    def resampled(self, count: int) -> np.ndarray:
        return resample(self.z, count, self.closed)

    def original(self, places: np.ndarray) -> np.ndarray:
        """The points at these places, in the curve's own coordinates."""
        return self.at(places) * self.size + self.centre

    def nearest_index(self, places: np.ndarray) -> np.ndarray:
        """The curve's own index of the vertex nearest to each place."""
        return self.index[self.nearest_vertex(places)]

    def nearest_vertex(self, places: np.ndarray) -> np.ndarray:
        vertex = np.interp(places % 1 if self.closed else places, self.along, np.arange(len(self.ring), dtype=float))
        return np.rint(vertex).astype(int)

    def places_of(self, landmarks: Mapping[str, tuple[float, float]]) -> dict[str, float]:
        return {name: self.place_of(complex(*point)) for name, point in landmarks.items()}

    def place_of(self, point: complex) -> float:
        """The place nearest to a point in the curve's own coordinates."""
        offset, side = (point - self.centre) / self.size - self.ring[:-1], np.diff(self.ring)
        share = np.clip((offset * side.conj()).real / (abs(side) ** 2 + 1e-300), 0, 1)
        best = int(abs(offset - share * side).argmin())
        return float(self.along[best] + share[best] * (self.along[best + 1] - self.along[best]))


def canonical(curve: Curve) -> Outline:
    count = len(curve.points) + 1
    ring, along, index = np.empty(count, complex), np.empty(count), np.empty(count, np.int64)
    count, backwards, centre, size = canonical_order(curve.z, bool(curve.closed), ring, along, index)
    return Outline(ring[:count], along[:count], index[:count], curve.closed, backwards, centre, size)


def mirrored(z: np.ndarray, closed: bool) -> np.ndarray:
    """The mirror image, left for right. A closed one is run backwards from the same start, to keep its direction."""
    return -np.conj(np.concatenate([z[:1], z[:0:-1]]) if closed else z)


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


def chord_closed(outline: Outline) -> Outline:
    """An open outline with its ends joined. A straight one, which would enclose nothing, gets a slight bow."""
    if outline.closed:
        return outline
    z = outline.z
    return canonical(Curve(np.append(z, (z[0] + z[-1]) / 2 + 1e-6j * (z[-1] - z[0]))))
