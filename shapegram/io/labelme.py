"""LabelMe's shapes. A point becomes a landmark of the shapes that share its group."""

import base64
from typing import Any

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.polygons import ellipse, rectangle
from shapegram.io.annotations import CORNER, picture_named
from shapegram.io.contours import mask_outlines
from shapegram.io.escaping import text_or_none
from shapegram.io.images import open_image
from shapegram.io.source import Source, malformed, numbered


def read(source: Source, document: dict[str, Any]) -> None:
    picture = picture_named(source, document.get("imagePath") or "")
    picture.expect_size(document.get("imageWidth"), document.get("imageHeight"))
    title = source.annotates(document.get("imagePath") or "")
    shapes = document["shapes"]
    outlined = {shape.get("group_id") for shape in shapes if _kind(shape) != "point"} - {None}
    landmarks: dict[Any, dict[str, tuple[float, float]]] = {}
    for shape in shapes:
        if _kind(shape) == "point" and shape.get("group_id") in outlined:
            [(x, y)] = shape["points"]
            landmarks.setdefault(shape["group_id"], {})[str(shape["label"])] = (float(x) + CORNER, float(y) + CORNER)
    for shape, name in zip(shapes, numbered(title or source.name, len(shapes)), strict=True):
        if _kind(shape) == "point" and shape.get("group_id") in outlined:
            continue
        with source.specimen(name), malformed("as a LabelMe shape"):
            label = text_or_none(shape.get("label"))
            if label == "__ignore__":
                raise InputError("it is labelled __ignore__")
            marks = landmarks.get(shape.get("group_id"))
            source.add_parts(
                _parts(source, shape), name, label=label, landmarks=marks, aliases=[title], **picture.details
            )


def _kind(shape: dict[str, Any]) -> str:
    return str(shape.get("shape_type") or "polygon").strip().lower()


def _parts(source: Source, shape: dict[str, Any]) -> list[tuple[np.ndarray, bool]]:
    kind, points = _kind(shape), np.array(shape["points"], float)
    if kind in ("point", "points"):
        raise InputError("a point is not an outline; give it an outline's group_id to make it a landmark")
    if kind == "mask":
        mask = np.asarray(open_image(base64.b64decode(shape["mask"]), "its mask").convert("L")) > 0
        source.budget.spend(pixels=mask.size)
        return [(outline + np.floor(points[0]), True) for outline in mask_outlines(source, mask)]
    points += CORNER
    if kind == "circle":
        radius = np.hypot(*(points[1] - points[0]))
        return [(ellipse(*(points[0] - radius), *(points[0] + radius)), True)]
    if kind == "rectangle" and len(points) == 2:
        return [(rectangle(*points.ravel()), True)]
    return [(points, kind not in ("line", "linestrip"))]
