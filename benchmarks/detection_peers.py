"""OpenFDCM and OpenCV's generalised Hough, given Shapegram's typical shapes and its range of sizes and angles.

Each takes RGB pixels and returns (score, outline) pairs, best first. `GRID` is what `--tune` tries,
and the defaults are what it chose.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shapegram.detection.options import usual_sizes
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.polygons import filled, longer_side
from shapegram.work import parallel_map, thread_count

KEPT = 20


@dataclass
class Peer:
    shapes: list[np.ndarray]
    max_rotation: float

    @cached_property
    def outlines(self):
        """The eight most typical shapes and their mirror images, with a longer side of 1."""
        return [z / longer_side(z) for shape in self.shapes[:8] for z in (shape, -shape.conj())]

    def sizes(self, pixels):
        least, greatest = usual_sizes(*pixels.shape[:2])
        return least * 2 ** np.arange(0, math.log2(greatest / least), 0.25)


@dataclass
class Chamfer(Peer):
    """Fast directional chamfer matching (Liu, Tuzel, Veeraraghavan and Chellappa) on OpenCV's line segments."""

    NAME = "OpenFDCM"
    GRID = (("side", (200, 320, 480)), ("tau", (1, 1.5, 2, 2.5)), ("turning", (2, 5, 15, 40)), ("lines", (3, 6, 12)))

    side: int = 200
    tau: float = 2
    turning: float = 40
    lines: int = 12

    def __call__(self, pixels):
        import openfdcm

        scale = self.side / max(pixels.shape)
        grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None, None, scale, scale, cv2.INTER_AREA)
        segments = cv2.createLineSegmentDetector().detect(grey)[0]
        if segments is None:
            return []
        scene, pool = segments.reshape(-1, 4).T, openfdcm.ThreadPool(thread_count())
        outlines = [z * size * scale for size in self.sizes(pixels) for z in self.outlines]
        templates = [_segments(z) for z in outlines]
        features = openfdcm.build_cpu_featuremap(scene, openfdcm.Dt3CpuParameters(16, self.turning, 1.2), pool)
        search, optimiser = openfdcm.DefaultSearch(self.lines, self.lines), openfdcm.BatchOptimize(10, pool)
        matches = openfdcm.search(openfdcm.DefaultMatch(), search, optimiser, features, templates, scene)
        penalty, lengths = openfdcm.ExponentialPenalty(self.tau), openfdcm.get_template_lengths(templates)
        found = []
        for match in openfdcm.sort_matches(openfdcm.penalize(penalty, matches, lengths)):
            turn, _, shift = [1, 1j] @ match.transform
            if abs(np.degrees(np.angle(turn))) <= self.max_rotation:
                found.append((-match.score, (outlines[match.tmpl_idx] * turn + shift) / scale))
            if len(found) == 10 * KEPT:
                break
        return _suppressed(found)


@dataclass
class Hough(Peer):
    """Ballard's transform on Canny edges, over a pyramid, blind to which side of an edge is the darker."""

    NAME = "OpenCV Hough"
    GRID = (
        ("favour", (0.1, 0.2, 0.4)),
        ("side", (48, 64, 96)),
        ("levels", (12, 24, 48)),
        ("canny", (60, 120, 240)),
        ("cell", (2, 3, 4)),
    )

    favour: float = 0.4  # Votes are weighed by this power of the size, or small chance matches would always win.
    side: int = 96
    levels: int = 12
    canny: int = 240
    cell: float = 3

    @cached_property
    def transforms(self):
        angles = np.radians(np.arange(0, 360, 15) if self.max_rotation == 180 else [0])
        outlines = [z * self.side * np.exp(1j * angle) for z in self.outlines for angle in angles]
        return [(z, *self._transform(z)) for z in outlines]

    def _transform(self, z):
        middle = self.side
        edges = self._edges(filled(z + middle * (1 + 1j), (2 * middle, 2 * middle)) * np.uint8(255))
        transform, points = cv2.createGeneralizedHoughBallard(), np.count_nonzero(edges[0])
        transform.setLevels(self.levels)
        transform.setDp(self.cell)
        transform.setVotesThreshold(max(points // 12, 1))
        transform.setMinDist(self.side / 2)
        transform.setTemplate(*edges, (middle, middle))
        return transform, points

    def _edges(self, picture):
        picture = cv2.GaussianBlur(picture, (3, 3), 0)
        dx, dy = (cv2.Sobel(picture, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        sign = np.where(dx + 0.4 * dy < 0, np.float32(-1), np.float32(1))
        return cv2.Canny(picture, self.canny / 2, self.canny), dx * sign, dy * sign

    def __call__(self, pixels):
        grey, scales = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), self.side / self.sizes(pixels)
        levels = [self._edges(cv2.resize(grey, None, None, scale, scale, cv2.INTER_AREA)) for scale in scales]

        def peaks(entry):
            z, transform, points = entry
            found = []
            for scale, edges in zip(scales, levels, strict=True):
                places, votes = transform.detect(*edges)
                if places is not None:
                    best = zip(places.reshape(-1, 4)[:3], votes.reshape(-1, 3)[:3, 0], strict=True)
                    found += [
                        (count / points / scale**self.favour, (z + complex(x, y)) / scale) for (x, y, *_), count in best
                    ]
            return found

        found = [peak for some in parallel_map(peaks, self.transforms) for peak in some]
        return _suppressed(sorted(found, key=lambda peak: -peak[0])[: 10 * KEPT])


def _segments(z):
    corners = cv2.approxPolyDP(as_pairs(z).astype(np.float32), 0.015 * longer_side(z), True)[:, 0]
    return np.hstack([corners, np.roll(corners, -1, axis=0)]).T


def _suppressed(found):
    if not found:
        return []
    boxes = [(z.real.min(), z.imag.min(), np.ptp(z.real), np.ptp(z.imag)) for _, z in found]
    ranks = list(range(len(found), 0, -1))
    return [found[index] for index in cv2.dnn.NMSBoxes(boxes, ranks, 0, 0.3)[:KEPT]]
