"""Curves and answers in the formats that other programs read. `read_curves` gives the same curves back."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import cv2
import numpy as np

from shapegram import svg
from shapegram.documents import dumps
from shapegram.geometry.curve import Curve
from shapegram.io.escaping import MARK, TPS_KEYWORDS, details_of, guarded
from shapegram.results import Classification, Parse, Prediction

CELL = 160
MARGIN = 14


def write_curves(curves: Sequence[Curve], format: str) -> str:
    """As json, csv, tps or svg."""
    if format == "json":  # A curve at a time, since orjson holds the GIL.
        return f'{{"curves":[{",".join(dumps(curve.to_json()).decode() for curve in curves)}]}}'
    if format == "tps":
        return _tps(curves, one_block=False)
    return _csv(curves) if format == "csv" else _svg(curves)


def write_parses(parses: Sequence[Parse], format: Literal["csv", "tps"]) -> str:
    """The corresponded points and the landmarks."""
    curves = [
        Curve(
            np.array(parse["points"]),
            closed=parse["tree"]["start"] == parse["tree"]["end"],
            name=parse["name"],
            label=parse["label"],
            landmarks={name: (x, y) for name, (x, y) in parse["landmarks"].items()},
        )
        for parse in parses
    ]
    return _csv(curves) if format == "csv" else _tps(curves, one_block=True)


def write_classifications(results: Sequence[Classification]) -> str:
    labels = sorted({label for result in results for label in result["probabilities"]})
    header = ["name", "label", "confidence", "typicality", "unusual", "mirrored", *(f"p_{label}" for label in labels)]
    rows = (
        [
            guarded(result["name"]),
            guarded(result["label"]),
            result["confidence"],
            result["typicality"],
            _truth(result["unusual"]),
            _truth(result["mirrored"]),
            *(result["probabilities"].get(label, 0.0) for label in labels),
        ]
        for result in results
    )
    return _rows([header]) + _rows(rows)


def _csv(curves: Sequence[Curve]) -> str:
    """A point a row. A landmark's row has its name in place of the point's number."""
    blocks = ["curve,name,label,closed,scale,point,landmark,x,y\r\n"]
    for number, curve in enumerate(curves, 1):
        about = [number, guarded(curve.name), guarded(curve.label), _truth(curve.closed), curve.scale]
        start = _rows([about]).removesuffix("\r\n")
        blocks += (f"{start},{index},,{x!r},{y!r}\r\n" for index, (x, y) in enumerate(curve.points.tolist(), 1))
        blocks.append(_rows([*about, "", guarded(name), *place] for name, place in curve.landmarks.items()))
    return "".join(blocks)


def _rows(rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def _truth(value: bool) -> str:
    return "TRUE" if value else "FALSE"


def _tps(curves: Sequence[Curve], *, one_block: bool) -> str:
    """Momocs reads nothing but an LM block, so the points go there unless landmarks must be kept apart from them."""
    lines = []
    for number, curve in enumerate(curves, 1):
        landmarks, points = _pairs(curve.landmarks.values(), " "), _pairs(curve.points.tolist(), " ")
        if landmarks and not one_block:
            lines += [f"LM={len(landmarks)}", *landmarks, "CURVES=1", f"POINTS={len(points)}", *points]
        else:
            lines += [f"LM={len(landmarks) + len(points)}", *landmarks, *points]
        name = re.sub(r"[\s=\x00-\x1f]", "_", curve.name or str(number))
        lines.append(f"ID={TPS_KEYWORDS.sub(lambda word: word[0].lower(), name)}")
        if curve.scale is not None:
            lines.append(f"SCALE={curve.scale}")
        lines.append(f"COMMENT={MARK} {details_of(curve)}")
    return "".join(f"{line}\r\n" for line in lines)


def _pairs(points: Iterable[Sequence[float]], between: str) -> list[str]:
    return [f"{x}{between}{y}" for x, y in points]


def _svg(curves: Sequence[Curve]) -> str:
    """A grid. Each curve keeps its own coordinates, and a transform puts it in its cell."""
    columns = max(1, math.ceil(math.sqrt(len(curves))))
    labels = list(dict.fromkeys(curve.label for curve in curves))
    colours = {label: svg.PALETTE[index % len(svg.PALETTE)] for index, label in enumerate(labels)}
    cells = [
        _cell(curve, complex(index % columns, index // columns) * CELL, colours[curve.label])
        for index, curve in enumerate(curves)
    ]
    return svg.document(columns * CELL, max(1, math.ceil(len(curves) / columns)) * CELL, cells)


def _cell(curve: Curve, corner: complex, colour: str) -> str:
    low, high = curve.points.min(axis=0), curve.points.max(axis=0)
    zoom = (CELL - 3 * MARGIN) / (high - low).max()
    shift = corner + complex(CELL, CELL - MARGIN) / 2 - zoom * complex(*(low + high) / 2)
    outline = svg.element(
        "polygon" if curve.closed else "polyline",
        (),
        points=" ".join(_pairs(curve.points.tolist(), ",")),
        transform=f"translate({shift.real} {shift.imag}) scale({zoom})",
        fill="none",
        stroke=colour,
        stroke_width=str(1.5 / zoom),
        **{f"data-{MARK}": details_of(curve)},
    )
    caption = (curve.name or curve.label or "")[-24:]
    return outline + svg.text(caption, x=corner.real + CELL / 2, y=corner.imag + CELL - 8, text_anchor="middle")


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
