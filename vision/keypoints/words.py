"""The histogram model (§2.2) of all the keypoints in an object's box, which are far more than its nodes.

It holds what a class shares without any fixed arrangement, such as feathers or slats.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from vision.keypoints.background import Background
from vision.keypoints.features import MIRROR, View
from vision.keypoints.search import Pose

WORDS = 256  # And as many mirror images.
COMPONENTS = 56
FINER_LEVELS = 5  # How far below a pose's level its histogram reaches.
BORDER = 1.0  # Cells between the outermost nodes and the box.


class Text(NamedTuple):
    """The word, the level and the place in the view's own axes, in cells of its first level, of every keypoint."""

    words: np.ndarray
    levels: np.ndarray
    places: np.ndarray


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A descriptor's word is the one nearest in angle, once it is whitened and projected."""

    mean: np.ndarray
    projection: np.ndarray
    words: np.ndarray  # Unit rows. The second half mirrors the first.

    @classmethod
    def fit(cls, sample: np.ndarray, background: Background, rng: np.random.Generator) -> Self:
        """Spherical k-means."""
        projection = np.ascontiguousarray(background.whitener[:, -COMPONENTS:])
        reflection = np.linalg.pinv(projection) @ projection[MIRROR]
        points = (sample - background.mean) @ projection
        words = points[rng.integers(len(points), size=WORDS)]
        for _ in range(4):
            words = _unit(words)
            np.add.at(words, (points @ words.T).argmax(axis=1), points)
        return cls(background.mean, projection, _unit(np.concatenate([words, words @ reflection])))

    def read(self, view: View) -> Text:
        points = view.descriptors() @ self.projection - self.mean @ self.projection
        levels, places = view.locate(view.sites)
        return Text((points @ self.words.T).argmax(axis=1), levels, _in_axes(view, levels, places))

    def histogram(self, text: Text, pose: Pose, places: np.ndarray) -> np.ndarray:
        """The square roots of the words' frequencies in the box around nodes at `places`."""
        corners = _in_axes(pose.view, pose.level, pose.on_lattice(box_around(places)))
        inside = text.levels >= pose.level - FINER_LEVELS
        for axis in (np.real, np.imag):
            inside &= (axis(text.places) >= axis(corners).min()) & (axis(text.places) <= axis(corners).max())
        counts = np.bincount(text.words[inside], minlength=len(self.words))
        return np.sqrt(np.roll(counts, len(counts) // 2 * pose.mirrored) / max(counts.sum(), 1))


def box_around(places: np.ndarray) -> np.ndarray:
    """The four corners of the box of an aspect with nodes at these places."""
    across, down = ((axis.min() - BORDER, axis.max() + BORDER) for axis in (places.real, places.imag))
    return np.array([complex(x, y) for x in across for y in down])


def _in_axes(view: View, levels: np.ndarray | int, places: np.ndarray) -> np.ndarray:
    return (view.origins[levels] + view.steps[levels] * places) / view.steps[0]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
