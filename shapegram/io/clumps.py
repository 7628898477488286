"""Parts seeds, grains or cells that touch. The ones that lie alone show what a single one looks like.

A region is cut at its necks only if the pieces are convex, as large as a lone one, and have no stalk or common
centre. The lobes and leaflets of a leaf are not.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from shapegram.io.paper import square

# The share of its convex hull that one seed fills, and one that was cut from its neighbours.
LONE_SOLIDITY = 0.95
PIECE_SOLIDITY = 0.88
# As multiples of a lone seed's area.
LEAST_CLUMP = 1.4
PIECE_AREAS = (0.45, 1.7)
LEAST_PIXELS = 20
# The depths, as shares of a lone seed's, at which a clump may fall apart.
NECKS = (0.5, 0.6, 0.7, 0.8, 0.88)
# The share of a clump that must fall into seeds.
EXPLAINED = 0.8
MOST_LOBES = 12


@dataclass(frozen=True)
class Seed:
    area: float
    depth: float  # The radius of the largest circle inside it.
    length: float
    solidity: float

    @classmethod
    def of(cls, own: np.ndarray) -> "Seed":
        borders, _ = cv2.findContours(own.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        border = np.concatenate(borders)
        # The staircase along an edge is no dent.
        filled = sum(map(cv2.contourArea, borders)) + len(border) / 8
        solidity = filled / max(cv2.contourArea(cv2.convexHull(border)), 1)
        return cls(int(np.count_nonzero(own)), float(_depths(own).max()), max(cv2.minAreaRect(border)[1]) + 1, solidity)

    def is_like(self, lone: "Seed") -> bool:
        is_as_large = PIECE_AREAS[0] <= self.area / lone.area <= PIECE_AREAS[1] and self.length < 1.5 * lone.length
        return is_as_large and self.solidity >= PIECE_SOLIDITY

    def may_be_several(self, lone: "Seed") -> bool:
        return self.solidity < 0.98 and self.area > LEAST_CLUMP * lone.area and self.depth < 2 * lone.depth

    def is_clump(self, lone: "Seed") -> bool:
        return self.may_be_several(lone) and self.solidity < PIECE_SOLIDITY + 0.04


def typical_seed(seeds: list[Seed]) -> Seed | None:
    """The median of the convex objects, leaving dust aside."""
    lone = sorted((seed for seed in seeds if seed.solidity >= LONE_SOLIDITY), key=lambda seed: seed.area)
    lone = [seed for seed in lone if seed.area >= 0.1 * lone[-1].area]
    return lone[len(lone) // 2] if lone else None


def seed_within(own: np.ndarray) -> Seed | None:
    """For want of a lone seed: a typical piece of a region that is nothing but like ellipses, which barely touch."""
    step = 1 + max(own.shape) // 256
    depths = _depths(own[::step, ::step])
    labels = _cut(depths, float(depths.max()), NECKS[1], most=50)
    if labels is None:
        return None
    pieces = _pieces(labels)
    seeds = [Seed.of(piece) for piece in pieces]
    typical = typical_seed(seeds)
    if not (typical and all(map(_is_ellipse, pieces)) and all(seed.is_like(typical) for seed in seeds)):
        return None
    return Seed(typical.area * step**2, typical.depth * step, typical.length * step, typical.solidity)


def parted(own: np.ndarray, holes: np.ndarray, lone: Seed) -> np.ndarray | None:
    """The pixels of a clump, numbered by seed. None if it does not fall into seeds."""
    best, best_share = None, EXPLAINED
    # A hole is the gap between three seeds, or else the gleam on one.
    for body in [own & ~holes, own] if (own & holes).any() else [own]:
        depths, size = _depths(body), np.count_nonzero(body)
        for neck in NECKS:
            labels = _cut(depths, lone.depth, neck, most=size / (PIECE_AREAS[0] * lone.area))
            if labels is None:
                continue
            share = sum(seed.area for seed in map(Seed.of, _pieces(labels)) if seed.is_like(lone)) / size
            if share == 1:
                return labels
            if share > best_share:
                best, best_share = labels, share
    return best


def _depths(own: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.pad(own, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]


def _cut(depths: np.ndarray, depth: float, neck: float, most: float) -> np.ndarray | None:
    """The cores that lie deeper than the necks spread outwards, so that neighbours meet at their neck."""
    cores, count = ndimage.label(depths > neck * depth, square(3))
    # A core that barely rises above its neck is a ripple on another.
    peaks = np.unique(cores[depths > (neck + 0.1) * depth])
    if not 1 < len(peaks) <= most:
        return None
    numbers = np.zeros(count + 1, np.int32)
    numbers[peaks] = np.arange(1, len(peaks) + 1)
    labels = numbers[cores]
    for level in (2 / 3, 1 / 3, 0):
        nearest = ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
        labels = np.where(depths > level * neck * depth, labels[tuple(nearest)], 0)
    return None if _has_centre(labels) else labels


def _has_centre(labels: np.ndarray) -> bool:
    """Whether the pieces all meet at one place, or one is walled in by the rest, as in a palmate leaf."""
    count = int(labels.max())
    if not 2 < count <= MOST_LOBES:
        return False
    numbers = labels.astype(np.float32)
    highest, lowest = cv2.dilate(numbers, square(3)), cv2.erode(numbers, square(3))
    is_edge = (highest != lowest) & (labels > 0)
    free = np.bincount(labels[is_edge & (lowest == 0)], minlength=count + 1)[1:]
    edges = np.bincount(labels[is_edge], minlength=count + 1)[1:]
    neighbourhoods = (cv2.dilate((labels == label).view(np.uint8), square(5)) for label in range(1, count + 1))
    meet = (sum(neighbourhoods) == count) & (cv2.erode(numbers, square(5)) > 0)
    return bool(meet.any() or (free < 0.3 * edges).any())


def _pieces(labels: np.ndarray) -> list[np.ndarray]:
    return [labels[window] == label for label, window in enumerate(ndimage.find_objects(labels), 1)]


def _is_ellipse(piece: np.ndarray) -> bool:
    """Of all shapes with the same second moments, an ellipse has the greatest area."""
    moments = cv2.moments(piece.astype(np.uint8))
    return bool(
        moments["m00"] ** 2 > 0.993 * 4 * np.pi * np.sqrt(moments["mu20"] * moments["mu02"] - moments["mu11"] ** 2)
    )
