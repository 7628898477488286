"""JSON and JSON Lines: our own curves and bare lists of points here, and the other dialects by their modules."""

import json
from typing import Any

from shapegram.errors import InputError
from shapegram.geometry.curve import as_text
from shapegram.io import coco, geojson, labelme, slicer
from shapegram.io.cells import label_column
from shapegram.io.escaping import read_details
from shapegram.io.json_points import lift_points
from shapegram.io.source import Source, malformed, numbered


def read(source: Source) -> None:
    with malformed("JSON of outlines"):
        documents = _documents(source)
        items = [item for document in documents for item in _items(document)]
    features = []
    for item, name in zip(items, numbered(source.name, len(items)), strict=True):
        if geojson.is_feature(item):
            features.append((item, name))
            continue
        with source.specimen(name), malformed("JSON of outlines"):
            _read_item(source, item, name)
    if features:
        geojson.read(source, features, documents[0].get("crs") if isinstance(documents[0], dict) else None)


def _documents(source: Source) -> list[Any]:
    try:
        return [_decoded(source.text)]
    except json.JSONDecodeError as error:
        if source.member.suffix not in (".jsonl", ".ndjson") and error.msg != "Extra data":
            raise InputError(f"line {error.lineno}, column {error.colno}: it is not valid JSON ({error.msg})") from None
    documents = []
    for number, line in enumerate(source.text.split("\n"), 1):
        if line.strip():
            with source.specimen(f"line {number}"), malformed("JSON"):
                documents.append(_decoded(line))
    return documents


def _decoded(text: str) -> Any:
    def with_points(entry: dict[str, Any]) -> dict[str, Any]:
        token = entry.get("points")
        return entry | {"points": arrays.get(token, token)} if isinstance(token, str) else entry

    rest, arrays = lift_points(text.encode())
    try:
        return json.loads(rest, object_hook=with_points)
    except json.JSONDecodeError:
        return json.loads(text)  # For the error's true line and column.


def _items(document: Any) -> list[Any]:
    if isinstance(document, dict):
        return next((list(document[key]) for key in ("curves", "features") if key in document), [document])
    return [document] if _is_points(document) else list(document)


def _is_points(value: Any) -> bool:
    """Whether a list is one curve, as pairs, as OpenCV's nested pairs or as objects with x and y."""
    match value:
        case [{"x": int() | float()}, *_] | [[int() | float(), *_], *_] | [[[int() | float(), _]], *_]:
            return True
    return False


def _read_item(source: Source, item: Any, name: str) -> None:
    match item:
        case {"shapes": list()}:
            labelme.read(source, item)
        case {"annotations": list()}:
            coco.read(source, item)
        case {"segmentation": _}:
            coco.read(source, {"annotations": [item]})
        case {"markups": list(markups)}:
            slicer.read_markups(source, markups)
        case {"points": points}:
            source.add(_pairs(points), **_details(source, item))
        case {"x": list(x), "y": list(y)}:
            rest = {key: value for key, value in item.items() if key not in ("x", "y")}
            unsaid: dict[str, Any] = {"closed": rest.get("closed"), "verbatim": False}
            source.add(list(zip(x, y, strict=True)), **_details(source, {"name": name} | rest) | unsaid)
        case list():
            source.add(_pairs(item), name)
        case _:
            raise InputError('it is not GeoJSON, COCO, LabelMe or a curve such as {"points": [[0, 0], [4, 0], [0, 3]]}')


def _details(source: Source, curve: dict[str, Any]) -> dict[str, Any]:
    details = read_details(curve)
    if wanted := source.options.label_column:
        fields = {"label": details["label"], "group": details["group"], **(details["data"] or {})}
        source.headings.update(keys := list(fields))
        if (column := label_column(keys, wanted)) is not None:
            details["label"] = as_text(fields[keys[column]])
    return details


def _pairs(points: Any) -> Any:
    return [(point["x"], point["y"]) for point in points] if len(points) and isinstance(points[0], dict) else points
