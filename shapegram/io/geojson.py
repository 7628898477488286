"""GeoJSON (RFC 7946), as maps and QuPath save it."""

from collections.abc import Iterator
from typing import Any

from shapegram.errors import InputError
from shapegram.io.cells import columns_of, label_column
from shapegram.io.escaping import text_or_none
from shapegram.io.source import Source, numbered


def read(source: Source, feature: dict[str, Any], fallback: str) -> None:
    """One feature, or a bare geometry."""
    properties = {key: value for key, value in (feature.get("properties") or {}).items() if value not in (None, "")}
    if isinstance(classification := properties.get("classification"), dict):
        properties = {"class": classification.get("name"), **properties}
    keys, values = list(properties), list(properties.values())
    source.headings.update(keys)
    identifier = text_or_none(feature.get("id"))
    names = [str(values[index]) for index in columns_of(keys, ("name", "specimen", "id"))]
    name = next(iter(names), identifier or fallback)
    labelled = label_column(keys, source.options.label_column)
    label = None if labelled is None else text_or_none(values[labelled])
    with source.specimen(name):
        lines = list(_lines(source, feature.get("geometry", feature), name))
        for (positions, closed), part in zip(lines, numbered(name, len(lines)), strict=True):
            points = [position[:2] for position in positions]
            source.add(points, part, closed=closed, label=label, aliases=[name, identifier or ""])


def _lines(source: Source, geometry: dict[str, Any] | None, name: str) -> Iterator[tuple[list[Any], bool]]:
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
            yield line, len(line) > 3 and line[0] == line[-1]
    elif kind in ("Polygon", "MultiPolygon"):
        polygons = [coordinates] if kind == "Polygon" else list(filter(None, coordinates))
        source.skip_holes(name, sum(len(rings) - 1 for rings in polygons))
        yield from ((rings[0], True) for rings in polygons)
    else:
        source.skip(name, f"a {kind} is not an outline")
