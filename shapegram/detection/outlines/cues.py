"""What speaks for and against a fitted outline, and the sum of it in nats."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from shapegram.detection.outlines.bending import RING
from shapegram.detection.outlines.colours import disunity, figure_leaning
from shapegram.detection.outlines.pyramid import EdgeMap, plane_of
from shapegram.detection.outlines.templates import POINTS, Template
from shapegram.geometry.polygons import radius_of, sampled
from shapegram.kernels.edges import ORIENTATIONS

ARC = POINTS // 16
ACROSS = np.array([-1, 0, 1])[:, None]
SIDES = np.array([-1.5, 1.5])[:, None]
ONWARDS = np.array([-0.4j, 0.4j])[:, None]  # Along the tangent, in radii.
BUSY = 0.12  # The mean edge strength of a busy photograph.


class Cues(NamedTuple):
    match: float  # Edges along the rigid shape, beyond those of its surroundings.
    weakest: float  # Edges along the worst third of the parse.
    step: float = 0  # From the figure's colours to the ground's, at the shape's corners.
    separation: float = 0  # Between the colours inside and around.
    disunity: float = 0  # Between the colours of the figure's halves.
    run_on: float = 0  # Edges that carry straight on past the shape's corners, and so belong to something else.
    lopsided: float = 0  # How far the edges come from a few orientations only, as a fence's or a frame's do.
    odd_ground: float = 0  # Among few edges any scrap stands out, and in noise there is always one to be had.
    bend: float = 0  # The grammar's cost of the parse.
    size: float = 0  # The log of the radius over the image's: small shapes have more places to turn up by chance.

    @property
    def support(self) -> float:
        """The part of the score that another object can have used up."""
        return float(np.dot(self[:4], WEIGHTS[:4]))

    @property
    def score(self) -> float:
        return float(np.dot(self, WEIGHTS))


WEIGHTS = Cues(
    match=45,
    weakest=18,
    step=10,
    separation=8,
    disunity=-10,
    run_on=-40,
    lopsided=-20,
    odd_ground=-60,
    bend=-80,
    size=2,
)


def screening_cues(edge_map: EdgeMap, template: Template, z: np.ndarray, match: float, image_side: float) -> Cues:
    """The few cues by which rigid outlines are chosen for parsing."""
    size, z = math.log(radius_of(z) / image_side), edge_map.from_photo(z)
    separation = (
        figure_leaning(edge_map.bins, edge_map.mask(z), round(RING * radius_of(z)))[1] if template.closed else 0
    )
    return Cues(match=match, weakest=0, separation=separation, size=size)


def measure_cues(
    edge_map: EdgeMap, template: Template, z: np.ndarray, match: float, bend: float, image_side: float
) -> Cues:
    size, z = math.log(radius_of(z) / image_side), edge_map.from_photo(z)
    normals, radius = template.normals(z), radius_of(z)
    planes = plane_of(normals)
    edges = sampled(edge_map.edges, z + np.vstack((ACROSS, radius * ONWARDS)) * normals, planes) / 255
    edge, onwards = edges[: len(ACROSS)].max(axis=0), edges[len(ACROSS) :].max(axis=0)
    cues = Cues(
        match=match,
        weakest=_weakest(edge),
        run_on=float(edge * onwards @ template.corners),
        lopsided=_lopsided(edge, planes),
        odd_ground=abs(BUSY - cv2.mean(edge_map.edges.reshape(ORIENTATIONS, -1))[0] / 255),
        bend=bend,
        size=size,
    )
    if not template.closed:
        return cues
    mask = edge_map.mask(z)
    leaning, separation = figure_leaning(edge_map.bins, mask, round(RING * radius))
    inside, outside = sampled(leaning.take(edge_map.bins), z + SIDES * normals)
    step = (inside - outside) / 2 * (outside != 0) @ template.corners  # The frame is no border.
    return cues._replace(step=float(step), separation=separation, disunity=disunity(edge_map.bins, mask, z.mean()))


def _weakest(support: np.ndarray) -> float:
    arcs = np.convolve(np.concatenate((support, support[: ARC - 1])), np.full(ARC, 1 / ARC), "valid")
    return float(np.sort(arcs)[: POINTS // 3].mean())


def _lopsided(edge: np.ndarray, planes: np.ndarray) -> float:
    """The mean edge, less a mean in which each of the outline's orientations has an equal say."""
    counts = np.bincount(planes, minlength=ORIENTATIONS)
    say = counts / (counts + 2)
    balanced = np.sqrt(np.bincount(planes, edge, ORIENTATIONS) / (counts + 2)) @ say / say.sum()
    return float(edge.mean() - balanced**2)
