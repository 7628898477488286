"""What every detector finds, and its form in an answer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shapegram.detection.calibration import confidence
from shapegram.detection.photo import Photo
from shapegram.geometry.curve import as_pairs
from shapegram.results import Place, Prediction, Tree

UNNAMED = "object"


class ParsedOutline(NamedTuple):
    """The tree and the landmarks hold indices into `z`."""

    z: np.ndarray
    tree: Tree
    landmarks: Mapping[str, int]


class ParsedKeypoints(NamedTuple):
    """Each triplet is three indices into `z`."""

    z: np.ndarray
    triplets: np.ndarray
    aspect: int
    corners: np.ndarray  # Of the object's box, which reaches beyond its keypoints.


class Detection(NamedTuple):
    """One object, in the coordinates of a `Photo`'s pixels."""

    label: int
    log_odds: float
    mirrored: bool
    parse: ParsedOutline | ParsedKeypoints


def prediction_of(detection: Detection, name: str | None, photo: Photo) -> Prediction:
    """In the original photograph's pixels."""
    parse = detection.parse
    points = _in_original(parse.z, photo)
    extent = points if isinstance(parse, ParsedOutline) else _in_original(parse.corners, photo)
    x, y = ((extent.min(axis=0) + extent.max(axis=0)) / 2).round(3).tolist()
    width, height = np.ptp(extent, axis=0).round(2).tolist()
    prediction: Prediction = {
        "x": x,
        "y": y,
        "width": width,
        "height": height,
        "class": name or UNNAMED,
        "class_id": detection.label,
        "confidence": confidence(detection.log_odds),
        "score": detection.log_odds,
        "mirrored": detection.mirrored,
    }
    places: list[Place] = [{"x": x, "y": y} for x, y in points.tolist()]
    if isinstance(parse, ParsedOutline):
        landmarks = {name: points[index].tolist() for name, index in parse.landmarks.items()}
        prediction.update({"points": places, "tree": parse.tree, "landmarks": landmarks})
    else:
        prediction.update({"aspect": parse.aspect, "keypoints": places, "triplets": parse.triplets.tolist()})
    return prediction


def _in_original(z: np.ndarray, photo: Photo) -> np.ndarray:
    return as_pairs(photo.to_original(z)).clip(-0.5, [photo.width - 0.5, photo.height - 0.5]).round(2)
