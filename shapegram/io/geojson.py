"""GeoJSON (RFC 7946), as maps and QuPath save it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.curve import Axes, as_text
from shapegram.io.cells import columns_of, label_and_group
from shapegram.io.source import Source, malformed, numbered

QUPATH_KEYS = {"objectType", "object_type", "isLocked"}
GEOGRAPHIC = re.compile(r"CRS:?(84|83|27)|EPSG\D*(/0/)?4\d{3}\b")
# Few things on a map are this many degrees across, and many in a picture are that many pixels.
WIDE_DEGREES = 20


class _Feature(NamedTuple):
    name: str
    lines: list[tuple[np.ndarray, bool]]
    details: dict[str, Any]


def is_feature(item: Any) -> bool:
    match item:
        case {"type": str(), "geometry": _} | {"type": str(), "coordinates": _} | {"geometries": list()}:
            return True
    return False


def read(source: Source, items: Sequence[tuple[dict[str, Any], str]], crs: object) -> None:
    """Features or bare geometries, each with a name to use if it has none."""
    features, from_qupath = [], False
    for item, fallback in items:
        with source.specimen(fallback), malformed("GeoJSON"):
            properties = item.get("properties") or {}
            from_qupath |= bool(QUPATH_KEYS & properties.keys()) or isinstance(properties.get("classification"), dict)
            name, details = _details(source, item, properties)
            with source.specimen(name := name or fallback), malformed("GeoJSON"):
                features.append(_Feature(name, list(_lines(source, item.get("geometry", item), name)), details))
    axes = "y_down" if from_qupath else _axes(source, [line for each in features for line, _ in each.lines], crs)
    for name, lines, details in features:
        for (points, closed), part in zip(lines, numbered(name, len(lines)), strict=True):
            source.add(points, part, closed=closed, axes=axes, **details)


def _details(source: Source, feature: dict[str, Any], properties: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    data = {key: value for key, value in _flat(properties).items() if value not in (None, "")}
    keys, identifier = list(data), as_text(feature.get("id"))
    source.headings.update(keys)
    named = next(iter(columns_of(keys, ("name", "specimen", "id"))), None)
    label, group = label_and_group(keys, source.options.label_column)
    if "classification" in data and not source.options.label_column:
        label, group = keys.index("classification"), label_and_group(keys, "classification")[1]
    own = {column: as_text(data.pop(keys[column])) for column in {named, label, group} if column is not None}
    name, label_text, group_text = (None if column is None else own[column] for column in (named, label, group))
    aliases = [identifier or ""]
    return name or identifier, {"label": label_text, "group": group_text, "data": data, "aliases": aliases}


def _flat(properties: dict[str, Any]) -> dict[str, Any]:
    """With QuPath's class as text, and each of its measurements as a property."""
    flat = dict(properties)
    classification = flat.get("classification")
    # GeoPandas saves a nested property as its JSON.
    if isinstance(classification, str) and classification.lstrip().startswith("{"):
        nested = re.search(r"""['"]name['"]:\s*'([^']*)'""", classification)
        classification = {"name": nested[1]} if nested else json.loads(classification)
    if isinstance(classification, dict):
        flat["classification"] = classification.get("name") or ": ".join(classification.get("names") or [])
    match flat.get("measurements"):
        case dict(measured):
            del flat["measurements"]
            flat |= measured
        case [{"name": _, "value": _}, *_]:
            flat |= {entry["name"]: entry["value"] for entry in flat.pop("measurements")}
    return flat


def _axes(source: Source, lines: list[np.ndarray], crs: object) -> Axes | None:
    """Degrees, as the standard has it, unless the file names a projection or its numbers cannot be degrees."""
    if crs and not GEOGRAPHIC.search(str(crs)):
        return "y_up"
    if not lines or not all((np.abs(line) <= [360, 90]).all() for line in lines):
        return None
    if not (crs or source.options.axes) and np.median([np.ptp(line, axis=0).max() for line in lines]) > WIDE_DEGREES:
        source.warn(source.name, "its coordinates are taken as degrees; if they are flat, set axes to y_up or y_down")
    return "degrees"


def _lines(source: Source, geometry: dict[str, Any] | None, name: str) -> Iterator[tuple[np.ndarray, bool]]:
    if geometry is None:
        raise InputError("its geometry is null")
    kind, coordinates = geometry["type"], geometry.get("coordinates")
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _lines(source, member, name)
    elif not coordinates:
        source.skip(name, f"its {kind} is empty")
    elif kind in ("LineString", "MultiLineString"):
        for line in [coordinates] if kind == "LineString" else coordinates:
            yield _points(line), len(line) > 3 and line[0] == line[-1]
    elif kind in ("Polygon", "MultiPolygon"):
        polygons = [coordinates] if kind == "Polygon" else list(filter(None, coordinates))
        source.count("holes", sum(len(rings) - 1 for rings in polygons))
        yield from ((_points(rings[0]), True) for rings in polygons)
    else:
        source.skip(name, f"a {kind} is not an outline")


def _points(positions: list[list[float]]) -> np.ndarray:
    if not positions:
        raise InputError("it has a line with no points")
    return np.array([position[:2] for position in positions], float).reshape(len(positions), 2)
