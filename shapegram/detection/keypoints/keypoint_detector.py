"""Finding a keypoint grammar's objects in a photograph: poses by voting, then a parse and a histogram of the best."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from shapegram.detection.keypoints.keypoint_grammar import Aspect, KeypointModel
from shapegram.detection.keypoints.lattices import (
    CELL,
    DIMENSIONS,
    FINENESS,
    PHOTO_SIDE,
    Lattice,
    angles_within,
    lattices_of,
    read_grey,
)
from shapegram.detection.keypoints.triplets import AspectParse, parse_aspect
from shapegram.detection.keypoints.voting import Constellation, Pose, PoseSearch
from shapegram.detection.options import DetectOptions
from shapegram.detection.photo import Photo
from shapegram.io.images import ImageFile
from shapegram.kernels.junction_tree import best_states
from shapegram.results import Classification, Prediction
from shapegram.work import Progress, parallel_map, silent

FINEST = 4 * FINENESS

PEAKS = 400  # The most poses that one aspect keeps from one lattice.
FURTHER = 0.7  # The prior log-odds against one more object of the same aspect.
HOPELESS = -3.0  # Log-odds after which an aspect's worse poses are not parsed.
SAME_OBJECT = 0.45  # Two boxes that share this much of the smaller are the same object.


class Finding(NamedTuple):
    score: float
    aspect: int
    parse: AspectParse
    box: np.ndarray  # Left, top, right, bottom.


def detect_keypoints(
    model: KeypointModel, content: bytes, name: str, options: DetectOptions, progress: Progress = silent
) -> list[Prediction]:
    """What the grammar finds, best first, in the original's pixels."""
    grey, photo = read_grey(content, name, round(FINEST * CELL * 1.5) if options.min_size else PHOTO_SIDE)
    sizes = (options.min_size or 0) / photo.scale, (options.max_size or math.inf) / photo.scale
    lattices = lattices_of(grey, _rotation(model, options), model.detector, _fineness(model, grey, sizes))
    findings = find(model, lattices, options.max_detections, sizes, lambda: progress(0.5, "Matching keypoints"))
    sure = [finding for finding in distinct(findings) if expit(finding.score) >= options.min_confidence]
    return [_prediction(model, finding, photo) for finding in sure[: options.max_detections]]


def classify_images(model: KeypointModel, images: Sequence[ImageFile]) -> list[Classification]:
    """Each photograph's label is that of its best detection."""
    return parallel_map(lambda image: _classify(model, image), images)


def _rotation(model: KeypointModel, options: DetectOptions) -> float:
    """Photographs that were turned in training have no one way up, so the search covers theirs too."""
    return min(options.max_rotation + max(label.max_rotation for label in model.labels), 180)


def _fineness(model: KeypointModel, grey: np.ndarray, sizes: tuple[float, float]) -> float:
    """Enough cells across the picture for the largest aspect to be found at the least size that was asked for."""
    boxes = np.array([aspect.box for _, aspect in model.aspects])
    cells = max(np.ptp(boxes.real, axis=1).max(), np.ptp(boxes.imag, axis=1).max())
    return float(np.clip(cells * math.sqrt(grey.size) / (sizes[0] or sizes[1]), FINENESS, FINEST))


def _prediction(model: KeypointModel, finding: Finding, photo: Photo) -> Prediction:
    label, aspect = model.aspects[finding.aspect]
    _, pose, places, visible = finding.parse
    limits = [photo.width - 0.5, photo.height - 0.5]

    def in_original(z: np.ndarray) -> np.ndarray:
        z = photo.to_original(z)
        return np.column_stack([z.real, z.imag]).clip(-0.5, limits).round(2)

    low, high = in_original(finding.box.reshape(2, 2) @ [1, 1j]).tolist()
    keypoints = in_original(pose.in_photo(places + aspect.centres)[visible])
    corners = aspect.triplets.corners
    return {
        "x": (low[0] + high[0]) / 2,
        "y": (low[1] + high[1]) / 2,
        "width": high[0] - low[0],
        "height": high[1] - low[1],
        "class": model.labels[label].title,
        "class_id": label,
        "confidence": float(expit(finding.score)),
        "score": finding.score,
        "mirrored": pose.mirrored,
        "aspect": finding.aspect,
        "keypoints": [{"x": x, "y": y} for x, y in keypoints.tolist()],
        "triplets": (np.cumsum(visible) - 1)[corners[visible[corners].all(axis=1)]].tolist(),
    }


def _classify(model: KeypointModel, image: ImageFile) -> Classification:
    grey, _ = read_grey(image.content, image.name)
    findings = find(model, lattices_of(grey, _rotation(model, DetectOptions()), model.detector), 1)
    owners = [label for label, _ in model.aspects]
    scores = np.full(len(model.labels), -np.inf if findings else 0.0)
    np.maximum.at(scores, [owners[finding.aspect] for finding in findings], [finding.score for finding in findings])
    chances = softmax(scores)
    best = model.labels[int(scores.argmax())]
    typicality = (np.sum(np.array(best.held_out) <= scores.max()) + 1) / (len(best.held_out) + 1) if findings else 0
    return {
        "name": image.name,
        "label": best.name if findings else None,
        "confidence": float(chances.max()) if findings else 0.0,
        "probabilities": {label.title: float(chance) for label, chance in zip(model.labels, chances, strict=True)},
        "typicality": float(typicality),
        "unusual": bool(scores.max() <= 0),
        "mirrored": bool(findings) and findings[0].parse.pose.mirrored,
    }


