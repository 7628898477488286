"""Oriented edge evidence, and its correlation with rigid outlines."""

import numpy as np

from shapegram.kernels.jit import kernel

ORIENTATIONS = 8
BLOCK = 4096  # Sums that stay in the first-level cache.


def structure_tensor(planes: np.ndarray) -> np.ndarray:
    """Σ (gx + i·gy)² over planes of shape (channels, rows, columns), as (2, rows, columns). Zero on the frame."""
    tensor = np.zeros((2, *planes.shape[1:]), np.float32)
    _structure_tensor(np.ascontiguousarray(planes, np.float32), tensor)
    return tensor


@kernel
def _structure_tensor(planes: np.ndarray, tensor: np.ndarray) -> None:
    side, centre = np.float32(3 / 32), np.float32(10 / 32)  # Scharr's weights keep the angle true.
    for y in range(1, planes.shape[1] - 1):
        real, imaginary = tensor[0, y], tensor[1, y]
        for channel in range(planes.shape[0]):
            up, row, down = planes[channel, y - 1], planes[channel, y], planes[channel, y + 1]
            for x in range(len(row) - 2):
                gx = side * (up[x + 2] - up[x] + down[x + 2] - down[x]) + centre * (row[x + 2] - row[x])
                gy = side * (down[x] - up[x] + down[x + 2] - up[x + 2]) + centre * (down[x + 1] - up[x + 1])
                real[x + 1] += gx * gx - gy * gy
                imaginary[x + 1] += (gx + gx) * gy


def oriented(tensor: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Strengths in [0, 1] shared among ORIENTATIONS planes of bytes. Plane k is for a gradient at k·π/ORIENTATIONS."""
    if tensor.shape != (2, *strength.shape):
        raise ValueError(f"a tensor of shape {tensor.shape} does not fit strengths of shape {strength.shape}")
    planes = np.empty((ORIENTATIONS, strength.size), np.uint8)
    real, imaginary = np.ascontiguousarray(tensor, np.float32).reshape(2, -1)
    _oriented(real, imaginary, np.ascontiguousarray(strength, np.float32).ravel(), planes)
    return planes.reshape(-1, *strength.shape)


@kernel
def _oriented(real: np.ndarray, imaginary: np.ndarray, strength: np.ndarray, planes: np.ndarray) -> None:
    for k in range(ORIENTATIONS):
        cos, sin = np.float32(np.cos(2 * np.pi * k / ORIENTATIONS)), np.float32(np.sin(2 * np.pi * k / ORIENTATIONS))
        plane = planes[k]
        for at in range(len(plane)):
            along = max(real[at] * cos + imaginary[at] * sin, np.float32(0))
            energy = real[at] * real[at] + imaginary[at] * imaginary[at] + np.float32(1e-9)
            plane[at] = np.int32(np.float32(255) * strength[at] * along * along / energy)


def best_sums(values: np.ndarray, offsets: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` places p, the greatest Σ_j values[p + offsets[t, j]] over the templates t, and that t.

    `values` are bytes, and a template has a multiple of four offsets, 256 at most.
    """
    if offsets.shape[1] % 4 or offsets.shape[1] > 256 or offsets.min() < 0 or offsets.max() + count > len(values):
        raise ValueError(f"offsets of shape {offsets.shape} do not fit {count} places in {len(values)} values")
    best, which = np.zeros(count, np.uint16), np.zeros(count, np.uint16)
    values, offsets = np.ascontiguousarray(values, np.uint8), np.ascontiguousarray(offsets, np.uint64)
    _best_sums(values, offsets, np.empty(BLOCK, np.uint16), best, which)
    return best, which


@kernel
def _best_sums(values: np.ndarray, offsets: np.ndarray, sums: np.ndarray, best: np.ndarray, which: np.ndarray) -> None:
    # Unsigned indices spare numba its test for negative ones, which would stop the loops from vectorising.
    for first in range(0, len(best), BLOCK):
        start, size = np.uint64(first), np.uint64(min(BLOCK, len(best) - first))
        for template in range(len(offsets)):
            for at in range(size):
                sums[at] = 0
            for j in range(0, offsets.shape[1], 4):
                a, b = start + offsets[template, j], start + offsets[template, j + 1]
                c, d = start + offsets[template, j + 2], start + offsets[template, j + 3]
                for at in range(size):
                    sums[at] += values[a + at] + values[b + at] + values[c + at] + values[d + at]
            for at in range(size):
                old, index = best[start + at], which[start + at]
                which[start + at] = np.uint16(template) if sums[at] > old else index
                best[start + at] = max(sums[at], old)
