"""Detections as a COCO dataset, which labelling and evaluation tools read."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from shapegram.results import Prediction


def as_coco(results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From each photograph's `name`, `image` and `predictions`. Ids count from 1, and places from the first
    pixel's corner.
    """
    images, names = [], {}
    annotations: list[dict[str, Any]] = []
    for image_id, result in enumerate(results, 1):
        images.append({"id": image_id, "file_name": result["name"], **result["image"]})
        for prediction in result["predictions"]:
            names[prediction["class_id"] + 1] = prediction["class"]
            annotations.append({"id": len(annotations) + 1, "image_id": image_id, **_annotation(prediction)})
    categories = [{"id": category, "name": name} for category, name in sorted(names.items())]
    return {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": categories}


def _annotation(prediction: Prediction) -> dict[str, Any]:
    width, height = prediction["width"], prediction["height"]
    box = [prediction["x"] + 0.5 - width / 2, prediction["y"] + 0.5 - height / 2, width, height]
    outline = np.array([[point["x"], point["y"]] for point in prediction.get("points", [])]) + 0.5
    is_polygon = len(outline) >= 3
    return {
        "category_id": prediction["class_id"] + 1,
        "bbox": np.round(box, 2).tolist(),
        "area": round(cv2.contourArea(outline.astype(np.float32)) if is_polygon else width * height, 2),
        "segmentation": [outline.round(2).ravel().tolist()] if is_polygon else [],
        "iscrowd": 0,
        "score": prediction["confidence"],
    }
