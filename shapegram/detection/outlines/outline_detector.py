"""The default detector for shape grammars, and the threshold that its scores are judged against."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, with_config
from typing_extensions import TypedDict

from shapegram.arrays import thinned
from shapegram.detection.calibration import Calibration, confidence, threshold_above
from shapegram.detection.options import DetectOptions, sizes_sought, usual_sizes
from shapegram.detection.outlines.clutter import clutter
from shapegram.detection.outlines.proposals import ANGLE_STEP, poses_of
from shapegram.detection.outlines.pyramid import Pyramid
from shapegram.detection.outlines.scene import Candidate, SearchLimits, parse_scene
from shapegram.detection.outlines.snapping import snap
from shapegram.detection.outlines.templates import POINTS, typical_templates
from shapegram.detection.photo import Photo, Photograph
from shapegram.detection.predictions import Detection, ParsedOutline
from shapegram.documents import STRICT
from shapegram.grammar.derivations import as_tree
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress, parallel_map, silent

PHOTO_SIDE = 800
FEWEST_PIXELS = 8
USUAL_ROTATION = DetectOptions().max_rotation
CLUTTER_PICTURES, CLUTTER_OBJECTS = 6, 4
MARGIN = 4.3  # How far the threshold lies above the best scores in random clutter.
MAX_BACKGROUNDS = 200
WORTH_SNAPPING = -2.0  # At lower log-odds an object keeps its parse as its outline, unless it is the best.


@with_config(STRICT)
class ThresholdDocument(TypedDict):
    """A threshold that was set on background photographs."""

    version: Literal[1]
    threshold: Annotated[float, Field(ge=-1e3, le=1e3)]
    backgrounds: int


class OutlineDetector:
    def __init__(self, labels: Sequence[LabelModel], stored: ThresholdDocument | None = None) -> None:
        self._templates = typical_templates(labels)
        self._usual_poses = poses_of(self._templates, USUAL_ROTATION)
        self._stored = stored

    def photo_side(self, options: DetectOptions) -> int:
        return 2 * PHOTO_SIDE if options.min_size or options.max_size else PHOTO_SIDE

    def find(self, photo: Photo, options: DetectOptions, progress: Progress) -> list[Detection]:
        least, greatest = (size / photo.scale for size in sizes_sought(photo, options))
        least = max(least, FEWEST_PIXELS)
        if least > greatest:
            return []
        more_angles = (ANGLE_STEP + 2 * options.max_rotation) / (ANGLE_STEP + 2 * USUAL_ROTATION)
        more_places = max(usual_sizes(photo.height, photo.width)[0] / photo.scale / least, 1)
        calibration = self.calibration.widened(math.sqrt(more_angles) * more_places)
        limits = SearchLimits((least, greatest), options.max_detections, calibration.threshold)
        pyramid, objects = self.search(photo.pixels, limits, options.max_rotation, progress)

        def finished(found: Candidate) -> Detection:
            log_odds = calibration.log_odds(found.score)
            snapped = log_odds > WORTH_SNAPPING or found is objects[0]
            return Detection(found.template.label, log_odds, found.template.mirrored, _outline(pyramid, found, snapped))

        sure = [found for found in objects if confidence(calibration.log_odds(found.score)) >= options.min_confidence]
        return parallel_map(finished, sure)

    def search(
        self, pixels: np.ndarray, limits: SearchLimits, max_rotation: float, progress: Progress = silent
    ) -> tuple[Pyramid, list[Candidate]]:
        poses = self._usual_poses if max_rotation == USUAL_ROTATION else poses_of(self._templates, max_rotation)
        least, greatest = limits.sizes
        pyramid = Pyramid.of(pixels, least / np.median(poses[0].sides), greatest / poses[0].sides.min())
        return pyramid, parse_scene(pyramid, poses, limits, progress)

    @property
    def calibration(self) -> Calibration:
        """The calibration of a search with the default options."""
        return Calibration.at_threshold(self._stored["threshold"] if self._stored else self._clutter_threshold)

    def threshold_on(self, backgrounds: Sequence[Photograph], progress: Progress) -> ThresholdDocument:
        """Set the threshold on photographs that do not hold the object."""
        chosen = thinned(list(backgrounds), MAX_BACKGROUNDS)

        def best_score(index: int) -> list[float]:
            progress(index / len(chosen), "Scoring the background photographs")
            return self._best_scores(chosen[index].decode(PHOTO_SIDE).pixels, 1)

        scores = [score for best in parallel_map(best_score, range(len(chosen))) for score in best]
        return {"version": 1, "threshold": threshold_above(scores, self._clutter_threshold), "backgrounds": len(chosen)}

    @cached_property
    def _clutter_threshold(self) -> float:
        """The threshold from the best scores in pictures of random shapes. A plain shape gets a higher one."""
        scores = parallel_map(lambda seed: self._best_scores(clutter(seed), CLUTTER_OBJECTS), range(CLUTTER_PICTURES))
        return float(np.mean([score for some in scores for score in some] or [0])) + MARGIN

    def _best_scores(self, pixels: np.ndarray, count: int) -> list[float]:
        limits = SearchLimits(usual_sizes(*pixels.shape[:2]), count, math.inf)
        return [found.score for found in self.search(pixels, limits, USUAL_ROTATION)[1]]


def _outline(pyramid: Pyramid, found: Candidate, snapped: bool) -> ParsedOutline:
    template = found.template
    z, index_of = snap(pyramid, template, found.z) if snapped else (found.z, np.arange(POINTS))
    tree = as_tree(template.grammar, template.derivation, index_of[np.rint(template.parsed).astype(int) % POINTS])
    return ParsedOutline(z, tree, {name: index_of[round(at) % POINTS] for name, at in template.landmarks.items()})


def warm_up(labels: Sequence[LabelModel]) -> None:
    """Run the kernels once, with any labels of closed curves."""
    pyramid, objects = OutlineDetector(labels).search(clutter(0)[:96, :96], SearchLimits((80, 80), 1, np.inf), 0)
    for found in objects:
        snap(pyramid, found.template, found.z)
