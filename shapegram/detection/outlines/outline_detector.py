"""What a model needs in order to detect. It is made on first use, so that training does not pay for it."""

import math
import threading
import weakref
from functools import cached_property

import numpy as np

from shapegram.detection.options import DetectOptions
from shapegram.detection.outlines.clutter import clutter
from shapegram.detection.outlines.proposals import PosedTemplates, poses_of
from shapegram.detection.outlines.pyramid import Pyramid
from shapegram.detection.outlines.scene import Candidate, SearchLimits, parse_scene
from shapegram.detection.outlines.templates import Template, typical_templates
from shapegram.models.shape_model import ShapeModel
from shapegram.work import Progress, parallel_map, silent

LEAST_SHARE = 0.2  # By default an object's longer side is at least this share of the root of the image's area…
LEAST_PIXELS = 24  # …and this many pixels, unless the image is too small for that.
OVERHANG = 1.1
CLUTTER_PICTURES, CLUTTER_OBJECTS = 6, 4
USUAL_ROTATION = DetectOptions().max_rotation


class OutlineDetector:
    def __init__(self, templates: list[Template]) -> None:
        self._templates = templates
        self._usual_poses = poses_of(templates, USUAL_ROTATION)

    def poses(self, max_rotation: float) -> tuple[PosedTemplates, PosedTemplates]:
        return self._usual_poses if max_rotation == USUAL_ROTATION else poses_of(self._templates, max_rotation)

    def search(
        self, pixels: np.ndarray, limits: SearchLimits, max_rotation: float, progress: Progress = silent
    ) -> tuple[Pyramid, list[Candidate]]:
        poses = self.poses(max_rotation)
        least, greatest = limits.sizes
        pyramid = Pyramid.of(pixels, least / np.median(poses[0].sides), greatest / poses[0].sides.min())
        return pyramid, parse_scene(pyramid, poses, limits, progress)

    def best_scores(self, pixels: np.ndarray, count: int) -> list[float]:
        """Of up to `count` objects, with the default options."""
        _, objects = self.search(pixels, SearchLimits(usual_sizes(*pixels.shape[:2]), count, math.inf), USUAL_ROTATION)
        return [found.score for found in objects]

    @cached_property
    def chance_score(self) -> float:
        """The mean of the best scores in pictures of random shapes. A plain shape has a higher one."""
        scores = parallel_map(lambda seed: self.best_scores(clutter(seed), CLUTTER_OBJECTS), range(CLUTTER_PICTURES))
        return float(np.mean([score for some in scores for score in some] or [0]))


def usual_sizes(rows: float, columns: float) -> tuple[float, float]:
    """The least and the greatest longer side of the objects that are sought by default."""
    longest = max(rows, columns)
    return max(LEAST_SHARE * math.sqrt(rows * columns), min(LEAST_PIXELS, longest / 2)), OVERHANG * longest


_detectors: weakref.WeakKeyDictionary[ShapeModel, OutlineDetector] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def detector_of(model: ShapeModel) -> OutlineDetector:
    with _lock:
        if model not in _detectors:
            _detectors[model] = OutlineDetector(typical_templates(model))
        return _detectors[model]
