"""Bending a typical shape onto the image, by plane parsing over candidate points."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapegram.detection.outlines.colours import figure_leaning
from shapegram.detection.outlines.pyramid import EdgeMap
from shapegram.detection.outlines.templates import POINTS, Template
from shapegram.geometry.polygons import radius_of
from shapegram.geometry.procrustes import similarity
from shapegram.geometry.resampling import points_at
from shapegram.kernels.candidates import Field, best_parse

RING = 0.33  # The width of the ground around a figure, in radii.
STEP_WEIGHT = 1.5
STIFFNESS = 0.008  # The length of perfect edge, in radii, that is worth one nat.
VIEWING = 1 / 300  # The scatter, as 1/κ, that pixels and perspective add to the grammar's own.


def fit(edge_map: EdgeMap, template: Template, z: np.ndarray, cells: Sequence[float]) -> tuple[np.ndarray, float]:
    """Bend the outline z onto the edges, by one parse for each spacing of candidates in `cells`, which is in radii.

    Gives the bent outline, and the grammar's cost of the last parse.
    """
    closed, z = template.closed, edge_map.from_photo(z)
    radius, joints = radius_of(z), points_at(z, template.joints, closed)
    rest = points_at(template.z, template.joints, closed)
    weights = radius * abs(np.diff(rest, append=rest[:1] if closed else rest[:0]))
    nat = 255 * STIFFNESS * radius
    skeleton = template.skeleton._replace(concentration=nat / (1 / template.skeleton.concentration + VIEWING))
    for cell in cells:
        # Turning the step with the outline makes it cancel where an edge is run along twice (§4.3).
        step = _step(edge_map, joints, radius) * template.winding if closed else np.zeros(edge_map.bins.shape)
        joints, cost = best_parse(Field(edge_map.edges, step), skeleton, joints, weights, cell * radius)
    return edge_map.to_photo(_carried(template, rest, joints)), cost / (255 * weights.sum())


def _step(edge_map: EdgeMap, z: np.ndarray, radius: float) -> np.ndarray:
    """The direction in which the figure's colours give way to the ground's, and how fast."""
    leaning, _ = figure_leaning(edge_map.bins, edge_map.mask(z), round(RING * radius))
    smooth, scale = cv2.GaussianBlur(leaning.take(edge_map.bins), (5, 5), 1), -255 * STEP_WEIGHT / 8
    slopes = [cv2.Sobel(smooth, -1, 1, 0, scale=scale), cv2.Sobel(smooth, -1, 0, 1, scale=scale)]
    return cv2.merge(slopes).view(np.complex64)[..., 0]


def _carried(template: Template, rest: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The whole template, moved so that its joints go from `rest` to `joints`."""
    turn = similarity(rest, joints)
    period = POINTS if template.closed else None
    return turn * template.z + np.interp(np.arange(POINTS), template.joints, joints - turn * rest, period=period)
