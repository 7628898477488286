"""A photograph at every scale that a search needs."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from shapegram.detection.proposals import RADIUS
from shapegram.detection.sketches import shade_line_drawing
from shapegram.detection.templates import radius_of
from shapegram.detection.views import HALF_PIXEL, EdgeMap, resized
from shapegram.work import parallel_map

STEP = 2**0.5


@dataclass(frozen=True, eq=False)
class Pyramid:
    original: EdgeMap  # Without edges.
    levels: list[EdgeMap]  # Finest first.

    @classmethod
    def of(cls, pixels: np.ndarray, least_radius: float, greatest_radius: float) -> "Pyramid":
        """For objects whose radii, in these RGB pixels, lie in a range."""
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
        """The same, at just that radius."""
        wanted = radius / radius_of(z)
        source = next((level for level in self.levels[::-1] if 1.4 * wanted < level.scale < 1), self.original)
        return source.close_up(z, margin * radius, wanted)
