"""The outlines, to a fraction of a pixel, of the regions where a field is positive."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import contourpy
import cv2
import numpy as np
from scipy import ndimage

from shapegram.arrays import thinned
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_POINTS
from shapegram.geometry.polygons import area
from shapegram.io.clumps import LEAST_PIXELS, Seed, parted, seed_within, typical_seed
from shapegram.io.source import Source

# A region is a speck below this share of the largest, or this many pixels.
SPECK_SHARE = 0.02
SPECK_PIXELS = 6
MAX_OBJECTS = 20_000
MAX_OVERLAP = 50
MAX_CLUMP = 500  # Seeds.
LARGE_PIXELS = 2_000_000


@dataclass
class Patch:
    """One object's pixels, holes included, in a window of the picture."""

    window: tuple[slice, slice]
    own: np.ndarray
    is_cut: bool = False

    @property
    def corner(self) -> tuple[int, int]:
        return self.window[1].start, self.window[0].start


def mask_outlines(source: Source, mask: np.ndarray) -> list[np.ndarray]:
    return outlines(source, np.asarray(mask, bool), None)


def outlines(source: Source, inside: np.ndarray, field: np.ndarray | None, *, cut: bool = False) -> list[np.ndarray]:
    """One outline for each object, in reading order. `field` crosses zero at the edges of `inside`.

    With `cut`, seeds that touch are parted.
    """
    if not inside.any():
        raise InputError("it is blank")
    holes = holes_of(inside)
    count, regions, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(inside | holes).view(np.uint8))
    sizes = stats[1:, cv2.CC_STAT_AREA]
    # The largest region may be a clump, beside which one seed would be a speck.
    least = min(SPECK_SHARE * sizes.max(), max(LEAST_PIXELS, sizes.max() / MAX_CLUMP) if cut else np.inf)
    kept = 1 + np.flatnonzero(sizes >= max(SPECK_PIXELS, least))
    if not len(kept):
        raise InputError("it holds only specks")
    expect_objects(source, stats[kept, cv2.CC_STAT_WIDTH] * stats[kept, cv2.CC_STAT_HEIGHT], inside.size)
    patches = []
    for region in kept:
        left, top, width, height, _ = stats[region]
        window = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        patches.append(Patch(window, regions[window] == region))
    if cut and (len(patches) > 1 or field is not None):
        patches = _parted(source, patches, holes, is_scan=field is not None)
    areas = np.array([np.count_nonzero(patch.own) for patch in patches])
    is_speck = areas < SPECK_SHARE * areas.max()
    source.count("specks", int(count - 1 - len(kept) + is_speck.sum()))
    traced = []
    for patch in sorted(compress(patches, ~is_speck), key=lambda patch: patch.corner[::-1]):
        points = _outline(patch.own, None if field is None else field[patch.window])
        traced.append(thinned((_smoothed(points) if patch.is_cut else points) + patch.corner, MAX_POINTS))
        if (own_holes := patch.own & holes[patch.window]).any():
            source.count("holes", cv2.connectedComponents(own_holes.view(np.uint8), connectivity=4)[0] - 1)
    return traced


def _parted(source: Source, patches: list[Patch], holes: np.ndarray, *, is_scan: bool) -> list[Patch]:
    seeds = [Seed.of(patch.own) for patch in patches]
    largest, region = max(zip(seeds, patches, strict=True), key=lambda pair: pair[0].area)
    # What is much thinner than the largest region is not what that is made of.
    lone = typical_seed(
        [seed for seed in seeds if seed.area >= SPECK_SHARE * largest.area or 2 * seed.depth > largest.depth]
    )
    if lone is None and is_scan:
        lone = seed_within(region.own & ~holes[region.window])
    if lone is None:
        return patches
    result, whole = [], []
    for patch, seed in zip(patches, seeds, strict=True):
        labels = parted(patch.own, holes[patch.window], lone) if seed.may_be_several(lone) else None
        pieces = [patch] if labels is None else list(_pieces(patch, labels))
        result += pieces
        whole += [piece for piece in pieces if (Seed.of(piece.own) if piece.is_cut else seed).is_clump(lone)]
    if cuts := sum(piece.is_cut for piece in result):
        source.warn(
            source.name,
            f"{cuts} objects that touch were cut apart, so their edges are estimates where they met; "
            "objects=everything cuts nothing",
        )
    if whole and sum(seed.is_like(lone) for seed in seeds) >= max(3, len(whole)):
        places = ", ".join(str(tuple(map(int, patch.corner))) for patch in whole[:5])
        source.warn(source.name, f"{len(whole)} of its outlines may be of several objects that touch, near {places}")
    return result


def _pieces(clump: Patch, labels: np.ndarray) -> Iterator[Patch]:
    left, top = clump.corner
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        y, x = max(rows.start - 1, 0), max(columns.start - 1, 0)
        own = labels[y : rows.stop + 1, x : columns.stop + 1] == label
        window = np.s_[top + y : top + y + own.shape[0], left + x : left + x + own.shape[1]]
        yield Patch(window, own | holes_of(own), is_cut=True)


def expect_objects(source: Source, box_areas: np.ndarray, pixels: int) -> None:
    """Each object is traced within its box, so the boxes say how much work there is before it starts."""
    if len(box_areas) > MAX_OBJECTS or box_areas.sum() > MAX_OVERLAP * pixels:
        raise LimitError(
            f"it is past the limit of {MAX_OBJECTS:,} objects, or their boxes cover it more than {MAX_OVERLAP} times; "
            "clean it up or split it"
        )
    source.budget.spend(pixels=max(0, int(box_areas.sum()) - pixels))


def holes_of(inside: np.ndarray) -> np.ndarray:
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
