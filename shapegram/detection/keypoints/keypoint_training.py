"""Learning a keypoint grammar from photographs, one label at a time."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field

from shapegram.detection.keypoints.aspect_fitting import Fitted, fit_aspect
from shapegram.detection.keypoints.background import Background, decoy, sample_descriptors
from shapegram.detection.keypoints.bag_of_words import Lexicon
from shapegram.detection.keypoints.drafts import Alignment, Corpus, Lattices, align, grow, refit
from shapegram.detection.keypoints.keypoint_grammar import MOST_ASPECTS, MOST_LABELS, KeypointGrammar, KeypointLabel
from shapegram.detection.keypoints.lattices import PHOTO_SIDE, grey_of, lattices_of
from shapegram.detection.keypoints.pursuit import EXPLAINED, MOST_NODES, POOL, POOL_NEGATIVES, pursue, responsibilities
from shapegram.detection.keypoints.salient_points import KeypointFinder
from shapegram.detection.keypoints.voting import Pose
from shapegram.detection.keypoints.weighing import equal_error_accuracy
from shapegram.detection.photo import Photograph
from shapegram.errors import InputError, LimitError
from shapegram.work import Checkpoint, Progress, parallel_map, portion, silent

FEWEST_PHOTOS = 6
# Beyond these, more photographs cost time and change little, so a random sample is taken.
MOST_PHOTOS = 300
MOST_BACKGROUNDS = 240
MOST_RIVALS = 240
FEWEST_BACKGROUNDS = 40
DECOYS = 120

TURNED_NEGATIVES = 120  # Fewer, since each has sixteen lattices.


class KeypointOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    detector: KeypointFinder = Field(
        default="dense", description="Where keypoints are. `dense` takes every place with contrast, and measures best."
    )
    max_rotation: float | None = Field(
        default=None,
        ge=0,
        le=180,
        description="Degrees by which the object may be turned in the training photographs. 180 means any. "
        "By default, the photographs decide between 0 and 180.",
    )
    max_aspects: int = Field(default=6, ge=1, le=MOST_ASPECTS, description="The most looks that a label may have.")
    seed: int = Field(default=0, ge=0, description="For the choices that are made at random.")


def train_keypoints(
    images: Sequence[Photograph],
    backgrounds: Sequence[Photograph],
    options: KeypointOptions,
    progress: Progress = silent,
    checkpoint: Checkpoint | None = None,
) -> KeypointGrammar:
    """Each of `images` holds its label's object somewhere, and `backgrounds`, which may be empty, hold none."""
    rng = np.random.default_rng(options.seed)
    groups = _group_by_label(images)

    def read(files: Sequence[Photograph], fraction: float) -> list[GreyPhoto]:
        def grey(file: Photograph) -> np.ndarray:
            progress(fraction, "Reading the photographs")
            return grey_of(file.decode(PHOTO_SIDE))

        return grey_photos(parallel_map(grey, files), options.detector, lambda: progress(fraction, "Finding keypoints"))

    files = {name: _sampled(group, MOST_PHOTOS, rng) for name, group in groups.items()}
    # A few photographs of each label, which serve as the others' negatives and as the stuff of the lexicon.
    each = max(MOST_RIVALS // max(len(files), 2), FEWEST_PHOTOS // 2)
    samples = {name: read(group[:each], 0) for name, group in files.items()}
    sampled = [picture for pictures in samples.values() for picture in pictures]
    if not sampled:
        raise InputError("the photographs are all featureless; train on photographs that show the object")
    negatives = read(_sampled(backgrounds, MOST_BACKGROUNDS, rng), 0.04)
    real = len(negatives)
    if real < FEWEST_BACKGROUNDS:
        decoys = [decoy([picture.grey for picture in sampled], rng) for _ in range(DECOYS)]
        negatives += grey_photos(decoys, options.detector, lambda: progress(0.08, "Making backgrounds"))
    if len(negatives) < FEWEST_BACKGROUNDS:
        raise InputError("the photographs have too little detail to learn from; give larger or sharper ones")
    background = Background.fit(sample_descriptors([picture.lattices for picture in negatives], rng))
    lexicon = Lexicon.fit(
        sample_descriptors([picture.lattices for picture in sampled + negatives], rng), background, rng
    )

    saved = checkpoint.load() if checkpoint else None
    labels = [KeypointLabel.from_document(label, "checkpoint") for label in orjson.loads(saved or b"[]")]
    for index, name in list(enumerate(files))[len(labels) :]:
        start, end = (0.1 + 0.9 * done / len(files) for done in (index, index + 1))
        pictures = samples[name] + read(files[name][each:], start)
        _check_enough(name, len(pictures))
        rivals = [picture for other in samples if other != name for picture in samples[other]]
        data = LabelData(name, pictures, negatives, real < FEWEST_BACKGROUNDS, rivals, background, lexicon, options)
        labels.append(learn_label(data, portion(progress, start, end)))
        if checkpoint:
            checkpoint.save(orjson.dumps([label.to_document() for label in labels]))
    return KeypointGrammar(tuple(labels), lexicon, options.detector, _report(labels, groups, real))


def _group_by_label(images: Sequence[Photograph]) -> dict[str | None, list[Photograph]]:
    """The photographs of each label. Copies count once, so that a held-out one has no twin in training."""
    groups: dict[str | None, dict[bytes, Photograph]] = {}
    for image in images:
        groups.setdefault(image.label or None, {})[image.content] = image
    if None in groups and len(groups) > 1:
        loose = next(iter(groups[None].values())).name
        raise InputError(f"{loose} has no label, and other photographs have; put every one in a folder, or none")
    if len(groups) > MOST_LABELS:
        raise LimitError(f"the photographs have {len(groups)} labels, and the limit is {MOST_LABELS}")
    for name, group in (groups or {None: {}}).items():
        _check_enough(name, len(group))
    return {name: list(groups[name].values()) for name in sorted(groups, key=str)}


def _check_enough(name: str | None, count: int) -> None:
    if count < FEWEST_PHOTOS:
        whose = f"label {name!r}" if name else "the dataset"
        raise InputError(
            f"{whose} has {count} different photographs that are not featureless; "
            f"give at least {FEWEST_PHOTOS}, and 20 or more if you can"
        )


def _sampled(files: Sequence[Photograph], most: int, rng: np.random.Generator) -> list[Photograph]:
    return [files[index] for index in rng.permutation(len(files))[:most]]


def _report(
    labels: list[KeypointLabel], groups: dict[str | None, list[Photograph]], backgrounds: int
) -> dict[str, Any]:
    return {
        "backgrounds": backgrounds,
        "labels": [
            {
                "label": label.name,
                "photographs": len(groups[label.name]),
                "used": len(label.held_out),
                "aspects": len(label.aspects),
                "max_rotation": label.max_rotation,
                "accuracy": label.accuracy,
            }
            for label in labels
        ],
    }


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
    """Each picture with its upright keypoints. Those that have none are left out."""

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
    """Fit an aspect to each alignment, and sort them with the commonest first."""
    read = functools.cache(data.lexicon.read)

    def histogram(pose: Pose, box: np.ndarray) -> np.ndarray:
        return data.lexicon.histogram(read(pose.lattice), pose, box)

    # Against patchworks alone, words would only tell a photograph from a patchwork.
    words = None if data.has_decoys and not data.rivals else histogram
    shares = zip(alignments, responsibilities(alignments), strict=True)
    fits = [fit_aspect(alignment, share, corpus, words) for alignment, share in shares]
    return sorted(fits, key=lambda fit: -fit.aspect.share)


def _check_shared(data: LabelData, alignments: list[Alignment], accuracy: float) -> None:
    """Refuse a label whose aspects are no better than pursuit finds by chance in as many unrelated photographs."""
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
