"""What the three detectors have in common: one photograph in, one answer out."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from shapegram.detection.options import DetectOptions
from shapegram.detection.photo import Photo, Photograph
from shapegram.detection.predictions import Detection, prediction_of
from shapegram.results import Detections, Prediction
from shapegram.work import Progress


class Detector(Protocol):
    def photo_side(self, options: DetectOptions) -> int:
        """The longer side at which a photograph is worth decoding."""

    def find(self, photo: Photo, options: DetectOptions, progress: Progress) -> list[Detection]:
        """Separate objects, in any order. The options only spare it work: `detect` is what enforces them."""


class UpsideDown(NamedTuple):
    """The detector of a grammar whose y runs up. It is shown the photograph with its rows reversed."""

    detector: Detector

    def photo_side(self, options: DetectOptions) -> int:
        return self.detector.photo_side(options)

    def find(self, photo: Photo, options: DetectOptions, progress: Progress) -> list[Detection]:
        found = self.detector.find(replace(photo, pixels=photo.pixels[::-1].copy()), options, progress)
        last_row = 1j * (len(photo.pixels) - 1)
        return [one._replace(parse=one.parse._replace(z=one.parse.z.conj() + last_row)) for one in found]


def detect(
    detector: Detector, labels: Sequence[str | None], photograph: Photograph, options: DetectOptions, progress: Progress
) -> Detections:
    started = time.perf_counter()
    photo = photograph.decode(detector.photo_side(options))
    found = sorted(detector.find(photo, options, progress), key=lambda detection: -detection.log_odds)
    predictions = [prediction_of(detection, labels[detection.label], photo) for detection in found]
    return {
        "image": {"width": photo.width, "height": photo.height},
        "time": round(time.perf_counter() - started, 4),
        "predictions": [one for one in predictions if _is_wanted(one, options)][: options.max_detections],
    }


def _is_wanted(prediction: Prediction, options: DetectOptions) -> bool:
    side = max(prediction["width"], prediction["height"])
    sized = (options.min_size or 0) <= side <= (options.max_size or math.inf)
    return sized and prediction["confidence"] >= options.min_confidence
