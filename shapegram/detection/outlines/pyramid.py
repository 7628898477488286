"""A photograph's colours and oriented edges, at every scale that a search needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shapegram.detection.outlines.colours import colour_bins
from shapegram.detection.outlines.line_drawings import shade_line_drawing
from shapegram.geometry.polygons import filled, radius_of
from shapegram.kernels.edges import ORIENTATIONS, oriented, structure_tensor
from shapegram.work import parallel_map

CHROMA = 3.0  # A change of hue marks an object's border more surely than a change of lightness does.
FAINT_EDGE = 8.0  # The gradient, in levels a pixel, that has half strength where all else is flat.
CROWDING = 0.5  # How much of the mean gradient nearby is added to that.
HALF_PIXEL = 0.5 + 0.5j
RADIUS = 28.0  # The radius, in a view's pixels, of the objects that are sought in it.

STEP = 2**0.5


@dataclass(frozen=True, eq=False)
class EdgeMap:
    """A photograph or a part of it, at one scale: its Lab colours and its oriented edges.

    `scale` is its pixels to one of the photograph's, and `corner` is where its top left corner lies in the photograph.
    """

    lab: np.ndarray
    edges: np.ndarray  # (ORIENTATIONS, rows, columns), bytes
    scale: float
    corner: complex

    @classmethod
    def of(cls, lab: np.ndarray, scale: float, corner: complex = -HALF_PIXEL) -> "EdgeMap":
        return cls(lab, edges_of(lab), scale, corner)

    @cached_property
    def bins(self) -> np.ndarray:
        return colour_bins(self.lab)

    def from_photo(self, z: np.ndarray) -> np.ndarray:
        return (z - self.corner) * self.scale - HALF_PIXEL

    def to_photo(self, z: np.ndarray) -> np.ndarray:
        return (z + HALF_PIXEL) / self.scale + self.corner

    def around(self, z: np.ndarray, margin: float) -> "EdgeMap":
        """A crop to the box of the photograph's points z, with a `margin` in this map's pixels."""
        rows, columns = _box(self.from_photo(z), margin, self.lab.shape)
        corner = self.corner + complex(columns.start, rows.start) / self.scale
        return EdgeMap(self.lab[rows, columns], self.edges[:, rows, columns], self.scale, corner)

    def close_up(self, z: np.ndarray, margin: float, scale: float) -> "EdgeMap":
        """As `around`, but resized to `scale`, with its edges found again."""
        rows, columns = _box(self.from_photo(z), margin * self.scale / scale, self.lab.shape)
        corner = self.corner + complex(columns.start, rows.start) / self.scale
        return EdgeMap.of(resized(self.lab[rows, columns], scale / self.scale), scale, corner)

    def mask(self, z: np.ndarray) -> np.ndarray:
        """Ones inside an outline that is given in this map's own pixels."""
        return filled(z, self.lab.shape)


def edges_of(lab: np.ndarray) -> np.ndarray:
    """Oriented edge strengths. They saturate and are relative to their surroundings, so mere contrast wins nothing."""
    planes = lab.transpose(2, 0, 1).astype(np.float32, order="C")
    planes[1:] *= CHROMA
    tensor = structure_tensor(planes)
    for part in tensor:
        cv2.GaussianBlur(part, (5, 5), 0.8, dst=part)
    gradient = cv2.sqrt(cv2.magnitude(tensor[0], tensor[1]))
    return oriented(tensor, gradient / cv2.addWeighted(gradient, 1, cv2.blur(gradient, (11, 11)), CROWDING, FAINT_EDGE))


def plane_of(normal: np.ndarray) -> np.ndarray:
    return np.rint(np.angle(normal) * (ORIENTATIONS / np.pi)).astype(int) % ORIENTATIONS


def resized(lab: np.ndarray, factor: float) -> np.ndarray:
    if min(lab.shape[:2]) * factor < 1:
        return lab[:1, :1]
    if factor > 1:
        return cv2.resize(lab, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(lab, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def _box(z: np.ndarray, margin: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    def span(values: np.ndarray, size: int) -> slice:
        first = min(max(math.floor(values.min() - margin), 0), size - 1)
        return slice(first, max(math.ceil(values.max() + margin) + 1, first + 1))

    return span(z.imag, shape[0]), span(z.real, shape[1])


@dataclass(frozen=True, eq=False)
class Pyramid:
    original: EdgeMap  # Without edges.
    levels: list[EdgeMap]  # Finest first.

    @classmethod
    def of(cls, pixels: np.ndarray, least_radius: float, greatest_radius: float) -> "Pyramid":
        """The levels of RGB pixels that objects with radii in this range need."""
        lab = shade_line_drawing(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab))
        count = max(math.ceil(math.log(greatest_radius / least_radius, STEP) + 0.25), 1)
        scales = (RADIUS / least_radius / STEP ** (0.25 + np.arange(count))).tolist()
        # Halving is several times quicker than shrinking by any other factor.
        labs = [resized(lab, scale) for scale in scales[:2]]
        for _ in scales[2:]:
            labs.append(resized(labs[-2], 0.5))
        levels = parallel_map(lambda level: EdgeMap.of(labs[level], scales[level]), range(count))
        return cls(EdgeMap(lab, np.empty(0, np.uint8), 1.0, -HALF_PIXEL), levels)

    @property
    def side(self) -> float:
        """The root of the photograph's area."""
        return math.sqrt(self.original.lab.size / 3)

    def crop(self, z: np.ndarray, radius: float, margin: float) -> EdgeMap:
        """The surroundings of an outline, cut from the level in which its radius is nearest to `radius`."""
        wanted = radius / radius_of(z)
        return min(self.levels, key=lambda level: abs(math.log(level.scale / wanted))).around(z, margin * radius)

    def close_up(self, z: np.ndarray, radius: float, margin: float) -> EdgeMap:
        """The surroundings of an outline, resized so that its radius is exactly `radius`."""
        wanted = radius / radius_of(z)
        source = next((level for level in self.levels[::-1] if 1.4 * wanted < level.scale < 1), self.original)
        return source.close_up(z, margin * radius, wanted)
