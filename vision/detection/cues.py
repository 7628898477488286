"""What speaks for and against a fitted outline, and the sum of it in nats."""

import math
from typing import NamedTuple

import numpy as np

from kernels.edges import ORIENTATIONS
from vision.detection.colours import figure_map
from vision.detection.fitting import RING
from vision.detection.templates import POINTS, Template
from vision.detection.views import View, plane_of, sampled

ARC = POINTS // 16
ACROSS = np.array([-1, 0, 1])[:, None]
SIDES = np.array([-1.5, 1.5])[:, None]


class Cues(NamedTuple):
    match: float  # Edges along the rigid shape, beyond those of its surroundings.
    separation: float  # Between the colours inside and around.
    step: float  # From the figure's colours to the ground's, at the shape's corners.
    weakest: float  # The support of the worst third of the arcs, by edges or by colour.
    lopsided: float  # How far the edges come from a few orientations only, as a fence's or a frame's do.
    bend: float  # The grammar's cost of the parse.
    size: float  # The log of the radius over the image's: small shapes have more places to turn up by chance.

    @property
    def support(self) -> float:
        """The part of the score that another object can have used up."""
        return float(np.dot(self[:4], WEIGHTS[:4]))

    @property
    def score(self) -> float:
        return float(np.dot(self, WEIGHTS))


WEIGHTS = Cues(match=45, separation=8, step=8, weakest=10, lopsided=-40, bend=-90, size=2.5)


def measure(view: View, template: Template, z: np.ndarray, match: float, bend: float, image_side: float) -> Cues:
    size, z = math.log(z.std() / image_side), view.from_photo(z)
    normals = template.normals(z)
    planes = plane_of(normals)
    edge = sampled(view.edges, z + ACROSS * normals, planes).max(axis=0) / 255
    separation, step = 0.0, np.zeros(POINTS)
    if template.closed:
        figure, separation = figure_map(view.bins, view.mask(z), round(RING * z.std()))
        inside, outside = sampled(figure, z + SIDES * normals)
        step = (inside - outside) / 2 * (outside != 0)  # The frame is no border.
    weakest = _weakest(np.maximum(edge, step))
    return Cues(match, separation, float(step @ template.corners), weakest, _lopsided(edge, planes), bend, size)


def _weakest(support: np.ndarray) -> float:
    arcs = np.convolve(np.concatenate((support, support[: ARC - 1])), np.full(ARC, 1 / ARC), "valid")
    return float(np.sort(arcs)[: POINTS // 3].mean())


def _lopsided(edge: np.ndarray, planes: np.ndarray) -> float:
    """The mean edge, less a mean in which each of the outline's orientations has an equal say."""
    counts = np.bincount(planes, minlength=ORIENTATIONS)
    say = counts / (counts + 2)
    balanced = np.sqrt(np.bincount(planes, edge, ORIENTATIONS) / (counts + 2)) @ say / say.sum()
    return float(edge.mean() - balanced**2)
