"""The shape of a triangle, as a point on the unit sphere (§2.8.1).

For complex p, q (the midpoint) and r, let a = (r − p)/√2 and b = (2q − p − r)/√6. Then
u = (2 Re āb, 2 Im āb, |a|² − |b|²) / (|a|² + |b|²) is a unit vector that no similarity changes,
and a Watson distribution of concentration κ is a von Mises-Fisher distribution of κ/2 on it.
"""

import numpy as np
from numpy.typing import ArrayLike

TINY = 1e-300


def shape_of(p: ArrayLike, q: ArrayLike, r: ArrayLike) -> np.ndarray:
    """The unit vector u of each triangle, with shape (..., 3)."""
    a = np.subtract(r, p) / np.sqrt(2)
    b = (np.subtract(q, p) + np.subtract(q, r)) / np.sqrt(6)
    cross, aa, bb = 2 * np.conj(a) * b, abs(a) ** 2, abs(b) ** 2
    return np.stack([cross.real, cross.imag, aa - bb], axis=-1) / (aa + bb + TINY)[..., None]


def midpoint_of(u: np.ndarray) -> np.ndarray:
    """The q that gives the shape u when p = 0 and r = 1: its Bookstein coordinates."""
    return 0.5 + np.sqrt(0.75) * (u[..., 0] + 1j * u[..., 1]) / np.maximum(1 + u[..., 2], 1e-12)


def log_jacobian(p: ArrayLike, q: ArrayLike, r: ArrayLike) -> np.ndarray:
    """What turns a log density of u on the sphere into one of q in the plane."""
    base = abs(np.subtract(r, p)) ** 2
    size = base / 2 + abs(np.subtract(q, p) + np.subtract(q, r)) ** 2 / 6
    return np.log(4 / 3 * base + TINY) - 2 * np.log(size + TINY)
