"""One picture in, one answer out, whatever the kind of grammar and the method."""

import time

from shapegram.detection.keypoints.keypoint_detector import detect_keypoints
from shapegram.detection.keypoints.keypoint_grammar import KeypointModel
from shapegram.detection.options import DetectOptions
from shapegram.detection.outlines.old_outlines import detect_outlines, photo_side
from shapegram.errors import InputError
from shapegram.io.images import decode_photo, upright_size
from shapegram.models.shape_model import ShapeModel
from shapegram.results import Detections, Prediction
from shapegram.work import Progress, silent

EXACT_SIDE = 640


def detect(
    model: ShapeModel | KeypointModel, content: bytes, name: str, options: DetectOptions, progress: Progress = silent
) -> Detections:
    started = time.perf_counter()
    width, height = upright_size(content, name)
    found = _predictions(model, content, name, options, progress)
    sure = sorted((one for one in found if one["confidence"] >= options.min_confidence), key=lambda one: -one["score"])
    return {
        "image": {"width": width, "height": height},
        "time": round(time.perf_counter() - started, 4),
        "predictions": sure[: options.max_detections],
    }


def _predictions(
    model: ShapeModel | KeypointModel, content: bytes, name: str, options: DetectOptions, progress: Progress
) -> list[Prediction]:
    if isinstance(model, KeypointModel):
        if options.method == "exact":
            raise InputError("method=exact needs a shape grammar, and this one is of keypoints; leave `method` out")
        return detect_keypoints(model, content, name, options, progress)
    if options.method == "exact":
        from shapegram.detection.exact.exact_detector import detect_exact

        return detect_exact(model, decode_photo(content, name, EXACT_SIDE), options, progress)
    return detect_outlines(model, decode_photo(content, name, photo_side(options)), options, progress)
