"""A photograph, or a part of it, at one scale: its colours and its oriented edges."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shapegram.curves.curve import as_pairs
from shapegram.detection.colours import colour_bins
from shapegram.kernels.edges import ORIENTATIONS, oriented, structure_tensor

CHROMA = 3.0  # A change of hue marks an object's border more surely than a change of lightness does.
FAINT_EDGE = 8.0  # The gradient, in levels a pixel, that has half strength where all else is flat.
CROWDING = 0.5  # How much of the mean gradient nearby is added to that.
HALF_PIXEL = 0.5 + 0.5j
SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class EdgeMap:
    """Lab pixels, `scale` of them to one of the photograph's, whose top left corner lies at `corner` in it."""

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
        """The part within `margin` of its own pixels of the box of some points of the photograph."""
        rows, columns = _box(self.from_photo(z), margin, self.lab.shape)
        corner = self.corner + complex(columns.start, rows.start) / self.scale
        return EdgeMap(self.lab[rows, columns], self.edges[:, rows, columns], self.scale, corner)

    def close_up(self, z: np.ndarray, margin: float, scale: float) -> "EdgeMap":
        """As `around`, but seen afresh at another scale."""
        rows, columns = _box(self.from_photo(z), margin * self.scale / scale, self.lab.shape)
        corner = self.corner + complex(columns.start, rows.start) / self.scale
        return EdgeMap.of(resized(self.lab[rows, columns], scale / self.scale), scale, corner)

    def mask(self, z: np.ndarray) -> np.ndarray:
        """Ones inside an outline that is given in the view's own pixels."""
        return filled(z, self.lab.shape)


def edges_of(lab: np.ndarray) -> np.ndarray:
    """Edge strength saturates, and is judged against its surroundings, so that contrast alone wins nothing."""
    planes = lab.transpose(2, 0, 1).astype(np.float32, order="C")
    planes[1:] *= CHROMA
    tensor = structure_tensor(planes)
    for part in tensor:
        cv2.GaussianBlur(part, (5, 5), 0.8, dst=part)
    gradient = cv2.sqrt(cv2.magnitude(tensor[0], tensor[1]))
    return oriented(tensor, gradient / cv2.addWeighted(gradient, 1, cv2.blur(gradient, (11, 11)), CROWDING, FAINT_EDGE))


def plane_of(normal: np.ndarray) -> np.ndarray:
    return np.rint(np.angle(normal) * (ORIENTATIONS / np.pi)).astype(int) % ORIENTATIONS


def sampled(image: np.ndarray, z: np.ndarray, *plane: np.ndarray) -> np.ndarray:
    """The pixels nearest to complex places, and zero for places beyond the frame."""
    row, column = np.rint(z.imag).astype(int), np.rint(z.real).astype(int)
    seen = (row >= 0) & (row < image.shape[-2]) & (column >= 0) & (column < image.shape[-1])
    return image[(*plane, row * seen, column * seen)] * seen


def filled(z: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    corners = np.rint(as_pairs(z) * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], 1, shift=SUBPIXEL_BITS)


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
