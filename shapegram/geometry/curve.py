"""A curve as its owner gave it."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from shapegram import svg
from shapegram.errors import InputError, LimitError

MAX_POINTS = 100_000
MAX_LANDMARKS = 5_000
MAX_DATA_KEYS = 16_000  # With our own columns, about what a spreadsheet holds.
MAX_EXACT_INTEGER = 2**53
MAX_COORDINATE = 1e100
MIN_EXTENT = 1e-250
# y runs down, as in a picture; or up, as on a graph; or x and y are degrees of longitude and latitude.
Axes = Literal["y_down", "y_up", "degrees"]
JSON_FIELDS = "id", "name", "label", "group", "closed", "points", "landmarks", "scale", "axes", "picture", "data"


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Curve:
    """Points of shape (n, 2), in the owner's coordinates and order. Only a usable curve can be made.

    A name or a label that is a number becomes its text. `scale` is the real length of one unit of the coordinates;
    it is kept, and never applied. `data` holds numbers and text: any other value becomes text, and a missing one goes.

    >>> shapegram.Curve([[0, 0], [3, 2], [4, 6], [0, 4]], label=7, landmarks={"tip": (4, 6)})
    <Curve labelled '7': 4 points, closed>
    """

    points: np.ndarray
    closed: bool
    name: str | None
    label: str | None
    landmarks: dict[str, tuple[float, float]]
    scale: float | None
    id: str | None  # Given by the service.
    group: str | None  # What cross-validation must keep together, such as an individual or a site.
    data: dict[str, str | float]  # Any other columns.
    axes: Axes | None  # None if its source does not say.
    picture: str | None  # The name of the picture that it was traced from or drawn on.

    def __init__(
        self,
        points: ArrayLike,
        closed: bool = True,
        name: str | int | None = None,
        label: str | int | None = None,
        landmarks: Mapping[str, Any] | None = None,
        scale: float | None = None,
        *,
        id: str | None = None,
        group: str | int | None = None,
        data: Mapping[str, Any] | None = None,
        axes: Axes | None = None,
        picture: str | None = None,
    ) -> None:
        vars(self).update(
            points=_usable_points(points, closed),
            closed=bool(closed),
            name=as_text(name),
            label=as_text(label),
            landmarks=_usable_landmarks(landmarks or {}),
            scale=_usable_scale(scale),
            id=as_text(id),
            group=as_text(group),
            data=_usable_data(data),
            axes=_usable_axes(axes),
            picture=as_text(picture),
        )

    @property
    def z(self) -> np.ndarray:
        """The points as complex numbers x + iy, sharing their memory."""
        return self.points.view(np.complex128)[:, 0]

    def to_json(self) -> dict[str, Any]:
        """The fields of the service's JSON. The points stay an array.

        >>> shapegram.example_curves(1)[0].to_json()["label"]
        'linden'
        """
        return {name: getattr(self, name) for name in JSON_FIELDS}

    def __repr__(self) -> str:
        named = f" {self.name!r}" if self.name else ""
        labelled = f" labelled {self.label!r}" if self.label else ""
        return f"<Curve{named}{labelled}: {len(self.points):,} points, {'closed' if self.closed else 'open'}>"

    def _repr_svg_(self) -> str:
        z = svg.fitted(self.z, 10 + 10j, 180 + 180j)
        outline = svg.polyline(z, closed=self.closed, stroke=svg.PALETTE[0], stroke_width=1.6)
        return svg.document(200, 220, [outline, svg.text(self.name or self.label or "", x=10, y=210)])


@dataclass(frozen=True)
class Skipped:
    """Something that was left out of the files that were read, and why."""

    name: str
    reason: str


def as_pairs(z: np.ndarray) -> np.ndarray:
    """Complex points of shape (n,) as real ones of shape (n, 2)."""
    return np.ascontiguousarray(z, np.complex128).view(np.float64).reshape(-1, 2)


def as_text(value: object) -> str | None:
    """A name or a label of any type. pandas turns whole numbers into floats, and has several ways to say None."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return None if str(value) in ("None", "nan", "<NA>", "NaT") else str(value)


