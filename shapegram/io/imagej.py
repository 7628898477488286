"""ImageJ's selections. A RoiSet is a zip of them."""

import struct
from collections.abc import Iterator

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi
from scipy.interpolate import CubicSpline

from shapegram.errors import InputError
from shapegram.geometry.curve import MAX_POINTS
from shapegram.geometry.polygons import ellipse, rectangle, side_lengths
from shapegram.io.annotations import CORNER, picture_beside
from shapegram.io.source import Source, malformed

OPEN = (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE, ROI_TYPE.ANGLE)
ANNOTATIONS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
# The points that follow each code of java.awt.geom.PathIterator: move, line, quadratic, cubic and close.
SEGMENT_POINTS = (1, 1, 2, 3, 0)


def read(source: Source) -> None:
    with malformed("as an ImageJ selection"):
        try:
            roi = ImagejRoi.frombytes(source.content)
        except (struct.error, AssertionError):
            raise ValueError("it ends early") from None
        if roi.roitype == ROI_TYPE.POINT:
            raise InputError("it is a selection of points, not an outline")
        if roi.subtype in ANNOTATIONS:
            raise InputError(f"it is an annotation ({roi.subtype.name.lower()}), not an outline")
        if roi.multi_coordinates is not None:
            parts = [(ring, True) for ring in _rings(roi.multi_coordinates.astype(float))]
        else:
            parts = [(_points(roi), roi.roitype not in OPEN)]
    # ImageJ measures areas from a pixel's corner, and lines from its centre.
    parts = [(points + CORNER * closed, closed) for points, closed in parts]
    source.add_parts(parts, source.name, aliases=[roi.name], **picture_beside(source).details)


def _points(roi: ImagejRoi) -> np.ndarray:
    if roi.roitype not in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        points = np.array(roi.coordinates(), float)
        return _spline(points, roi.roitype not in OPEN) if roi.options & ROI_OPTIONS.SPLINE_FIT else points
    box: tuple[float, float, float, float] = (roi.left, roi.top, roi.right, roi.bottom)
    if roi.subpixelrect:
        box = (roi.xd, roi.yd, roi.xd + roi.widthd, roi.yd + roi.heightd)
    if roi.roitype == ROI_TYPE.OVAL:
        return ellipse(*box)
    return _rounded(*box, roi.rounded_rect_arc_size) if roi.rounded_rect_arc_size > 0 else rectangle(*box)


def _spline(nodes: np.ndarray, closed: bool) -> np.ndarray:
    """The file keeps only the nodes. ImageJ joins them by a cubic whose parameter grows by the root of each chord."""
    nodes = np.vstack([nodes, nodes[:1]]) if closed else nodes
    nodes = nodes[np.r_[True, side_lengths(nodes) > 0]]
    if len(nodes) < 3:
        return nodes
    chords = side_lengths(nodes)
    knots = np.r_[0, np.sqrt(chords).cumsum()]
    count = int(np.clip(chords.sum() / 2, 100, MAX_POINTS))
    spline = CubicSpline(knots, nodes, bc_type="periodic" if closed else "natural")
    return spline(np.linspace(0, knots[-1], count, endpoint=not closed))


def _rounded(left: float, top: float, right: float, bottom: float, diameter: float) -> np.ndarray:
    """A circle's quarters, pulled apart to the corners."""
    size = np.array([right - left, bottom - top])
    corner = np.minimum(diameter, size)
    circle = ellipse(left, top, *(corner + np.array([left, top])))
    return circle + np.repeat([[1, 1], [0, 1], [0, 0], [1, 0]], len(circle) // 4, axis=0) * (size - corner)


def _rings(path: np.ndarray) -> Iterator[np.ndarray]:
    """The rings of a composite selection. roifile's own walk refuses the curved ones that combined ovals have."""
    ring: list[np.ndarray] = []
    at = 0
    while at < len(path):
        code = int(path[at])
        count = SEGMENT_POINTS[code]
        controls = path[at + 1 : at + 1 + 2 * count].reshape(count, 2)
        at += 1 + 2 * count
        if code == 0 and ring:
            yield np.vstack(ring)
            ring = []
        if count:
            ring.append(_bezier(np.vstack([ring[-1][-1], controls])) if count > 1 else controls)
    if ring:
        yield np.vstack(ring)


def _bezier(controls: np.ndarray) -> np.ndarray:
    """De Casteljau's points after the first."""
    t = np.linspace(0, 1, 17)[1:, None]
    points = controls[:, None]
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return points[0]
