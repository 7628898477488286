"""Finding a grammar's aspects in a photograph: poses by voting, then a parse and a histogram of the best."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from shapegram.keypoints.aspect import Aspect
from shapegram.keypoints.features import Lattice, angles_within
from shapegram.keypoints.model import KeypointModel
from shapegram.keypoints.parsing import AspectParse, parse_aspect
from shapegram.keypoints.search import Pose, PoseSearch

PEAKS = 400  # The most poses that one aspect keeps from one lattice.
FURTHER = 0.7  # The prior log-odds against one more object of the same aspect.
HOPELESS = -3.0  # Log-odds after which an aspect's worse poses are not parsed.
OVERLAP = 0.45  # Two boxes that share this much of the smaller are the same object.


class Finding(NamedTuple):
    score: float
    aspect: int
    parse: AspectParse
    box: np.ndarray  # Left, top, right, bottom.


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
    return shared > OVERLAP * np.minimum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1), (box[2:] - box[:2]).prod())
