"""Curves and answers in the formats that other programs read. `read_curves` gives the same curves back."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, cycle
from typing import Any, Literal

import cv2
import numpy as np

from shapegram import svg
from shapegram.documents import dumps
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_DATA_KEYS, Curve
from shapegram.io.escaping import MARK, TPS_KEYWORDS, data_heading, details_of, guarded
from shapegram.results import Classification, Parse, Prediction

# A specimen's fields, as JSON has them. Its points need not be there.
Fields = Mapping[str, Any]

CELL = 160
MARGIN = 14
POINT_COLUMNS = "curve", "name", "label", "closed", "scale", "point", "landmark", "x", "y", "id", "group", "axes"
VERDICT_COLUMNS = "name", "label", "confidence", "typicality", "unusual", "mirrored"
SPECIMEN_COLUMNS = "id", "given_label", "group", "scale", "axes"
BYTE_ORDER_MARK = "\ufeff"


def write_curves(curves: Sequence[Curve], format: str) -> str:
    return "".join(stream_curves(curves, format))


def stream_curves(curves: Iterable[Curve], format: str, fields: Iterable[Fields] | None = None) -> Iterator[str]:
    """As json, csv, tps, tpsdig or svg, a piece at a time.

    A table and a drawing are laid out from the `fields` of all the curves, which by default is a first pass over them.
    """
    fields = (curve.to_json() | {"points": None} for curve in curves) if fields is None else fields
    match format:
        case "json":
            return _json(curves)
        case "csv":
            return _csv(curves, fields)
        case "tps":
            return (_tps(curve, number) for number, curve in enumerate(curves, 1))
        case "tpsdig":
            return (_tpsdig(curve, number) for number, curve in enumerate(curves, 1))
    return _svg(curves, sum(1 for _ in fields))


def stream_parses(parses: Iterable[Parse], format: Literal["csv", "tps"]) -> Iterator[str]:
    """The corresponded points and the landmarks. `parses` is gone through twice."""
    curves = (Curve(parse["points"], **_parsed_fields(parse)) for parse in parses)
    if format == "csv":
        return _csv(curves, map(_parsed_fields, parses))
    shared = _shared_landmarks(parses)
    return (_tps(curve, number, shared) for number, curve in enumerate(curves, 1))


def stream_classifications(results: Iterable[Classification], skipped: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """A row for each result, and then one for each thing that was skipped. `results` is gone through thrice."""
    labels = sorted({label for result in results for label in result["probabilities"]})
    own = [*VERDICT_COLUMNS, *(f"p_{label}" for label in labels), *SPECIMEN_COLUMNS, "skipped"]
    columns = Columns(own, chain(results, skipped))
    yield columns.header
    for result in results:
        fields: Fields = result
        verdict, specimen = (map(fields.get, names) for names in (VERDICT_COLUMNS, SPECIMEN_COLUMNS))
        probabilities = (result["probabilities"].get(label, 0.0) for label in labels)
        yield csv_row([*verdict, *probabilities, *specimen, None, *columns.data_cells(result.get("data", {}))])
    for entry in skipped:
        yield csv_row([entry["name"], *[None] * (len(own) - 2), entry["reason"], *columns.data_cells({})])


class Columns:
    """A table's own columns, followed by one for each key of its specimens' `data`."""

    def __init__(self, own: Sequence[str], specimens: Iterable[Fields]) -> None:
        self._keys: dict[str, Any] = {}
        is_ascii = True
        for fields in specimens:
            self._keys |= fields.get("data") or {}
            is_ascii = is_ascii and dumps(fields).isascii()
        if len(self._keys) > MAX_DATA_KEYS:
            raise LimitError(f"the data has {len(self._keys):,} keys, and a table holds {MAX_DATA_KEYS:,}; use JSON")
        taken = {heading.casefold() for heading in own}
        # Without the mark Excel takes a file to be in the system's code page. ASCII is the same in all of them.
        mark = "" if is_ascii else BYTE_ORDER_MARK
        self.header = mark + csv_row([*own, *(data_heading(key, taken) for key in self._keys)])

    def data_cells(self, data: Mapping[str, str | float]) -> list[str | float | None]:
        if not data.keys() <= self._keys.keys():
            raise InputError("a curve's data gained a key while the table was being written; ask for it again")
        return [data.get(key) for key in self._keys]


def csv_row(cells: Iterable[object]) -> str:
    """One line, in which text stays text to a spreadsheet."""
    stream = io.StringIO()
    csv.writer(stream).writerow(map(_csv_cell, cells))
    return stream.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return guarded(value) if isinstance(value, str) else value


def _parsed_fields(parse: Parse) -> dict[str, Any]:
    """The label is the specimen's own: an analysis by the grammar's labels would find what the grammar put there."""
    fields: Fields = parse
    # A stored parse that names no correspondence used its label's own.
    used = fields.get("correspondence", parse["label"])
    predicted = {} if parse["label"] is None else {"predicted_label": parse["label"], "correspondence": used}
    return {
        **{name: fields.get(name) for name in ("id", "name", "group", "scale", "axes", "landmarks")},
        "closed": parse["tree"]["start"] == parse["tree"]["end"],
        "label": parse.get("given_label"),
        "data": parse.get("data", {}) | predicted,
    }


def _shared_landmarks(parses: Iterable[Parse]) -> list[str]:
    """The landmarks that every parse has. Only they can join the points, since a row must mean one thing throughout."""
    shared: list[str] | None = None
    counts = set()
    for parse in parses:
        shared = [name for name in (parse["landmarks"] if shared is None else shared) if name in parse["landmarks"]]
        counts.add(len(parse["points"]))
    if len(counts) > 1:
        raise InputError(f"the parses have from {min(counts)} to {max(counts)} points, and a TPS file needs one count")
    return shared or []


def _json(curves: Iterable[Curve]) -> Iterator[str]:
    yield '{"curves":['
    for index, curve in enumerate(curves):
        yield ("," if index else "") + dumps(curve.to_json()).decode()
    yield "]}"


def _csv(curves: Iterable[Curve], fields: Iterable[Fields]) -> Iterator[str]:
    """A point a row. A landmark's row has its name in place of the point's number."""
    columns = Columns(POINT_COLUMNS, fields)
    yield columns.header
    for number, curve in enumerate(curves, 1):
        before = [number, curve.name, curve.label, curve.closed, curve.scale]
        after = [curve.id, curve.group, curve.axes, *columns.data_cells(curve.data)]
        start, end = csv_row(before).removesuffix("\r\n"), csv_row(after)
        yield from (f"{start},{index},,{x!r},{y!r},{end}" for index, (x, y) in enumerate(curve.points.tolist(), 1))
        yield from (csv_row([*before, None, name, *place, *after]) for name, place in curve.landmarks.items())


def _tps(curve: Curve, number: int, leading: Sequence[str] = ()) -> str:
    """One LM block, of the `leading` landmarks and then the points. Momocs takes a CURVES line for a point."""
    pairs = _pairs([*(curve.landmarks[name] for name in leading), *curve.points.tolist()], " ")
    return _tps_specimen([f"LM={len(pairs)}", *pairs], curve, number, len(leading))


def _tpsdig(curve: Curve, number: int) -> str:
    """The landmarks, and the points as a curve beside them, which is how tpsDig keeps them."""
    landmarks, points = _pairs(curve.landmarks.values(), " "), _pairs(curve.points.tolist(), " ")
    blocks = [f"LM={len(landmarks)}", *landmarks, "CURVES=1", f"POINTS={len(points)}", *points]
    return _tps_specimen(blocks, curve, number, None)


def _tps_specimen(blocks: list[str], curve: Curve, number: int, leading: int | None) -> str:
    name = re.sub(r"[\s=\x00-\x1f]", "_", curve.name or str(number))
    lines = [*blocks, f"ID={TPS_KEYWORDS.sub(lambda word: word[0].lower(), name)}"]
    if curve.scale is not None:
        lines.append(f"SCALE={curve.scale}")
    lines.append(f"COMMENT={MARK} {details_of(curve, leading if curve.landmarks else None)}")
    return "\r\n".join([*lines, ""])


def _pairs(points: Iterable[Sequence[float]], between: str) -> list[str]:
    return [f"{x}{between}{y}" for x, y in points]


def _svg(curves: Iterable[Curve], count: int) -> Iterator[str]:
    """A grid. Each curve keeps its own coordinates, and a transform puts it in its cell."""
    columns = max(1, math.ceil(math.sqrt(count)))
    colours: dict[str | None, str] = defaultdict(cycle(svg.PALETTE).__next__)
    opening, closing, _ = svg.document(columns * CELL, max(1, math.ceil(count / columns)) * CELL, []).rpartition(
        "</svg>"
    )
    yield opening
    for index, curve in enumerate(curves):
        yield _cell(curve, complex(index % columns, index // columns) * CELL, colours[curve.label])
    yield closing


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


def as_coco(results: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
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
