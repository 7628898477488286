"""Aspects in the making: a round of EM aligns the photographs to a draft, and the draft is then refitted or grown.

A photograph is always aligned and scored by a draft fitted *without* it. Among a few dozen examples, its own share of a
node's mean would outweigh what they have in common: it would stay where it was first put, and any node would look good.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy.special import expit

from vision.keypoints.background import Background
from vision.keypoints.features import View
from vision.keypoints.search import Constellation, Match, Pose, Search
from vision.work import parallel_map

Views = tuple[View, ...]  # One photograph.
Result = TypeVar("Result")

REACH = 9  # A new node lies within so many cells of the draft's middle,
SPACING = 1.4  # at least this far from the others,
LEAST_GAIN = 0.2  # and gains at least this share of what the best one does.
SURE = 7.0  # A photograph so many deviations above the background is fully explained.


@dataclass(frozen=True, eq=False)
class Corpus:
    """Photographs with the object, and some without it to compare scores with."""

    photos: Sequence[Views]
    negatives: Sequence[Views]
    background: Background
    tick: Callable[[], None]  # Called for every photograph, so that the work can be cancelled.

    def subset(self, chosen: np.ndarray, negatives: int) -> Self:
        return replace(self, photos=[self.photos[index] for index in chosen], negatives=self.negatives[:negatives])

    def each(self, function: Callable[[int], Result], count: int) -> list[Result]:
        def ticking(index: int) -> Result:
            self.tick()
            return function(index)

        return parallel_map(ticking, range(count))

    def whitened(self, pose: Pose, places: np.ndarray) -> np.ndarray:
        """The descriptors at these places. Where there is no keypoint, that is the background's mean, 0."""
        descriptors, present = pose.observe(places)
        return self.background.whiten(descriptors) * present[:, None]


class Draft:
    """Nodes at `places`, and the whitened descriptors that they had in the photographs that they are fitted to."""

    def __init__(self, places: np.ndarray, shares: dict[Views, np.ndarray]) -> None:
        self.places = places
        self._shares = shares
        self.total = np.sum(list(shares.values()), axis=0)

    def constellation(self, background: Background, without: Views | None = None) -> Constellation:
        own = self._shares.get(without, 0) if without and len(self._shares) > 1 else 0
        return Constellation.from_means(self.places, self.total - own, background)


@dataclass(frozen=True, eq=False)
class Alignment:
    """A draft's best pose in each photograph of a corpus, and its score in deviations above the negatives' best."""

    draft: Draft
    poses: list[Pose]
    scores: np.ndarray

    @property
    def evidence(self) -> np.ndarray:
        """Each photograph's log-likelihood ratio against the background, were the scores Gaussian."""
        return self.scores.clip(0, SURE) ** 2 / 2

    @property
    def membership(self) -> np.ndarray:
        """The chance that each photograph shows this aspect: that its score is nearer the good ones' than 0."""
        typical = np.clip(np.quantile(self.scores, 0.85), 1, SURE)
        return expit(1.5 * (self.scores.clip(-SURE) - typical / 2))


def align(drafts: Sequence[Draft], corpus: Corpus) -> list[Alignment]:
    """The E step, with the sum over poses taken at its saddle point (§2.2)."""

    def held_out(index: int) -> list[Match]:
        photo = corpus.photos[index]
        return Search([draft.constellation(corpus.background, photo) for draft in drafts]).best(photo)

    found = corpus.each(held_out, len(corpus.photos))
    search = Search([draft.constellation(corpus.background) for draft in drafts])
    chance = _scores(corpus.each(lambda index: search.best(corpus.negatives[index]), len(corpus.negatives)))
    # Few negatives give a poor variance, so the drafts pool theirs.
    deviation = np.sqrt((chance.var(axis=0) + chance.var(axis=0).mean()) / 2).clip(0.3)
    scores = (_scores(found) - chance.mean(axis=0)) / deviation
    return [Alignment(draft, [row[k].pose for row in found], scores[:, k]) for k, draft in enumerate(drafts)]


def _scores(matches: list[list[Match]]) -> np.ndarray:
    return np.array([[match.score for match in row] for row in matches])


def refit(places: np.ndarray, poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus) -> Draft:
    """The M step. The draft's middle becomes its place 0."""
    members = zip(corpus.photos, poses, weights.tolist(), strict=True)
    shares = {photo: weight * corpus.whitened(pose, places) for photo, pose, weight in members}
    return Draft(places - np.rint(places.mean()), shares)


def grow(poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus, count: int) -> Draft:
    """The draft of up to `count` nodes, chosen greedily, on which photographs in these poses agree the most."""
    corpus.tick()
    span = np.arange(-REACH, REACH + 1)
    grid = (span + 1j * span[:, None]).ravel()
    gains = _agreement(poses, weights, corpus, grid)
    enough = LEAST_GAIN * max(gains.max(), 0)
    places: list[complex] = []
    while len(places) < 3 or (len(places) < count and gains.max() > enough):
        places.append(grid[gains.argmax()])
        gains[abs(grid - places[-1]) < SPACING] = -np.inf
    return refit(np.array(places), poses, weights, corpus)


def _agreement(poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus, places: np.ndarray) -> np.ndarray:
    """What a node at each place would gain: the mean product of descriptors from two *different* photographs."""
    total, own = np.zeros((len(places), len(corpus.background.mean)), np.float32), np.zeros(len(places))
    for pose, weight in zip(poses, weights.tolist(), strict=True):
        if weight > 0.02 * weights.max():
            share = weight * corpus.whitened(pose, places)
            total += share
            own += np.einsum("nd,nd->n", share, share)
    return (np.einsum("nd,nd->n", total, total) - own) / weights.sum() ** 2
