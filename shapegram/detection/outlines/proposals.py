"""Where an object may be: rigid typical shapes, correlated with oriented edges at every position, size and angle."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from shapegram.detection.outlines.pyramid import RADIUS, EdgeMap, plane_of
from shapegram.detection.outlines.templates import POINTS, Template
from shapegram.detection.suppression import Candidates, in_turn
from shapegram.geometry.polygons import longer_side, radius_of, tangents
from shapegram.kernels.edges import best_sums

SIZES = (2**-0.125, 2**0.125)  # Views are half an octave apart, and each serves two sizes.
LEEWAY = 1.1  # A parse can make an outline this much larger or smaller.
STRIDE = 2
PROBES = 64
ANGLE_STEP = 12.0
MAX_POSES = 480
SURROUNDINGS = 21
NEUTRAL, GAIN = 100, 0.6  # Evidence for and against, fitted into a byte.
PEAKS = 40
SAME = 0.25  # Proposals whose points lie within this many radii of each other are one.


class Proposal(NamedTuple):
    template: Template
    z: np.ndarray  # In the photograph.
    match: float  # The mean edge strength along it, less that of its surroundings.


@dataclass(frozen=True, eq=False)
class PosedTemplates:
    """Templates at several angles."""

    templates: list[Template]
    z: np.ndarray  # (poses, POINTS)
    sides: np.ndarray  # The longer side of each one's box.
    planes: np.ndarray  # (poses, PROBES): the orientation at each of the points that are tested.

    @classmethod
    def of(cls, templates: list[Template], angles: np.ndarray) -> "PosedTemplates":
        z = np.array([template.z * turn for template in templates for turn in np.exp(1j * angles)])
        planes = plane_of(1j * tangents(z, templates[0].closed)[:, :: POINTS // PROBES])
        return cls([template for template in templates for _ in angles], z, longer_side(z), planes)


def poses_of(templates: list[Template], max_rotation: float) -> tuple[PosedTemplates, PosedTemplates]:
    """The templates at every angle that is searched, as given and mirrored. With more angles, fewer are used."""
    count = math.ceil(2 * max_rotation / ANGLE_STEP) // 2 * 2 + 1
    angles = np.radians(max_rotation) * (2 * np.arange(count) + 1 - count) / count
    chosen = templates[: max(MAX_POSES // (2 * count), len({template.label for template in templates}))]
    return PosedTemplates.of(chosen, angles), PosedTemplates.of(
        [template.mirror_image() for template in chosen], angles
    )


def propose(
    edge_map: EdgeMap, poses: tuple[PosedTemplates, PosedTemplates], sizes: tuple[float, float]
) -> list[Proposal]:
    """The best local maxima in one edge map, among the poses whose longer side is about within `sizes`."""
    reach = math.ceil(abs(poses[0].z).max() * RADIUS * max(SIZES) / STRIDE) + 1
    evidence = _evidence(edge_map, reach)
    rows, columns, width = evidence.shape[1] - 2 * reach, evidence.shape[2] - reach, evidence.shape[2]
    proposals: list[Proposal] = []
    for group in poses:
        for radius in RADIUS * np.array(SIZES):
            sides = group.sides * radius / edge_map.scale
            fitting = np.flatnonzero((sides * LEEWAY >= sizes[0]) & (sides <= sizes[1] * LEEWAY))
            if not len(fitting):
                continue
            probes = np.rint(group.z[fitting, :: POINTS // PROBES] * (radius / STRIDE))
            offsets = group.planes[fitting] * evidence[0].size + (probes.imag + reach) * width + probes.real
            sums, which = best_sums(evidence.ravel(), offsets, rows * width)
            y, x = _peaks(sums.reshape(rows, width)[:, :columns])
            chosen = fitting[which[y * width + x]]
            placed = edge_map.to_photo(group.z[chosen] * radius + STRIDE * (x + 1j * y)[:, None])
            matches = (sums[y * width + x] / PROBES - NEUTRAL) / (GAIN * 255)
            proposals += map(Proposal, [group.templates[pose] for pose in chosen], placed, matches.tolist())
    return proposals


def distinct(proposals: list[Proposal], count: int) -> tuple[list[Proposal], list[Proposal]]:
    """The best `count` that are no near copy of a better one, and the rest that are no near copy of those."""
    marks = np.array([proposal.z[:: POINTS // 8] for proposal in proposals], np.complex64)

    def near_copies(index: int) -> np.ndarray:
        return abs(marks - marks[index]).mean(axis=1) <= SAME * radius_of(proposals[index].z)

    candidates = Candidates(np.array([proposal.match for proposal in proposals]), near_copies)
    kept = [proposals[pick.candidate] for pick in itertools.islice(in_turn(candidates), count)]
    return kept, list(itertools.compress(proposals, candidates.remaining))


def _evidence(edge_map: EdgeMap, reach: int) -> np.ndarray:
    """The strongest edge near each second pixel, less its local mean. One margin pads both ends of the rows."""
    planes, rows, columns = edge_map.edges[:, ::STRIDE, ::STRIDE].shape
    evidence = np.full((planes, rows + 2 * reach, columns + reach), NEUTRAL, np.uint8)
    for plane, edges in zip(evidence, edge_map.edges, strict=True):
        pooled = cv2.dilate(edges, np.ones((3, 3), np.uint8))[::STRIDE, ::STRIDE].copy()
        usual = cv2.blur(pooled, (SURROUNDINGS, SURROUNDINGS))
        plane[reach:-reach, :columns] = cv2.addWeighted(pooled, GAIN, usual, -GAIN, NEUTRAL)
    return evidence


def _peaks(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.nonzero((sums == cv2.dilate(sums, np.ones((5, 5), np.uint8))) & (sums > NEUTRAL * PROBES))
    best = np.argsort(sums[y, x], kind="stable")[-PEAKS:]
    return y[best], x[best]
