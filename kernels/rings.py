"""Polygons as evenly spaced points, and the triangles of a closed ring of them."""

import numpy as np

from shapegram.kernels.jit import kernel

TINY = 1e-30


def resample(z: np.ndarray, count: int, closed: bool, *, standardised: bool = False) -> np.ndarray:
    """A polygon as `count` points even in arc length, from its first on. `standardised` centres and scales them."""
    if len(z) < 2 or count < 2:
        raise ValueError(f"resampling needs two points, not {min(len(z), count)}")
    even = np.empty(count, np.complex128)
    _resample(np.ascontiguousarray(z, np.complex128), np.empty(len(z) - (not closed)), standardised, even)
    return even


def even_ring(z: np.ndarray, count: int) -> np.ndarray:
    return resample(z, count, True, standardised=True)


def ring_triangles(ring: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """|u₀|, u₁ and u₂ (§2.8.1) of the triangles (i − d, i, i + d), with shape (3, reaches, points)."""
    if not 0 <= reaches.min() <= reaches.max() <= len(ring):
        raise ValueError(f"the reaches {reaches.tolist()} do not fit a ring of {len(ring)} points")
    thrice = np.concatenate([ring, ring, ring], dtype=np.complex64)
    shapes = np.empty((3, len(reaches), len(ring)), np.float32)
    _ring_triangles(thrice.real.copy(), thrice.imag.copy(), np.ascontiguousarray(reaches, np.int64), shapes)
    return shapes


@kernel
def _resample(z: np.ndarray, sides: np.ndarray, standardised: bool, even: np.ndarray) -> None:
    """`sides` is scratch, with room for one length a side."""
    n, length = len(z), 0.0
    for i in range(len(sides)):
        side = z[i + 1 - n] - z[i]
        sides[i] = np.sqrt(side.real**2 + side.imag**2) + TINY
        length += sides[i]
    spacing = length / (len(even) - (n - len(sides)))
    vertex, passed, centre, square = 0, 0.0, 0j, TINY
    for k in range(len(even)):
        along = k * spacing
        while vertex < len(sides) - 1 and passed + sides[vertex] < along:
            passed += sides[vertex]
            vertex += 1
        even[k] = z[vertex] + (z[vertex + 1 - n] - z[vertex]) * ((along - passed) / sides[vertex])
        centre += even[k] * (1 / len(even))
    if not standardised:
        return
    for k in range(len(even)):
        even[k] -= centre
        square += even[k].real ** 2 + even[k].imag ** 2
    for k in range(len(even)):
        even[k] *= np.sqrt(len(even) / square)


@kernel
def _ring_triangles(x: np.ndarray, y: np.ndarray, reaches: np.ndarray, out: np.ndarray) -> None:
    n = out.shape[2]
    for scale, d in enumerate(reaches):
        px, py, qx, qy, rx, ry = x[n - d :], y[n - d :], x[n:], y[n:], x[n + d :], y[n + d :]
        skew, height, flatness = out[0, scale], out[1, scale], out[2, scale]
        for i in range(n):
            ax, ay = (rx[i] - px[i]) * 0.5**0.5, (ry[i] - py[i]) * 0.5**0.5
            bx, by = (2 * qx[i] - px[i] - rx[i]) * 6**-0.5, (2 * qy[i] - py[i] - ry[i]) * 6**-0.5
            aa, bb = ax * ax + ay * ay, bx * bx + by * by
            scaling = 1 / (aa + bb + TINY)
            skew[i] = 2 * abs(ax * bx + ay * by) * scaling
            height[i] = 2 * (ax * by - ay * bx) * scaling
            flatness[i] = (aa - bb) * scaling
