"""A curve as its owner gave it."""

from dataclasses import dataclass, field

import numpy as np

from shapegram.errors import InputError, LimitError

MAX_POINTS = 100_000
MAX_LANDMARKS = 5_000
MAX_COORDINATE = 1e100
MIN_EXTENT = 1e-250


@dataclass(frozen=True, eq=False)
class Curve:
    """Points of shape (n, 2), in the owner's coordinates and order. Only a usable curve can be made.

    `scale` is the file's length of one unit of the coordinates; it is kept, never applied.
    """

    points: np.ndarray
    closed: bool = True
    name: str | None = None
    label: str | None = None
    landmarks: dict[str, tuple[float, float]] = field(default_factory=dict)
    scale: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", _usable_points(self.points, self.closed))
        if len(self.landmarks) > MAX_LANDMARKS:
            raise LimitError(f"the curve has {len(self.landmarks):,} landmarks, and the limit is {MAX_LANDMARKS:,}")
        for name, place in self.landmarks.items():
            if len(place) != 2 or not all(abs(value) < MAX_COORDINATE for value in place):
                raise InputError(f"landmark {name!r} is {list(place)}; give two finite numbers")

    @property
    def z(self) -> np.ndarray:
        """The points as complex numbers x + iy, sharing their memory."""
        return self.points.view(np.complex128)[:, 0]


@dataclass(frozen=True)
class Skipped:
    """Something that was left out of an upload, and why."""

    name: str
    reason: str


def as_pairs(z: np.ndarray) -> np.ndarray:
    """Complex points of shape (n,) as real ones of shape (n, 2)."""
    return np.ascontiguousarray(z, np.complex128).view(np.float64).reshape(-1, 2)


def _usable_points(given: object, closed: bool) -> np.ndarray:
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
