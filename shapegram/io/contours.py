"""The outlines, to a fraction of a pixel, of the regions where a field is positive."""

import contourpy
import cv2
import numpy as np
from scipy import ndimage

from shapegram.arrays import thinned
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_POINTS
from shapegram.geometry.polygons import area
from shapegram.io.source import Source

# A region is a speck below this share of the largest, or this many pixels.
SPECK_SHARE = 0.02
SPECK_PIXELS = 6
MAX_OBJECTS = 20_000
MAX_OVERLAP = 50
LARGE_PIXELS = 2_000_000


def mask_outlines(source: Source, mask: np.ndarray, name: str) -> list[np.ndarray]:
    return outlines(source, np.asarray(mask, bool), None, name)


def outlines(source: Source, inside: np.ndarray, field: np.ndarray | None, name: str) -> list[np.ndarray]:
    """One outline for each object, in reading order. `field` is positive exactly where `inside` is true."""
    if not inside.any():
        raise InputError("it is blank")
    holes = _holes(inside)
    count, regions, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(inside | holes).view(np.uint8))
    sizes = stats[1:, cv2.CC_STAT_AREA]
    kept = 1 + np.flatnonzero(sizes >= max(SPECK_PIXELS, SPECK_SHARE * sizes.max()))
    if not len(kept):
        raise InputError("it holds only specks")
    if specks := count - 1 - len(kept):
        source.skip(
            name, f"{specks} speck{'s' * (specks > 1)} left out, as under {SPECK_SHARE:.0%} of the largest object"
        )
    expect_objects(source, stats[kept, cv2.CC_STAT_WIDTH] * stats[kept, cv2.CC_STAT_HEIGHT], inside.size)
    traced, hole_count = [], 0
    for region in sorted(kept, key=lambda region: (stats[region, cv2.CC_STAT_TOP], stats[region, cv2.CC_STAT_LEFT])):
        left, top, width, height, _ = stats[region]
        corner = np.maximum([left - 1, top - 1], 0)
        window = np.s_[corner[1] : top + height + 1, corner[0] : left + width + 1]
        own = regions[window] == region
        points = _outline(own, None if field is None else field[window]) + corner
        traced.append(thinned(points, MAX_POINTS))
        if (own_holes := own & holes[window]).any():
            hole_count += cv2.connectedComponents(own_holes.view(np.uint8), connectivity=4)[0] - 1
    source.skip_holes(name, hole_count)
    return traced


def expect_objects(source: Source, box_areas: np.ndarray, pixels: int) -> None:
    """Each object is traced within its box, so the boxes say how much work there is before it starts."""
    if len(box_areas) > MAX_OBJECTS or box_areas.sum() > MAX_OVERLAP * pixels:
        raise LimitError(
            f"it is past the limit of {MAX_OBJECTS:,} objects, or their boxes cover it more than {MAX_OVERLAP} times; "
            "clean it up or split it"
        )
    source.budget.spend(pixels=max(0, int(box_areas.sum()) - pixels))


def _holes(inside: np.ndarray) -> np.ndarray:
    flooded = np.pad(inside, 1).astype(np.uint8, order="C")
    cv2.floodFill(flooded, None, (0, 0), (1,))
    return flooded[1:-1, 1:-1] == 0


def _outline(own: np.ndarray, field: np.ndarray | None) -> np.ndarray:
    """Marching squares. Along the frame, the outline runs on the pixels' outer edge."""
    if field is None and own.size > LARGE_PIXELS:
        return _followed(own)
    height = np.ones(own.shape, np.float32) if field is None else np.abs(field) + 1e-6
    signed = -np.pad(height, 1, "edge").astype(np.float64)
    signed[1:-1, 1:-1][own] *= -1
    _join_diagonals(signed)
    generator = contourpy.contour_generator(z=signed, line_type="Separate")
    points = max(map(np.asarray, generator.lines(0)), key=area)[:-1] - 1
    if field is None:
        points = _smoothed(points)
    return points


def _followed(own: np.ndarray) -> np.ndarray:
    """The centres of a mask's edge pixels, moved out to the edge. This needs a fraction of the memory."""
    [border], _ = cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = _smoothed(border[:, 0].astype(float))
    along = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
    return points + 0.5 * along[:, ::-1] * [-1, 1] / np.maximum(np.hypot(*along.T), 1e-9)[:, None]


def _smoothed(points: np.ndarray) -> np.ndarray:
    """A mask's edge is a staircase, which would count as shape."""
    return ndimage.convolve1d(points, [0.25, 0.5, 0.25], axis=0, mode="wrap")


def _join_diagonals(signed: np.ndarray) -> None:
    """Pixels that touch at a corner are one object. Marching squares agrees only if their cell's mean is positive."""
    own = signed > 0
    saddles = (own[:-1, :-1] == own[1:, 1:]) & (own[:-1, 1:] == own[1:, :-1]) & (own[:-1, :-1] != own[:-1, 1:])
    rows, columns = np.nonzero(saddles)
    corners = np.add.outer(rows, [0, 0, 1, 1]), np.add.outer(columns, [0, 1, 0, 1])
    values = signed[corners]
    np.maximum.at(signed, corners, np.where(values > 0, -1.001 * values.min(axis=1, keepdims=True), values))
