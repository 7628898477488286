"""The search over position, scale, angle and handedness: every keypoint votes for the poses that it would support."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shapegram.detection.keypoints.background import Background
from shapegram.detection.keypoints.lattices import LEVEL_STEP, MARGIN, MIRROR, Lattice
from shapegram.kernels.keypoints import SIDE, vote

SLACK = 0.5  # The cost of a squared cell between a node and its place, in deviations of its gain on the background.
# Nearby keypoints of one photograph are alike, by this correlation, which fades over so many cells. Without it, a
# patch of stripes would outvote any object.
KINSHIP, KINSHIP_RANGE = 0.4, 6.0
# A finer level has more poses, so each is less likely, and the best of them is better by chance.
LEVEL_PRIOR = 0.13


class Constellation(NamedTuple):
    """Nodes at lattice `places`. A node gains filter · descriptor + bias over being missing."""

    places: np.ndarray
    filters: np.ndarray
    biases: np.ndarray
    spreads: np.ndarray  # The standard deviation of each node's gain on the background. Their squares sum to 1.

    @classmethod
    def from_means(cls, places: np.ndarray, means: np.ndarray, background: Background) -> Self:
        """The linear discriminants of nodes with these whitened mean descriptors, or any multiple of them."""
        means = _decorrelator(places.tobytes()) @ means
        spreads = np.sqrt(means**2 @ background.variances) + 1e-9
        norm = np.linalg.norm(spreads)
        filters = means / norm @ background.whitener.T
        return cls(places, filters, -filters @ background.mean, spreads / norm)


@functools.lru_cache(maxsize=256)
def _decorrelator(places: bytes) -> np.ndarray:
    z = np.frombuffer(places, complex)
    correlation = (1 - KINSHIP) * np.eye(len(z)) + KINSHIP * np.exp(-abs(z[:, None] - z) / KINSHIP_RANGE)
    return np.linalg.inv(correlation).astype(np.float32)


class Pose(NamedTuple):
    """Where a constellation's place 0 lies on a lattice."""

    lattice: Lattice
    level: int
    origin: complex
    mirrored: bool

    @classmethod
    def at(cls, lattice: Lattice, site: int, mirrored: bool) -> Self:
        level, origin = lattice.locate(np.array(site))
        return cls(lattice, int(level), complex(origin), mirrored)

    @property
    def cell(self) -> float:
        """A cell's width in the photograph."""
        return abs(self.lattice.steps[self.level])

    def coarser(self, levels: int) -> Self:
        """The same point of the photograph, with larger cells."""
        level = min(self.level + levels, len(self.lattice.levels) - 1)
        return self._replace(level=level, origin=complex(np.rint(self.origin / LEVEL_STEP ** (level - self.level))))

    def in_photo(self, places: np.ndarray) -> np.ndarray:
        return self.lattice.origins[self.level] + self.lattice.steps[self.level] * self.on_lattice(places)

    def on_lattice(self, places: np.ndarray) -> np.ndarray:
        return self.origin + (-places.conj() if self.mirrored else places)

    def clear_of_frame(self, places: np.ndarray) -> np.ndarray:
        """Whether the window at each place lies wholly within the picture's bounds."""
        z = self.on_lattice(places)
        _, rows, columns = self.lattice.levels[self.level] - MARGIN - SIDE
        return (z.real >= MARGIN) & (z.real < columns) & (z.imag >= MARGIN) & (z.imag < rows)

    def observe(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The descriptor at each place, as the constellation sees it, and whether a keypoint is there at all."""
        keypoints = self.lattice.keypoints_at(self.level, self.on_lattice(places))
        descriptors = self.lattice.descriptors(keypoints)
        return descriptors.take(MIRROR, axis=1) if self.mirrored else descriptors, keypoints >= 0


class ScoredPose(NamedTuple):
    score: float
    pose: Pose


def level_priors(lattice: Lattice) -> np.ndarray:
    """What each level adds to a score, per unit of the sum of the nodes' spreads."""
    return LEVEL_PRIOR * np.log(abs(lattice.steps) / lattice.across) / math.log(LEVEL_STEP)


class PoseSearch:
    """Several constellations and their mirror images, to be looked for together."""

    def __init__(self, constellations: Sequence[Constellation]) -> None:
        self.count = len(constellations)
        places, filters, biases, spreads = (np.concatenate(field) for field in zip(*constellations, strict=True))
        owners = np.repeat(np.arange(self.count), [len(each.places) for each in constellations])
        places = np.concatenate([places, -places.conj()])
        self._nodes = np.column_stack([np.concatenate([2 * owners, 2 * owners + 1]), places.imag, places.real])
        self._filters = np.concatenate([filters, filters.take(MIRROR, axis=1)], dtype=np.float32)
        self._biases = np.tile(biases, 2).astype(np.float32)[:, None]
        self._spreads = np.bincount(owners, spreads).astype(np.float32)[:, None, None]
        self._slack = SLACK * np.tile(spreads, 2)

    def scores(self, lattice: Lattice, descriptors: np.ndarray) -> np.ndarray:
        """The score of every pose in a lattice, with shape (constellations, 2 hands, sites)."""
        gains = self._filters @ descriptors.T
        gains += self._biases
        totals = vote(gains, lattice.sites, lattice.levels, self._nodes, self._slack)
        totals = totals.reshape(self.count, 2, -1)
        totals += self._spreads * np.repeat(
            level_priors(lattice).astype(np.float32), lattice.levels[:, 1] * lattice.levels[:, 2]
        )
        return totals

    def best(self, lattices: Sequence[Lattice]) -> list[ScoredPose]:
        """Each constellation's best pose in a photograph."""
        totals = [self.scores(lattice, lattice.descriptors()).reshape(self.count, -1) for lattice in lattices]
        peaks = np.array([total.max(axis=1) for total in totals])
        matches = []
        for index, winner in enumerate(peaks.argmax(axis=0)):
            hand, site = divmod(int(totals[winner][index].argmax()), len(lattices[winner].cells))
            matches.append(ScoredPose(float(peaks[winner, index]), Pose.at(lattices[winner], site, bool(hand))))
        return matches
