"""Keypoints and their RootSIFT descriptors (§3.1).

Keypoints lie one cell of a descriptor apart, at each level of a pyramid. A `Lattice` is that pyramid for one
orientation: its keypoints all point the same way. A place on it is the complex number column + row·i.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from shapegram.detection.keypoints.frames import picture_hull, picture_mask
from shapegram.detection.keypoints.salient_points import KeypointFinder, salient_points
from shapegram.detection.photo import Photo
from shapegram.kernels.keypoints import SIDE, describe, pool_gradients

BINS = 12
CELL = 5  # Pixels.
MARGIN = SIDE // 2  # Empty cells around a level.
LEVEL_STEP = 2 ** (1 / 3)
FINENESS = 36.0  # Cells across the first level, unless a caller asks for smaller objects.
COARSEST = 7  # Cells across the last.
FULL_CIRCLE = 16  # Views.
TOLERANCE = 15  # Degrees by which an object may be turned in a lattice, and still be found.
PHOTO_SIDE = 480  # Photographs are decoded at this size, which is enough for FINENESS.
QUIET = 5.0  # Gradients are divided by their local mean plus this, in grey levels over two pixels.
FAINT = 0.1  # The mean of those ratios below which a window holds no keypoint.
GAIN = 64  # Cells hold GAIN × √(mean ratio), which fits a byte.
FLOOR = 0.2 * (GAIN * SIDE) ** 2  # Added to a window's energy, so that a faint one stays faint.

DIMENSIONS = SIDE * SIDE * BINS
_ENTRIES = np.arange(DIMENSIONS).reshape(SIDE, SIDE, BINS)
# descriptor[MIRROR] describes the mirror image, and descriptor[NEGATIVE] the photographic negative.
MIRROR = _ENTRIES[:, ::-1, (BINS // 2 - np.arange(BINS)) % BINS].ravel()
NEGATIVE = np.roll(_ENTRIES, BINS // 2, axis=2).ravel()


@dataclass(frozen=True, eq=False)
class Lattice:
    cells: np.ndarray  # (sites, BINS)
    levels: np.ndarray  # (levels, 3): first site, rows, columns.
    sites: np.ndarray  # The sites that hold keypoints, in order.
    origins: np.ndarray  # (levels,): where in the photograph each level's place 0 is.
    steps: np.ndarray  # (levels,): what one column adds to that.
    across: float  # The picture's size: about the square root of its area, in pixels.

    def descriptors(self, keypoints: np.ndarray | slice = slice(None)) -> np.ndarray:
        return describe(self.cells, self.levels, self.sites[keypoints], FLOOR)

    def locate(self, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level and the place of each site."""
        levels = np.searchsorted(self.levels[:, 0], sites, "right") - 1
        rows, columns = np.divmod(sites - self.levels[levels, 0], self.levels[levels, 2])
        return levels, columns + 1j * rows

    def keypoints_at(self, level: int, places: np.ndarray) -> np.ndarray:
        """The index of the keypoint at each place, or -1."""
        first, rows, columns = self.levels[level].tolist()
        row, column = places.imag.astype(int), places.real.astype(int)
        sites = first + row * columns + column
        found = np.minimum(np.searchsorted(self.sites, sites), len(self.sites) - 1)
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return np.where(inside & (self.sites[found] == sites), found, -1)


class LatticeLevel(NamedTuple):
    cells: np.ndarray  # (rows, columns, BINS)
    origin: complex
    step: complex

    def quarter_turned(self) -> "LatticeLevel":
        """The level as a lattice 90° further round sees it, which needs no new gradients."""
        cells = np.roll(np.rot90(self.cells), -BINS // 4, axis=2)
        return LatticeLevel(cells, self.origin + self.step * (self.cells.shape[1] - SIDE), self.step * 1j)


def grey_of(photo: Photo) -> np.ndarray:
    return cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)


