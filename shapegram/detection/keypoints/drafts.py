"""Aspects in the making: a round of EM aligns the photographs to a draft, and the draft is then refitted or grown.

A photograph is always aligned and scored by a draft fitted *without* it. Among a few dozen examples, its own share of a
node's mean would outweigh what they have in common: it would stay where it was first put, and any node would look good.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy.special import expit

from shapegram.detection.keypoints.background import Background
from shapegram.detection.keypoints.lattices import BINS, Lattice
from shapegram.detection.keypoints.voting import Constellation, Pose, PoseSearch, ScoredPose
from shapegram.work import parallel_map

Lattices = tuple[Lattice, ...]  # One photograph.
Result = TypeVar("Result")

BLANK = 0.4  # A cell whose bins sum to less holds nothing. The average cell's sum to about 0.7.
REACH = 12  # A new node lies within so many cells of the draft's middle,
OVERLAP = 1.8  # repeats the evidence of one that is about this near,
LEAST_GAIN = 0.15  # and gains at least this share of what the better places do.
CONTRAST = 0.5  # How much of what an aspect matches by chance is taken out of its nodes.
SLIDING = 0.9  # The share of its gain that a node loses if it could slide along a straight edge.
SLIDE = 3  # Cells.
SURE = 7.0  # A photograph so many deviations above the background is fully explained.


@dataclass(frozen=True, eq=False)
class Corpus:
    """Photographs with the object, and some without it to compare scores with."""

    photos: Sequence[Lattices]
    negatives: Sequence[Lattices]
    background: Background
    tick: Callable[[], None]  # Called for every photograph, so that the work can be cancelled.

    @property
    def everything(self) -> list[Lattices]:
        return [*self.photos, *self.negatives]

    def subset(self, chosen: np.ndarray, negatives: int) -> Self:
        return replace(self, photos=[self.photos[index] for index in chosen], negatives=self.negatives[:negatives])

    def each(self, function: Callable[[int], Result], count: int) -> list[Result]:
        def ticking(index: int) -> Result:
            self.tick()
            return function(index)

        return parallel_map(ticking, range(count))

    def whitened(self, pose: Pose, places: np.ndarray) -> np.ndarray:
        """The descriptors at these places. What is missing or blank is the background's mean, 0.

        Otherwise, windows that hang over the picture's edge would agree, and make an aspect of the frame.
        """
        descriptors, present = pose.observe(places)
        cells = descriptors.reshape(len(places), -1, BINS)
        seen = (cells @ np.ones(BINS, np.float32) > BLANK) & present[:, None]
        return ((descriptors - self.background.mean) * seen.repeat(BINS, axis=1)) @ self.background.whitener


class Draft:
    """Nodes at `places`, and the whitened descriptors that they had in the photographs that they are fitted to."""

    def __init__(self, places: np.ndarray, shares: dict[Lattices, np.ndarray]) -> None:
        self.places = places
        self._shares = shares
        self.total = np.sum(list(shares.values()), axis=0)

    def constellation(self, background: Background, without: Lattices | None = None) -> Constellation:
        own = self._shares.get(without, 0) if without and len(self._shares) > 1 else 0
        return Constellation.from_means(self.places, self.total - own, background)


@dataclass(frozen=True, eq=False)
class Alignment:
    """A draft's best pose in each of a corpus's photographs and then its negatives.

    `scores` are the photographs', in deviations above the negatives'.
    """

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

    everything = corpus.everything

    def held_out(index: int) -> list[ScoredPose]:
        photo = everything[index]
        return PoseSearch([draft.constellation(corpus.background, photo) for draft in drafts]).best(photo)

    found = corpus.each(held_out, len(everything))
    present, chance = np.split(np.array([[match.score for match in row] for row in found]), [len(corpus.photos)])
    # Few negatives give a poor variance, so the drafts pool theirs.
    deviation = np.sqrt((chance.var(axis=0) + chance.var(axis=0).mean()) / 2).clip(0.3)
    scores = (present - chance.mean(axis=0)) / deviation
    return [Alignment(draft, [row[k].pose for row in found], scores[:, k]) for k, draft in enumerate(drafts)]


def contrasted(weights: np.ndarray, count: int) -> list[float]:
    """The photographs' weights, followed by equal negative weights for the backgrounds, `count` in all."""
    negatives = count - len(weights)
    return [*weights.tolist(), *[-CONTRAST * float(weights.sum()) / max(negatives, 1)] * negatives]


def refit(places: np.ndarray, poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus) -> Draft:
    """The M step. The draft's middle becomes its place 0."""
    members = zip(corpus.everything, poses, contrasted(weights, len(poses)), strict=False)
    shares = {photo: weight * corpus.whitened(pose, places) for photo, pose, weight in members}
    return Draft(places - np.rint(places.mean()), shares)


def grow(poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus, count: int) -> Draft:
    """The draft of up to `count` nodes, chosen greedily, on which photographs in these poses agree the most."""
    corpus.tick()
    span = np.arange(-REACH, REACH + 1)
    grid = (span + 1j * span[:, None]).ravel()
    gains = _agreement(poses, weights, corpus, grid)
    enough = LEAST_GAIN * max(np.sort(gains)[-count], 0)
    places: list[complex] = []
    while len(places) < 3 or (len(places) < count and gains.max() > enough):
        places.append(grid[gains.argmax()])
        distances = abs(grid - places[-1])
        gains = np.where(distances > 1, gains * -np.expm1(-((distances / OVERLAP) ** 2)), -np.inf)
    return refit(np.array(places), poses, weights, corpus)


def _agreement(poses: Sequence[Pose], weights: np.ndarray, corpus: Corpus, grid: np.ndarray) -> np.ndarray:
    """What a node at each place would gain: the product of descriptors from two *different* photographs, summed."""
    total, own = np.zeros((len(grid), len(corpus.background.mean)), np.float32), np.zeros(len(grid))
    for pose, weight in zip(poses, contrasted(weights, len(poses)), strict=True):
        clear = pose.clear_of_frame(grid)
        if clear.any() and not 0 <= weight < 0.02 * weights.max():
            share = weight * corpus.whitened(pose, grid[clear])
            total[clear] += share
            own[clear] += np.einsum("nd,nd->n", share, share)
    return (np.einsum("nd,nd->n", total, total) - own) * (1 - SLIDING * _straightness(total))


def _straightness(means: np.ndarray) -> np.ndarray:
    """How like itself the mean descriptor is a little way off on both sides, in the direction where it is most so."""
    side = 2 * REACH + 1
    unit = (means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9)).reshape(side, side, -1)
    padded = np.pad(unit, ((SLIDE, SLIDE), (SLIDE, SLIDE), (0, 0)), mode="edge")

    def likeness(down: int, across: int) -> np.ndarray:
        shifted = padded[SLIDE * (1 + down) :, SLIDE * (1 + across) :][:side, :side]
        return np.einsum("rcd,rcd->rc", unit, shifted).ravel()

    lines = [likeness(down, across) + likeness(-down, -across) for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))]
    return (np.max(lines, axis=0) / 2).clip(0)