def fields_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """A curve in JSON as arguments of `Curve`. Its unknown keys join `data`, and stray spaces leave its label."""
    fields = {name: given[name] for name in JSON_FIELDS if name in given}
    for name in "label", "group":
        if isinstance(fields.get(name), str):
            fields[name] = fields[name].strip() or None
    if unknown := {key: value for key, value in given.items() if key not in JSON_FIELDS}:
        fields["data"] = unknown | dict(_as_mapping(fields.get("data")))
    return fields


def _as_mapping(data: object) -> Mapping[str, Any]:
    if data is not None and not isinstance(data, Mapping):
        raise InputError(f'data is {data!r:.60}; give names with their values, such as {{"site": "north"}}')
    return data or {}


def _usable_data(given: object) -> dict[str, str | float]:
    data = _as_mapping(given)
    if len(data) > MAX_DATA_KEYS:
        raise LimitError(f"the curve's data has {len(data):,} keys, and the limit is {MAX_DATA_KEYS:,}")
    return {str(key): cell for key, value in data.items() if (cell := _number_or_text(value)) is not None}


def _number_or_text(value: object) -> str | float | None:
    match value:
        case str():
            return str(value)
        case bool() | np.bool_():
            return "true" if value else "false"
        case Integral():  # A longer one is a code, whose last digits most readers of JSON would round.
            return int(value) if abs(int(value)) <= MAX_EXACT_INTEGER else str(value)
        case Real() if math.isfinite(value):
            return float(value)
        case list() | tuple() | dict() | np.ndarray():
            return json.dumps(value, ensure_ascii=False, default=_plain)
    return as_text(value)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _usable_axes(given: Axes | None) -> Axes | None:
    if given is not None and given not in get_args(Axes):
        raise InputError(f"axes is {given!r:.60}; give one of {', '.join(get_args(Axes))}, or None")
    return given


def _usable_landmarks(given: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    if len(given) > MAX_LANDMARKS:
        raise LimitError(f"the curve has {len(given):,} landmarks, and the limit is {MAX_LANDMARKS:,}")
    landmarks = {}
    for name, place in given.items():
        try:
            x, y = map(float, place)
        except (TypeError, ValueError, OverflowError):
            x = y = np.nan
        if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE):
            raise InputError(f"landmark {name!r} is {place!r:.60}; give two finite numbers")
        landmarks[str(name)] = x, y
    return landmarks


def _usable_scale(given: object) -> float | None:
    if given is None:
        return None
    if not isinstance(given, Real) or not 0 < float(given) < np.inf:
        raise InputError(f"scale is {given!r:.60}; give a positive number, or None")
    return float(given)


def _usable_points(given: object, closed: bool) -> np.ndarray:
    if isinstance(given, np.ndarray) and given.dtype.kind == "c":
        given = np.stack([given.real, given.imag], axis=-1)
    try:
        points = np.require(given, np.float64, ["C", "W"])
    except (TypeError, ValueError, OverflowError):
        raise InputError("points must be a list of [x, y] pairs of numbers") from None
    if points.shape[1:] == (1, 2):  # OpenCV's contours
        points = points.reshape(-1, 2)
    if points.size and points.shape[1:] != (2,):
        raise InputError(f"points must be a list of [x, y] pairs, not an array of shape {points.shape}")
    points = points.reshape(-1, 2)
    if len(points) > MAX_POINTS:
        raise LimitError(f"the curve has {len(points):,} points, and the limit is {MAX_POINTS:,}; thin it out")
    if len(points) and not np.abs(points).max() < MAX_COORDINATE:
        index = int(np.argmin((np.abs(points) < MAX_COORDINATE).all(axis=1)))
        raise InputError(f"point {index} is {points[index].tolist()}; coordinates must be finite, and below 1e100")
    needed = 3 if closed else 2
    z = points.view(np.complex128)[:, 0]
    if len(set(z[:8].tolist())) < needed and (distinct := len(np.unique(z))) < needed:
        kind = "a closed" if closed else "an open"
        raise InputError(f"{kind} curve needs at least {needed} distinct points, and this has {distinct}")
    if np.abs(points - points[0]).max() < MIN_EXTENT:
        raise InputError(f"the points are all within {MIN_EXTENT} of each other; give them in a smaller unit")
    return points
