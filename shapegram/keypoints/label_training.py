"""Learning one label: whether its photographs are upright, its aspects, and whether they found anything at all."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapegram.errors import InputError
from shapegram.keypoints.background import Background
from shapegram.keypoints.detectors import KeypointFinder
from shapegram.keypoints.drafts import Alignment, Corpus, Lattices, align, grow, refit
from shapegram.keypoints.features import lattices_of
from shapegram.keypoints.fitting import Fitted, fit_aspect
from shapegram.keypoints.model import KeypointLabel
from shapegram.keypoints.options import KeypointOptions
from shapegram.keypoints.proposals import MOST_NODES
from shapegram.keypoints.pursuit import EXPLAINED, POOL, POOL_NEGATIVES, pursue, responsibilities
from shapegram.keypoints.search import Pose
from shapegram.keypoints.weighing import equal_error_accuracy
from shapegram.keypoints.words import Lexicon
from shapegram.work import Progress, parallel_map

TURNED_NEGATIVES = 120  # Fewer, since each has sixteen lattices.


class GreyPhoto(NamedTuple):
    grey: np.ndarray
    lattices: Lattices  # Upright.


@dataclass(frozen=True, eq=False)
class LabelData:
    name: str | None
    pictures: list[GreyPhoto]
    negatives: list[GreyPhoto]
    has_decoys: bool  # Whether most of the negatives are patchworks.
    rivals: list[GreyPhoto]  # Of the other labels.
    background: Background
    lexicon: Lexicon
    options: KeypointOptions


def grey_photos(greys: Sequence[np.ndarray], detector: KeypointFinder, tick: Callable[[], None]) -> list[GreyPhoto]:
    """Those that have keypoints."""

    def picture(grey: np.ndarray) -> GreyPhoto:
        tick()
        return GreyPhoto(grey, lattices_of(grey, 0, detector))

    return [each for each in parallel_map(picture, greys) if each.lattices]


class _Learner:
    def __init__(self, data: LabelData, progress: Progress) -> None:
        self.data, self._progress = data, progress
        self.history: list[float] = []
        self.stage, self._ticks = "Finding recurring triplets", 0
        self._rng = np.random.default_rng(data.options.seed)

    def tick(self, score: float | None = None) -> None:
        # How many aspects there will be is not known, so the fraction only tends to 1.
        self._ticks += 1
        fraction = self._ticks / (self._ticks + 800 + 6 * len(self.data.pictures))
        self._progress(fraction, f"{self.stage}: {self.data.name}" if self.data.name else self.stage, score)

    def lattices(self, pictures: list[GreyPhoto], max_rotation: float) -> list[Lattices]:
        def turned(picture: GreyPhoto) -> Lattices:
            self.tick()
            return lattices_of(picture.grey, max_rotation, self.data.options.detector)

        return parallel_map(turned, pictures) if max_rotation else [picture.lattices for picture in pictures]

    def corpus(self, max_rotation: float, photos: int | None = None, negatives: int | None = None) -> Corpus:
        pictures = self.data.pictures[:photos], self.data.negatives[:negatives]
        with_object, without = (self.lattices(each, max_rotation) for each in pictures)
        return Corpus(with_object, without, self.data.background, self.tick)

    def are_turned(self, upright: list[Alignment]) -> bool:
        """Whether the best upright aspect alone, at any angle, explains far more than all of them did."""
        best = max(upright, key=lambda aspect: aspect.evidence.sum())
        if best.evidence.mean() > EXPLAINED:
            return False
        self.stage = "Trying other angles"
        corpus = self.corpus(180, POOL, POOL_NEGATIVES)
        # A draft knows the photographs that it must leave out by their lattices, so it is refitted to these.
        draft = refit(best.draft.places, best.poses[: len(corpus.photos)], best.membership[:POOL], corpus)
        (turned,) = align([draft], corpus)
        (turned,) = align([grow(turned.poses, turned.membership, corpus, MOST_NODES)], corpus)
        explained = np.max([aspect.evidence[:POOL] for aspect in upright], axis=0)
        return bool(turned.evidence.mean() > 1.3 * explained.mean() + 1.5)

    def pursue(self, corpus: Corpus) -> list[Alignment]:
        def report(score: float) -> None:
            self.history.append(score)
            self.stage = f"Looking for aspect {len(self.history) + 1}"
            self.tick(score)

        self.history = []
        return pursue(corpus, self.data.options.max_aspects, self._rng, report)


def learn_label(data: LabelData, progress: Progress) -> KeypointLabel:
    learner = _Learner(data, progress)
    max_rotation = data.options.max_rotation or 0
    corpus = learner.corpus(max_rotation, negatives=TURNED_NEGATIVES if max_rotation else None)
    alignments = learner.pursue(corpus)
    if data.options.max_rotation is None and learner.are_turned(alignments):
        max_rotation = 180
        corpus = learner.corpus(max_rotation, negatives=TURNED_NEGATIVES)
        alignments = learner.pursue(corpus)

    learner.stage = "Weighing the evidence"
    rivals = learner.lattices(data.rivals[:: 2 if max_rotation else 1], max_rotation)
    fits = _fit_aspects(data, alignments, replace(corpus, negatives=[*corpus.negatives, *rivals]))
    present, absent = np.max([fit.photos for fit in fits], axis=0), np.max([fit.negatives for fit in fits], axis=0)
    accuracy = equal_error_accuracy(present, absent[: len(corpus.negatives)])
    _check_shared(data, alignments, accuracy)
    aspects = tuple(fit.aspect for fit in fits)
    return KeypointLabel(data.name, aspects, max_rotation, learner.history, present.round(3).tolist(), accuracy)


def _fit_aspects(data: LabelData, alignments: list[Alignment], corpus: Corpus) -> list[Fitted]:
    """The commonest first."""
    read = functools.cache(data.lexicon.read)

    def histogram(pose: Pose, box: np.ndarray) -> np.ndarray:
        return data.lexicon.histogram(read(pose.lattice), pose, box)

    # Against patchworks alone, words would only tell a photograph from a patchwork.
    words = None if data.has_decoys and not data.rivals else histogram
    shares = zip(alignments, responsibilities(alignments), strict=True)
    fits = [fit_aspect(alignment, share, corpus, words) for alignment, share in shares]
    return sorted(fits, key=lambda fit: -fit.aspect.share)


def _check_shared(data: LabelData, alignments: list[Alignment], accuracy: float) -> None:
    """Refuse what pursuit also finds among unrelated photographs: the fewer they are, the more that is."""
    count = len(data.pictures)
    evidence = max(aspect.evidence.mean() for aspect in alignments)
    arranged = evidence > 0.7 + 22 / count
    told_apart = not data.has_decoys and evidence > 0.15 and accuracy > 0.5 + 1 / np.sqrt(count)
    if not (arranged or told_apart):
        whose = f" of label {data.name!r}" if data.name else ""
        raise InputError(
            f"the {count} photographs{whose} share no object that could be found; give more of them, with the object "
            "larger in the picture, add a background dataset, or set max_rotation to 180 if it lies at any angle"
        )
