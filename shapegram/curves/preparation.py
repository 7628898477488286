"""From a curve as given to an outline that depends on its shape alone."""

from dataclasses import dataclass

import numpy as np

from shapegram.curves.curve import Curve
from shapegram.kernels.outlines import canonical_order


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
        return np.interp(even_places(count, self.closed), self.along, self.ring)

    def original(self, places: np.ndarray) -> np.ndarray:
        """The points at these places, in the curve's own coordinates."""
        return self.at(places) * self.size + self.centre

    def nearest_index(self, places: np.ndarray) -> np.ndarray:
        """The curve's own index of the vertex nearest to each place."""
        vertex = np.interp(places % 1 if self.closed else places, self.along, np.arange(len(self.ring), dtype=float))
        return self.index[np.rint(vertex).astype(int)]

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


def even_places(count: int, closed: bool) -> np.ndarray:
    return np.arange(count) / (count if closed else count - 1)


def arc_lengths(z: np.ndarray, closed: bool) -> np.ndarray:
    """The place of each vertex and, if closed, of the first once more."""
    along = np.cumsum(abs(np.diff(z, prepend=z[0], append=z[:1] if closed else z[:0])))
    return along / along[-1]


def resample(z: np.ndarray, count: int, closed: bool) -> np.ndarray:
    """Points even in arc length, from the first on."""
    return np.interp(even_places(count, closed), arc_lengths(z, closed), np.append(z, z[0]) if closed else z)


def mirrored(z: np.ndarray, closed: bool) -> np.ndarray:
    """The mirror image, left for right. A closed one is run backwards from the same start, to keep its direction."""
    return -np.conj(np.concatenate([z[:1], z[:0:-1]]) if closed else z)
