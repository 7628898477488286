"""Finding a keypoint grammar's objects in a photograph: poses by voting, then a parse and a histogram of the best."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from shapegram.detection.keypoints.keypoint_grammar import Aspect, KeypointGrammar
from shapegram.detection.keypoints.lattices import (
    CELL,
    DIMENSIONS,
    FINENESS,
    PHOTO_SIDE,
    Lattice,
    angles_within,
    grey_of,
    lattices_of,
)
from shapegram.detection.keypoints.triplets import AspectParse, parse_aspect
from shapegram.detection.keypoints.voting import Constellation, Pose, PoseSearch
from shapegram.detection.options import DetectOptions
from shapegram.detection.photo import Photo, Photograph
from shapegram.detection.predictions import Detection, ParsedKeypoints
from shapegram.detection.suppression import separate_boxes
from shapegram.kernels.junction_tree import best_states
from shapegram.results import Classification
from shapegram.work import Progress, silent

FINEST = 4 * FINENESS

PEAKS = 400  # The most poses that one aspect keeps from one lattice.
FURTHER = 0.7  # The prior log-odds against one more object of the same aspect.
HOPELESS = -3.0  # Log-odds after which an aspect's worse poses are not parsed.


class Finding(NamedTuple):
    score: float
    aspect: int
    parse: AspectParse
    box: np.ndarray  # Left, top, right, bottom.


@dataclass(frozen=True)
class KeypointDetector:
    grammar: KeypointGrammar

    def photo_side(self, options: DetectOptions) -> int:
        return round(FINEST * CELL * 1.5) if options.min_size else PHOTO_SIDE

    def find(self, photo: Photo, options: DetectOptions, progress: Progress) -> list[Detection]:
        grammar, grey = self.grammar, grey_of(photo)
        sizes = (options.min_size or 0) / photo.scale, (options.max_size or math.inf) / photo.scale
        lattices = lattices_of(grey, _rotation(grammar, options), grammar.detector, _fineness(grammar, grey, sizes))
        findings = _findings(grammar, lattices, options.max_detections, sizes, progress)
        scores, boxes = np.array([one.score for one in findings]), np.reshape([one.box for one in findings], (-1, 4))
        return [_detection(grammar, findings[index]) for index in separate_boxes(scores, boxes)]

    def classify(self, photograph: Photograph) -> Classification:
        """A photograph's label is that of its best detection."""
        grammar, grey = self.grammar, grey_of(photograph.decode(PHOTO_SIDE))
        findings = _findings(grammar, lattices_of(grey, _rotation(grammar, DetectOptions()), grammar.detector), 1)
        scores = np.full(len(grammar.labels), -np.inf if findings else 0.0)
        for finding in findings:
            label, _ = grammar.aspects[finding.aspect]
            scores[label] = max(scores[label], finding.score)
        chances, best = softmax(scores).tolist(), grammar.labels[int(scores.argmax())]
        rank = np.sum(np.array(best.held_out) <= scores.max())
        return {
            "name": photograph.name,
            "label": best.name if findings else None,
            "confidence": max(chances) if findings else 0.0,
            "probabilities": {label.title: chance for label, chance in zip(grammar.labels, chances, strict=True)},
            "typicality": float(rank + 1) / (len(best.held_out) + 1) if findings else 0.0,
            "unusual": bool(scores.max() <= 0),
            "mirrored": bool(findings) and findings[0].parse.pose.mirrored,
        }


def _detection(grammar: KeypointGrammar, finding: Finding) -> Detection:
    label, aspect = grammar.aspects[finding.aspect]
    _, pose, places, visible = finding.parse
    corners = aspect.triplets.corners
    triplets = (np.cumsum(visible) - 1)[corners[visible[corners].all(axis=1)]]
    keypoints, box = pose.in_photo(places + aspect.centres)[visible], finding.box.reshape(2, 2) @ [1, 1j]
    return Detection(label, finding.score, pose.mirrored, ParsedKeypoints(keypoints, triplets, finding.aspect, box))


