"""The default detector for shape grammars, from a picture's bytes to predictions in its own pixels."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from shapegram.detection.calibration import PHOTO_SIDE, threshold_of
from shapegram.detection.options import DetectOptions
from shapegram.detection.outlines.outline_detector import detector_of, usual_sizes
from shapegram.detection.outlines.scene import Candidate, SearchLimits
from shapegram.detection.outlines.snapping import snap
from shapegram.detection.outlines.templates import POINTS
from shapegram.detection.photo import Photo
from shapegram.errors import LimitError
from shapegram.geometry.curve import as_pairs
from shapegram.grammar.derivations import as_tree
from shapegram.models.shape_model import ShapeModel
from shapegram.results import Prediction, Tree
from shapegram.work import Progress, parallel_map

FINEST = 20  # No search goes below the root of the image's area over this, which bounds its time and memory.
FEWEST_PIXELS = 8
WORTH_SNAPPING = -2.0  # A lower score keeps its parse as its outline, unless it is the best.
UNNAMED = "object"


def photo_side(options: DetectOptions) -> int:
    """The longer side at which a picture is worth decoding."""
    return 2 * PHOTO_SIDE if options.min_size or options.max_size else PHOTO_SIDE


def detect_outlines(model: ShapeModel, photo: Photo, options: DetectOptions, progress: Progress) -> list[Prediction]:
    least, greatest = (size / photo.scale for size in sizes_sought(photo, options))
    least = max(least, FEWEST_PIXELS)
    if least > greatest:
        return []
    usual_least = usual_sizes(photo.height, photo.width)[0] / photo.scale
    # Smaller sizes bring more places to err in.
    threshold = threshold_of(model, options.max_rotation) + max(math.log(usual_least / least), 0)
    limits = SearchLimits((least, greatest), options.max_detections, threshold)
    pyramid, objects = detector_of(model).search(photo.pixels, limits, options.max_rotation, progress)

    def finished(found: Candidate) -> Prediction:
        template, outline, index_of, odds = found.template, found.z, np.arange(POINTS), found.score - threshold
        if odds > WORTH_SNAPPING or found is objects[0]:
            outline, index_of = snap(pyramid, template, found.z)
        tree = as_tree(template.grammar, template.derivation, index_of[np.rint(template.parsed).astype(int) % POINTS])
        landmarks = {name: index_of[round(place) % POINTS] for name, place in template.landmarks.items()}
        return prediction_of(
            model, photo, template.label, outline, odds, mirrored=template.mirrored, tree=tree, landmarks=landmarks
        )

    sure = [found for found in objects if expit(found.score - threshold) >= options.min_confidence]
    low, high = options.min_size or 0, options.max_size or math.inf
    return [one for one in parallel_map(finished, sure) if low <= max(one["width"], one["height"]) <= high]


def sizes_sought(photo: Photo, options: DetectOptions) -> tuple[float, float]:
    """The least and the greatest longer side of an object's box, in the original's pixels."""
    least, greatest = usual_sizes(photo.height, photo.width)
    finest = math.ceil(math.sqrt(photo.width * photo.height) / FINEST)
    if options.max_size and options.max_size < finest:
        raise LimitError(
            f"max_size is {options.max_size:g}, and the limit in an image of {photo.width}×{photo.height} is "
            f"{finest} pixels; to find smaller objects, send the image in tiles"
        )
    greatest = min(greatest, options.max_size or math.inf)
    return max(options.min_size or min(least, greatest / 2), finest), greatest


def prediction_of(
    model: ShapeModel,
    photo: Photo,
    label: int,
    outline: np.ndarray,
    odds: float,
    *,
    mirrored: bool,
    tree: Tree,
    landmarks: Mapping[str, int],
) -> Prediction:
    """The outline is in the photograph's `pixels`, and the tree and the landmarks hold indices into it."""
    points = as_pairs(photo.to_original(outline)).clip(-0.5, [photo.width - 0.5, photo.height - 0.5]).round(2)
    (x, y), (width, height) = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    return {
        "x": round(float(x), 3),
        "y": round(float(y), 3),
        "width": round(float(width), 2),
        "height": round(float(height), 2),
        "class": model.labels[label].name or UNNAMED,
        "class_id": label,
        "confidence": float(expit(odds)),
        "score": odds,
        "mirrored": mirrored,
        "points": [{"x": x, "y": y} for x, y in points.tolist()],
        "tree": tree,
        "landmarks": {name: points[index].tolist() for name, index in landmarks.items()},
    }
