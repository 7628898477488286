"""The answers of a keypoint grammar: detections in one photograph, and the labels of several."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from shapegram.detection.options import DetectOptions
from shapegram.formats.reading import ImageFile
from shapegram.images.decoding import Photo
from shapegram.keypoints.features import CELL, FINENESS, PHOTO_SIDE, lattices_of, read_grey
from shapegram.keypoints.finding import Finding, distinct, find
from shapegram.keypoints.model import KeypointModel
from shapegram.results import Classification, Prediction
from shapegram.work import Progress, parallel_map, silent

FINEST = 4 * FINENESS


def detect_keypoints(
    model: KeypointModel, content: bytes, name: str, options: DetectOptions, progress: Progress = silent
) -> list[Prediction]:
    """What the grammar finds, best first, in the original's pixels."""
    grey, photo = read_grey(content, name, round(FINEST * CELL * 1.5) if options.min_size else PHOTO_SIDE)
    sizes = (options.min_size or 0) / photo.scale, (options.max_size or math.inf) / photo.scale
    lattices = lattices_of(grey, _rotation(model, options), model.detector, _fineness(model, grey, sizes))
    findings = find(model, lattices, options.max_detections, sizes, lambda: progress(0.5, "Matching keypoints"))
    sure = [finding for finding in distinct(findings) if expit(finding.score) >= options.min_confidence]
    return [_prediction(model, finding, photo) for finding in sure[: options.max_detections]]


def classify_images(model: KeypointModel, images: Sequence[ImageFile]) -> list[Classification]:
    """Each photograph's label is that of its best detection."""
    return parallel_map(lambda image: _classify(model, image), images)


def _rotation(model: KeypointModel, options: DetectOptions) -> float:
    """Photographs that were turned in training have no one way up, so the search covers theirs too."""
    return min(options.max_rotation + max(label.max_rotation for label in model.labels), 180)


def _fineness(model: KeypointModel, grey: np.ndarray, sizes: tuple[float, float]) -> float:
    """Enough cells across the picture for the largest aspect to be found at the least size that was asked for."""
    boxes = np.array([aspect.box for _, aspect in model.aspects])
    cells = max(np.ptp(boxes.real, axis=1).max(), np.ptp(boxes.imag, axis=1).max())
    return float(np.clip(cells * math.sqrt(grey.size) / (sizes[0] or sizes[1]), FINENESS, FINEST))


def _prediction(model: KeypointModel, finding: Finding, photo: Photo) -> Prediction:
    label, aspect = model.aspects[finding.aspect]
    _, pose, places, visible = finding.parse
    limits = [photo.width - 0.5, photo.height - 0.5]

    def in_original(z: np.ndarray) -> np.ndarray:
        z = photo.to_original(z)
        return np.column_stack([z.real, z.imag]).clip(-0.5, limits).round(2)

    low, high = in_original(finding.box.reshape(2, 2) @ [1, 1j]).tolist()
    keypoints = in_original(pose.in_photo(places + aspect.centres)[visible])
    corners = aspect.triplets.corners
    return {
        "x": (low[0] + high[0]) / 2,
        "y": (low[1] + high[1]) / 2,
        "width": high[0] - low[0],
        "height": high[1] - low[1],
        "class": model.labels[label].title,
        "class_id": label,
        "confidence": float(expit(finding.score)),
        "score": finding.score,
        "mirrored": pose.mirrored,
        "aspect": finding.aspect,
        "keypoints": [{"x": x, "y": y} for x, y in keypoints.tolist()],
        "triplets": (np.cumsum(visible) - 1)[corners[visible[corners].all(axis=1)]].tolist(),
    }


def _classify(model: KeypointModel, image: ImageFile) -> Classification:
    grey, _ = read_grey(image.content, image.name)
    findings = find(model, lattices_of(grey, _rotation(model, DetectOptions()), model.detector), 1)
    owners = [label for label, _ in model.aspects]
    scores = np.full(len(model.labels), -np.inf if findings else 0.0)
    np.maximum.at(scores, [owners[finding.aspect] for finding in findings], [finding.score for finding in findings])
    chances = softmax(scores)
    best = model.labels[int(scores.argmax())]
    typicality = (np.sum(np.array(best.held_out) <= scores.max()) + 1) / (len(best.held_out) + 1) if findings else 0
    return {
        "name": image.name,
        "label": best.name if findings else None,
        "confidence": float(chances.max()) if findings else 0.0,
        "probabilities": {label.title: float(chance) for label, chance in zip(model.labels, chances, strict=True)},
        "typicality": float(typicality),
        "unusual": bool(scores.max() <= 0),
        "mirrored": bool(findings) and findings[0].parse.pose.mirrored,
    }
