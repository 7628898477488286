"""The histogram model (§2.2) of all the keypoints in an object's box, which are far more than its nodes.

It holds what a class shares without any fixed arrangement, such as feathers or slats.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from shapegram.detection.keypoints.background import Background
from shapegram.detection.keypoints.lattices import MIRROR, Lattice
from shapegram.detection.keypoints.voting import Pose

WORDS = 512  # And as many mirror images.
COMPONENTS = 56
ROUNDS = 4
FINER_LEVELS = 5  # How far below a pose's level its histogram reaches.
SURROUND = 1.8  # The histogram covers the box enlarged by this, since nodes seldom reach every part of an object.
BORDER = 1.3  # Cells between the outermost nodes' edges and the box.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A descriptor's word is the one nearest in angle, once it is whitened and projected."""

    mean: np.ndarray
    projection: np.ndarray
    words: np.ndarray  # Unit rows. The second half mirrors the first.

    @classmethod
    def fit(cls, sample: np.ndarray, background: Background, rng: np.random.Generator) -> Self:
        """The words are the k-means of the descriptors' directions."""
        from sklearn.cluster import k_means  # It takes a second to import, and only training needs it.

        projection = np.ascontiguousarray(background.whitener[:, -COMPONENTS:])
        reflection = np.linalg.pinv(projection) @ projection[MIRROR]
        points = _unit((sample - background.mean) @ projection)
        seeds = points[rng.integers(len(points), size=WORDS)]
        with threadpool_limits(1, "openmp"):  # Its threads add up their sums in any order, and a seed must repeat.
            words, *_ = k_means(points, WORDS, init=seeds, n_init=1, max_iter=ROUNDS)
        return cls(background.mean, projection, _unit(np.concatenate([words, words @ reflection])))

    def read(self, lattice: Lattice) -> np.ndarray:
        """The word of each keypoint."""
        points = lattice.descriptors() @ self.projection - self.mean @ self.projection
        return (points @ self.words.T).argmax(axis=1).astype(np.int16)

    def histogram(self, text: np.ndarray, pose: Pose, box: np.ndarray) -> np.ndarray:
        """The square roots of the frequencies of a lattice's words inside an aspect's box."""
        levels, places = pose.lattice.locate(pose.lattice.sites)
        # The levels of a lattice share their origin, so only the scale differs.
        places = places * (pose.lattice.steps / pose.lattice.steps[pose.level]).real[levels]
        corners = pose.on_lattice(box.mean() + SURROUND * (box - box.mean()))
        inside = levels >= pose.level - FINER_LEVELS
        for axis in (np.real, np.imag):
            inside &= (axis(places) >= axis(corners).min()) & (axis(places) <= axis(corners).max())
        counts = np.bincount(text[inside], minlength=len(self.words))
        return np.sqrt(np.roll(counts, len(counts) // 2 * pose.mirrored) / max(counts.sum(), 1))


def box_around(places: np.ndarray) -> np.ndarray:
    """The four corners of the box of an aspect with edges at these places."""
    across, down = ((axis.min() - BORDER, axis.max() + BORDER) for axis in (places.real, places.imag))
    return np.array([complex(x, y) for x in across for y in down])


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
