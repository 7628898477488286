"""Learning one label: whether its photographs are upright, its aspects, and whether they found anything at all."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vision.keypoints.background import Background
from vision.keypoints.detectors import Detector
from vision.keypoints.drafts import Alignment, Corpus, Views
from vision.keypoints.features import views_of
from vision.keypoints.fitting import fit_aspect
from vision.keypoints.model import Label
from vision.keypoints.options import KeypointOptions
from vision.keypoints.pursuit import pursue, responsibilities
from vision.keypoints.weighing import equal_error_accuracy
from vision.keypoints.words import Lexicon
from vision.work import Progress, parallel_map

LEAST_SCORE = 0.0


class Picture(NamedTuple):
    grey: np.ndarray
    views: Views  # Upright.


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str | None
    pictures: list[Picture]
    negatives: list[Picture]
    rivals: list[Picture]  # Of the other labels.
    background: Background
    lexicon: Lexicon
    options: KeypointOptions


def pictures_of(greys: Sequence[np.ndarray], detector: Detector, tick: Callable[[], None]) -> list[Picture]:
    """Those that have keypoints."""

    def picture(grey: np.ndarray) -> Picture:
        tick()
        return Picture(grey, views_of(grey, 0, detector))

    return [each for each in parallel_map(picture, greys) if each.views]


class _Learner:
    def __init__(self, lesson: Lesson, progress: Progress) -> None:
        self.lesson, self._progress = lesson, progress
        self.history: list[float] = []
        self.stage, self._ticks = "Finding recurring triplets", 0
        self._rng = np.random.default_rng(lesson.options.seed)

    def tick(self, score: float | None = None) -> None:
        # How many aspects there will be is not known, so the fraction only tends to 1.
        self._ticks += 1
        fraction = self._ticks / (self._ticks + 800 + 6 * len(self.lesson.pictures))
        self._progress(fraction, f"{self.stage}: {self.lesson.name}" if self.lesson.name else self.stage, score)

    def views(self, pictures: list[Picture], max_rotation: float) -> list[Views]:
        def turned(picture: Picture) -> Views:
            self.tick()
            return views_of(picture.grey, max_rotation, self.lesson.options.detector)

        return parallel_map(turned, pictures) if max_rotation else [picture.views for picture in pictures]

    def corpus(self, pictures: list[Picture], negatives: int | None, max_rotation: float) -> Corpus:
        photos, without = (self.views(each, max_rotation) for each in (pictures, self.lesson.negatives[:negatives]))
        return Corpus(photos, without, self.lesson.background, self.tick)

    def pursue(self, corpus: Corpus) -> list[Alignment]:
        def report(score: float) -> None:
            self.history.append(score)
            self.stage = f"Looking for aspect {len(self.history) + 1}"
            self.tick(score)

        self.history = []
        return pursue(corpus, self.lesson.options.max_aspects, self._rng, report)


def learn_label(lesson: Lesson, progress: Progress) -> Label:
    learner = _Learner(lesson, progress)
    max_rotation = lesson.options.max_rotation or 0
    corpus = learner.corpus(lesson.pictures, None, max_rotation)
    alignments = learner.pursue(corpus)

    learner.stage = "Weighing the evidence"
    corpus = replace(corpus, negatives=[*corpus.negatives, *learner.views(lesson.rivals, max_rotation)])
    shares = zip(alignments, responsibilities(alignments), strict=True)
    read = functools.cache(lesson.lexicon.read)
    fits = sorted(
        (fit_aspect(*each, corpus, lesson.lexicon, read) for each in shares), key=lambda fit: -fit.aspect.share
    )
    present, absent = np.max([fit.photos for fit in fits], axis=0), np.max([fit.negatives for fit in fits], axis=0)
    aspects = tuple(fit.aspect for fit in fits)
    accuracy = equal_error_accuracy(present, absent)
    return Label(lesson.name, aspects, max_rotation, learner.history, present.round(3).tolist(), accuracy)
