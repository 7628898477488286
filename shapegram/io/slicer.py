"""3D Slicer's markups, as JSON or as the older fcsv. Their control points must lie in a plane."""

import csv
from typing import Any

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.curve import MAX_COORDINATE, Axes
from shapegram.io.digitised import Landmarks, NamedCurve, add_specimen
from shapegram.io.numbers import strict_numbers
from shapegram.io.source import Source, listed, malformed, numbered

CLOSED = {"ClosedCurve": True, "Curve": None}
MILLIMETRES = {"mm": 1.0, "um": 0.001}
# The most that points may leave their plane, as a share of their extent.
FLATNESS = 0.01
FCSV_LABEL = 11


def read(source: Source) -> None:
    """An fcsv file: a row for each point, with its id, x, y and z first."""
    with malformed("fcsv"):
        try:
            rows = [row for row in csv.reader(source.text.splitlines()) if "".join(row).strip() and row[0][:1] != "#"]
        except csv.Error as error:
            raise ValueError(error) from None
        points = [{"position": strict_numbers(row[1:4]), "label": "".join(row[FCSV_LABEL:][:1])} for row in rows]
        read_markups(source, [{"type": "Fiducial", "controlPoints": points}])


def read_markups(source: Source, markups: list[dict[str, Any]]) -> None:
    """Point lists are the landmarks of the file's curves."""
    usable = [markup for markup in markups if markup["type"] in (*CLOSED, "Fiducial")]
    source.count("measurements", len(markups) - len(usable))
    placed = [_placed(source, markup) for markup in usable]
    if not any(placed):
        raise InputError("it has no curve and no list of points")
    flat, axes = _flattened(source, np.array([point["position"] for points in placed for point in points], float))
    parts = np.split(flat, np.cumsum(list(map(len, placed)))[:-1])
    lines = []
    landmarks: Landmarks = {}
    for markup, points, part in zip(usable, placed, parts, strict=True):
        if markup["type"] == "Fiducial":
            for point, (x, y) in zip(points, part.tolist(), strict=True):
                label = str(point.get("label") or len(landmarks) + 1)
                landmarks[f"{label} {len(landmarks) + 1}" if label in landmarks else label] = (x, y)
        elif points:
            lines.append((part, CLOSED[markup["type"]]))
    curves = [NamedCurve(name, *line) for name, line in zip(numbered(source.name, len(lines)), lines, strict=True)]
    units = usable[0].get("coordinateUnits", "")
    scale = MILLIMETRES.get(units[0] if isinstance(units, list) else units)
    add_specimen(source, source.name, curves, landmarks, scale=scale, axes=axes)


def _placed(source: Source, markup: dict[str, Any]) -> list[dict[str, Any]]:
    placed, missing = [], []
    for number, point in enumerate(markup.get("controlPoints", []), 1):
        if point.get("positionStatus", "defined") == "defined":
            placed.append(point)
        else:
            missing.append(str(point.get("label") or number))
    if missing:
        source.warn(source.name, f"its points {listed(missing)} were never placed, and are left out")
    return placed


def _flattened(source: Source, points: np.ndarray) -> tuple[np.ndarray, Axes | None]:
    if points.shape[1:] != (3,) or not np.abs(points).max() < MAX_COORDINATE:
        raise InputError("each of its positions must be three finite numbers")
    extents = np.ptp(points, axis=0)
    level = 2 - int(extents[::-1].argmin())
    if extents[level] <= FLATNESS * extents.max():
        # A picture is loaded as an axial slice, whose rows run down. In the other two, superior is up.
        return np.delete(points, level, axis=1), "y_down" if level == 2 else "y_up"
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    if np.ptp(turned[:, 2]) > FLATNESS * np.ptp(turned[:, 0]):
        raise InputError("its points do not lie in a plane, and outlines are in two dimensions")
    source.warn(source.name, "its plane is tilted, so its points are given within that plane, seen from either side")
    return turned[:, :2], None
