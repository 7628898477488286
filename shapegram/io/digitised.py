"""A specimen as morphometricians digitise one: landmarks, and any number of curves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shapegram.errors import InputError
from shapegram.io.source import Source

# A landmark this close to a curve, as a share of the curve's size, is on it.
ON_CURVE = 0.03

Landmarks = dict[str, tuple[float, float]]


class NamedCurve(NamedTuple):
    name: str
    points: np.ndarray
    closed: bool | None


def add_specimen(source: Source, name: str, curves: Sequence[NamedCurve], landmarks: Landmarks, **details: Any) -> None:
    """Without curves, the landmarks in their order are the outline."""
    if not curves:
        if len(landmarks) < 3:
            raise InputError(f"it has {len(landmarks)} landmarks, and no curve or outline")
        source.add(list(landmarks.values()), name, **details)
        return
    loose = [curve.points for curve in curves if not curve.closed]
    if source.options.join_curves and len(loose) > 1:
        from shapegram.geometry.pieces import end_to_end

        curves = [NamedCurve(name, end_to_end(loose), None), *(curve for curve in curves if curve.closed)]
    for curve, own in zip(curves, _shared_out(landmarks, curves), strict=True):
        source.add(curve.points, curve.name, closed=curve.closed, landmarks=own, **details)


def _shared_out(landmarks: Landmarks, curves: Sequence[NamedCurve]) -> list[Landmarks]:
    """Each landmark goes to the nearest curve, and to any other that it lies on."""
    if len(curves) == 1 or not landmarks:
        return [landmarks] * len(curves)
    from scipy.spatial import KDTree

    places = np.nan_to_num(list(landmarks.values()), posinf=0, neginf=0)
    distances = np.array([KDTree(np.nan_to_num(curve.points)).query(places)[0] for curve in curves])
    sizes = np.array([np.ptp(curve.points, axis=0).max() for curve in curves])
    owned = (distances <= ON_CURVE * sizes[:, None]) | (distances == distances.min(axis=0))
    return [{name: place for (name, place), own in zip(landmarks.items(), row, strict=True) if own} for row in owned]