def angles_within(max_rotation: float) -> list[float]:
    """The lattices' angles in degrees, upright first."""
    step = 360 / FULL_CIRCLE
    count = min(2 * math.ceil((max_rotation - TOLERANCE) / step) + 1, FULL_CIRCLE)
    return sorted((step * (index - count // 2) for index in range(count)), key=abs)


def lattices_of(
    grey: np.ndarray, max_rotation: float = 0, detector: KeypointFinder = "dense", fineness: float = FINENESS
) -> tuple[Lattice, ...]:
    """The lattices that hold any keypoint. The finest level has about `fineness`² cells on the picture."""
    hull = picture_hull(grey)
    points = salient_points(grey, detector)
    _, sides, _ = cv2.minAreaRect(hull.astype(np.float32))
    # A sliver of a picture would otherwise be magnified without bound.
    across = max(math.sqrt(sides[0] * sides[1]), max(sides) / 3, SIDE * CELL)
    pixel = across / (fineness * CELL)
    if pixel > 1.2:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.4 * math.sqrt(pixel**2 - 1))
    pyramids: dict[float, list[LatticeLevel]] = {}
    angles = angles_within(max_rotation)
    for angle in sorted(angles):
        if angle - 90 in pyramids:
            pyramids[angle] = [level.quarter_turned() for level in pyramids[angle - 90]]
        else:
            pyramids[angle] = _pyramid(grey, hull @ [1, 1j], cmath.rect(pixel, math.radians(angle)), fineness)
    lattices = [_lattice(pyramids[angle], points, across) for angle in angles]
    return tuple(lattice for lattice in lattices if len(lattice.sites))


def resampled(grey: np.ndarray, start: complex, step: complex, size: tuple[int, int], border: int) -> np.ndarray:
    """An image of `size` (width, height), whose pixel z shows start + step × z."""
    inverse = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    return cv2.warpAffine(grey, inverse, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def _pyramid(grey: np.ndarray, hull: np.ndarray, step: complex, fineness: float) -> list[LatticeLevel]:
    image, mask, corner = _turned(grey, hull, step)
    zooms = LEVEL_STEP ** -np.arange(int(math.log(fineness / COARSEST, LEVEL_STEP)) + 1)
    # A window's centre is MARGIN cells from its first cell, so place 0 is the picture's corner.
    return [LatticeLevel(_cells(image, mask, zoom), corner, step * CELL / zoom) for zoom in zooms]


def _lattice(pyramid: list[LatticeLevel], points: np.ndarray | None, across: float) -> Lattice:
    chosen = [_contrasted(level.cells) & (points is None or _marked(level, points)) for level in pyramid]
    counts = np.array([keep.size for keep in chosen])
    return Lattice(
        cells=np.concatenate([level.cells.reshape(-1, BINS) for level in pyramid]),
        levels=np.column_stack([np.cumsum(counts) - counts, [keep.shape for keep in chosen]]),
        sites=np.flatnonzero(np.concatenate([keep.ravel() for keep in chosen])).astype(np.int32),
        origins=np.array([level.origin for level in pyramid]),
        steps=np.array([level.step for level in pyramid]),
        across=across,
    )


def _turned(grey: np.ndarray, hull: np.ndarray, step: complex) -> tuple[np.ndarray, np.ndarray, complex]:
    """The picture resampled with `step` between columns, its mask, and where its top left corner was."""
    turned = hull / step
    low = complex(turned.real.min(), turned.imag.min()) - CELL / 2 * (1 + 1j)
    turned -= low
    width, height = (int(extent.max()) + CELL // 2 + 1 for extent in (turned.real, turned.imag))
    start = low * step
    image = resampled(grey, start, step, (width, height), cv2.BORDER_REPLICATE)
    mask = picture_mask(np.column_stack([turned.real, turned.imag]), (height, width), 3)
    return image, mask, start - step * (0.5 + 0.5j)


def _cells(image: np.ndarray, mask: np.ndarray, zoom: float) -> np.ndarray:
    zoom = max(zoom, 1 / min(image.shape))
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    mask = cv2.resize(mask, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    across, down = (cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    magnitude, angle = cv2.cartToPolar(across, down)
    magnitude *= mask > 240
    magnitude /= cv2.blur(magnitude, (2 * CELL + 1, 2 * CELL + 1)) + QUIET
    cells = pool_gradients(magnitude, np.minimum(angle / math.tau, 1), cell=CELL, bins=BINS, margin=MARGIN)
    return cv2.convertScaleAbs(np.sqrt(cells).reshape(len(cells), -1), alpha=GAIN / CELL).reshape(cells.shape)


def _contrasted(cells: np.ndarray) -> np.ndarray:
    """The sites whose windows have an edge in their middle four cells."""
    energy = np.square(cells, dtype=np.float32) @ np.ones(BINS, np.float32)
    middle = energy[2:-3, 2:-3] + energy[3:-2, 2:-3] + energy[2:-3, 3:-2] + energy[3:-2, 3:-2]
    keep = np.zeros(energy.shape, bool)
    keep[1:-4, 1:-4] = middle > 4 * FAINT * GAIN**2
    return keep


def _marked(level: LatticeLevel, points: np.ndarray) -> np.ndarray:
    """The sites nearest to those of the points (x, y, radius) whose size is within an octave of this level's."""
    fits = abs(np.log2(points[:, 2] / abs(level.step))) < 1
    places = np.rint((points[fits, :2] @ [1, 1j] - level.origin) / level.step)
    rows, columns, _ = level.cells.shape
    marked = np.zeros((rows, columns), bool)
    marked[places.imag.astype(int).clip(0, rows - 1), places.real.astype(int).clip(0, columns - 1)] = True
    return marked
