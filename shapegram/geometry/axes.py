"""Between a curve's own axes and a model's, which are flat and have y running one known way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from shapegram.geometry.curve import Curve, as_pairs

FlatAxes = Literal["y_down", "y_up"]


class Projection(NamedTuple):
    """Degrees are flattened by the sinusoidal projection about the `meridian`, which keeps areas."""

    flipped: bool
    meridian: float | None

    def flat(self, z: np.ndarray) -> np.ndarray:
        if self.meridian is not None:
            z = (z.real - self.meridian) * np.cos(np.radians(z.imag)) + 1j * z.imag
        return z.conj() if self.flipped else z

    def original(self, z: np.ndarray) -> np.ndarray:
        z = z.conj() if self.flipped else z
        if self.meridian is None:
            return z
        return z.real / np.cos(np.radians(z.imag)) + self.meridian + 1j * z.imag


def common_axes(curves: Sequence[Curve]) -> FlatAxes | None:
    """The way that y runs in most of the curves that say."""
    ups = [curve.axes != "y_down" for curve in curves if curve.axes]
    return None if not ups else "y_up" if 2 * sum(ups) > len(ups) else "y_down"


def projection_of(curve: Curve, axes: FlatAxes | None) -> Projection:
    """Where either does not say which way y runs, the two are taken to agree."""
    flipped = bool(curve.axes and axes) and (curve.axes == "y_down") != (axes == "y_down")
    return Projection(flipped, float(curve.points[:, 0].mean()) if curve.axes == "degrees" else None)


def in_axes(curve: Curve, axes: FlatAxes | None) -> Curve:
    projection = projection_of(curve, axes)
    if projection == (False, None):
        return curve
    marks = as_pairs(projection.flat(np.reshape(list(curve.landmarks.values()), (-1, 2)) @ [1, 1j]))
    landmarks = dict(zip(curve.landmarks, map(tuple, marks.tolist()), strict=True))
    return replace(curve, points=as_pairs(projection.flat(curve.z)), landmarks=landmarks, axes=axes or "y_up")