def find(
    model: KeypointModel,
    lattices: tuple[Lattice, ...],
    most: int,
    sizes: tuple[float, float] = (0, math.inf),
    tick: Callable[[], None] = lambda: None,
) -> list[Finding]:
    """Up to `most` separate findings of each aspect, best first, whose boxes' longer sides are within `sizes`."""
    aspects = [aspect for _, aspect in model.aspects]
    searches = [PoseSearch([aspect.nodes]) for aspect in aspects]
    peaks: list[list[np.ndarray]] = [[] for _ in aspects]
    for index, lattice in enumerate(lattices):
        descriptors = lattice.descriptors()
        for aspect, search, found in zip(aspects, searches, peaks, strict=True):
            tick()
            found.append(_peaks(search.scores(lattice, descriptors)[0], lattice, index, aspect, sizes))
    read = functools.cache(model.lexicon.read)
    findings: list[Finding] = []
    for index in range(len(aspects) if lattices else 0):
        poses = itertools.islice(_separate(np.concatenate(peaks[index]), lattices), most)
        findings += _parsed(model, index, poses, read, _angle_prior(model, index, lattices))
    return sorted(findings, key=lambda finding: -finding.score)


def _angle_prior(model: KeypointModel, index: int, lattices: tuple[Lattice, ...]) -> float:
    """The log-odds were fitted for a search over the training's angles, and each further angle is one more chance."""
    label, _ = model.aspects[index]
    return math.log(len(angles_within(model.labels[label].max_rotation)) / len(lattices))


def _parsed(
    model: KeypointModel,
    index: int,
    poses: Iterator[tuple[Pose, np.ndarray]],
    read: Callable[[Lattice], np.ndarray],
    prior: float,
) -> Iterator[Finding]:
    _, aspect = model.aspects[index]
    score = math.inf
    for rank, (pose, box) in enumerate(poses):
        parsed = parse_aspect(aspect.nodes, aspect.triplets, pose)
        if rank:
            # Words spill over from an object to its surroundings, so a further one must also stand by its parse.
            score = min(score, float(np.polyval(aspect.weights.alone, parsed.score)) + prior - FURTHER)
        if score < HOPELESS:
            return
        histogram = model.lexicon.histogram(read(pose.lattice), pose, aspect.box)
        score = min(score, aspect.weights.log_odds(parsed.score, histogram) + prior)
        if parsed.visible.sum() >= 3:
            yield Finding(score, index, parsed, box)


def distinct(findings: list[Finding]) -> list[Finding]:
    """Without those that are the same object as an earlier one."""
    kept: list[Finding] = []
    for finding in findings:
        if not _same_object(np.array([other.box for other in kept]).reshape(-1, 4), finding.box).any():
            kept.append(finding)
    return kept


def _peaks(scores: np.ndarray, lattice: Lattice, index: int, aspect: Aspect, sizes: tuple[float, float]) -> np.ndarray:
    """Rows of (score, lattice, site, mirrored, left, top, right, bottom), from scores of shape (2 hands, sites)."""
    corners = aspect.box
    spans = np.outer(lattice.steps, corners)
    lengths = np.maximum(np.ptp(spans.real, axis=1), np.ptp(spans.imag, axis=1))
    allowed = np.repeat((lengths >= sizes[0]) & (lengths <= sizes[1]), lattice.levels[:, 1] * lattice.levels[:, 2])
    best, sites = np.maximum(*scores), np.flatnonzero(allowed)
    if len(sites) > PEAKS:
        sites = sites[np.argpartition(-best[sites], PEAKS)[:PEAKS]]
    mirrored = scores[1, sites] > scores[0, sites]
    levels, origins = lattice.locate(sites)
    boxes = lattice.origins[levels] + lattice.steps[levels] * (
        origins + np.where(mirrored, -corners.conj()[:, None], corners[:, None])
    )
    sides = [boxes.real.min(axis=0), boxes.imag.min(axis=0), boxes.real.max(axis=0), boxes.imag.max(axis=0)]
    return np.column_stack([best[sites], np.full(len(sites), index), sites, mirrored, *sides])


def _separate(peaks: np.ndarray, lattices: tuple[Lattice, ...]) -> Iterator[tuple[Pose, np.ndarray]]:
    while len(peaks):
        best = peaks[peaks[:, 0].argmax()]
        yield Pose.at(lattices[int(best[1])], int(best[2]), bool(best[3])), best[4:]
        peaks = peaks[~_same_object(peaks[:, 4:], best[4:])]


def _same_object(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
    return shared > SAME_OBJECT * np.minimum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1), (box[2:] - box[:2]).prod())


def warm_up() -> None:
    noise = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    nodes = Constellation(np.array([0, 2, 2j]), np.ones((3, DIMENSIONS)), np.zeros(3), np.ones(3))
    PoseSearch([nodes]).best(lattices_of(noise))
    best_states(np.zeros((3, 1)), np.array([[0, 1]]), np.zeros((1, 1, 1, 1)))