def _rotation(grammar: KeypointGrammar, options: DetectOptions) -> float:
    """The degrees to search. Photographs that were turned in training have no one way up, so their range is added."""
    return min(options.max_rotation + max(label.max_rotation for label in grammar.labels), 180)


def _fineness(grammar: KeypointGrammar, grey: np.ndarray, sizes: tuple[float, float]) -> float:
    """Enough cells across the picture for the largest aspect to be found at the least size that was asked for."""
    boxes = np.array([aspect.box for _, aspect in grammar.aspects])
    cells = max(np.ptp(boxes.real, axis=1).max(), np.ptp(boxes.imag, axis=1).max())
    return float(np.clip(cells * math.sqrt(grey.size) / (sizes[0] or sizes[1]), FINENESS, FINEST))


def _findings(
    grammar: KeypointGrammar,
    lattices: tuple[Lattice, ...],
    most: int,
    sizes: tuple[float, float] = (0, math.inf),
    progress: Progress = silent,
) -> list[Finding]:
    """Up to `most` separate findings of each aspect, best first, whose boxes' longer sides are within `sizes`."""
    aspects = [aspect for _, aspect in grammar.aspects]
    searches = [PoseSearch([aspect.nodes]) for aspect in aspects]
    peaks: list[list[np.ndarray]] = [[] for _ in aspects]
    for index, lattice in enumerate(lattices):
        descriptors = lattice.descriptors()
        for aspect, search, found in zip(aspects, searches, peaks, strict=True):
            progress(0.5, "Matching keypoints")
            found.append(_peaks(search.scores(lattice, descriptors)[0], lattice, index, aspect, sizes))
    read = functools.cache(grammar.lexicon.read)
    findings: list[Finding] = []
    for index, (label, _) in enumerate(grammar.aspects if lattices else []):
        # The log-odds were fitted for a search over the training's angles.
        more_angles = len(lattices) / len(angles_within(grammar.labels[label].max_rotation))
        poses = itertools.islice(_separate_poses(np.concatenate(peaks[index]), lattices), most)
        findings += _parsed(grammar, index, poses, read, more_angles)
    return sorted(findings, key=lambda finding: -finding.score)


def _parsed(
    grammar: KeypointGrammar,
    index: int,
    poses: Iterator[tuple[Pose, np.ndarray]],
    read: Callable[[Lattice], np.ndarray],
    more_angles: float,
) -> Iterator[Finding]:
    _, aspect = grammar.aspects[index]
    score = math.inf
    for rank, (pose, box) in enumerate(poses):
        parsed = parse_aspect(aspect.nodes, aspect.triplets, pose)
        if rank:
            # Words spill over from an object to its surroundings, so a further one must also stand by its parse.
            score = min(score, aspect.weights.alone.widened(more_angles).log_odds(parsed.score) - FURTHER)
        if score < HOPELESS:
            return
        histogram = grammar.lexicon.histogram(read(pose.lattice), pose, aspect.box)
        score = min(score, aspect.weights.given(histogram).widened(more_angles).log_odds(parsed.score))
        if parsed.visible.sum() >= 3:
            yield Finding(score, index, parsed, box)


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


def _separate_poses(peaks: np.ndarray, lattices: tuple[Lattice, ...]) -> Iterator[tuple[Pose, np.ndarray]]:
    for index in separate_boxes(peaks[:, 0], peaks[:, 4:]):
        lattice, site, mirrored = peaks[index, 1:4].astype(int).tolist()
        yield Pose.at(lattices[lattice], site, bool(mirrored)), peaks[index, 4:]


def warm_up() -> None:
    """Run the kernels once."""
    noise = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    nodes = Constellation(np.array([0, 2, 2j]), np.ones((3, DIMENSIONS)), np.zeros(3), np.ones(3))
    PoseSearch([nodes]).best(lattices_of(noise))
    best_states(np.zeros((3, 1)), np.array([[0, 1]]), np.zeros((1, 1, 1, 1)))
