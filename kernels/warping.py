"""Elastic matching of two outlines, near a first guess."""

import numpy as np

from kernels.jit import inlined, kernel

FINENESS = 2  # The outline being matched has this many points for each of the reference's.
LONGEST_STEP = 3 * FINENESS
REACHES = (1 / 64, 1 / 32, 1 / 16, 1 / 8)
FEATURES = 4 + 2 * len(REACHES)


@inlined
def _point(z: np.ndarray, index: int, closed: bool) -> complex:
    """An open curve goes on past its ends as its own image, turned half a circle."""
    last = len(z) - 1
    if index < 0:
        return z[index + last + 1] if closed else 2 * z[0] - z[-index]
    if index > last:
        return z[index - last - 1] if closed else 2 * z[last] - z[2 * last - index]
    return z[index]


@kernel
def describe(z: np.ndarray, closed: bool, features: np.ndarray) -> None:
    """For each of n even points, a column of (FEATURES, n): its position, its tangent, and its bend at each reach."""
    for i in range(len(z)):
        features[0, i], features[1, i] = z[i].real, z[i].imag
    for row, reach in enumerate(REACHES):
        step = max(round(reach * len(z)), 1)
        for i in range(len(z)):
            before, after = z[i] - _point(z, i - step, closed), _point(z, i + step, closed) - z[i]
            bend = after * before.conjugate()
            bend *= 1 / np.sqrt(bend.real**2 + bend.imag**2 + 1e-30)
            features[4 + 2 * row, i], features[5 + 2 * row, i] = bend.real, bend.imag
            if row == 0:
                tangent = before + after
                tangent *= 1 / np.sqrt(tangent.real**2 + tangent.imag**2 + 1e-30)
                features[2, i], features[3, i] = tangent.real, tangent.imag


@kernel
def warp(
    reference: np.ndarray, other: np.ndarray, lowest: np.ndarray, stiffness: float, totals: np.ndarray, path: np.ndarray
) -> float:
    """Give each column j of `reference` a column path[j] of `other`, never going back, at the least cost.

    path[j] lies in a window from lowest[j], as wide as `totals`. The cost is the squared difference of the
    columns, plus `stiffness` times the square of each step's stretch.
    """
    count, width = totals.shape
    for j in range(count):
        row = totals[j]
        for k in range(width):
            row[k] = 1e30 if j else 0
        for step in range(LONGEST_STEP + 1 if j else 0):
            shift, price = lowest[j] - lowest[j - 1] - step, np.float32(stiffness * (step / FINENESS - 1) ** 2)
            first, end = max(-shift, 0), min(width, width - shift)
            here, before = row[first:end], totals[j - 1, first + shift : end + shift]
            for k in range(end - first):
                value = before[k] + price
                here[k] = value if value < here[k] else here[k]
        for feature in range(len(reference)):
            wanted, seen = reference[feature, j], other[feature, lowest[j] : lowest[j] + width]
            for k in range(width):
                row[k] += (seen[k] - wanted) ** 2
    best = 0
    for k in range(width):
        best = k if totals[count - 1, k] < totals[count - 1, best] else best
    path[count - 1] = lowest[count - 1] + best
    for j in range(count - 2, -1, -1):
        least, path[j] = np.inf, path[j + 1]
        for step in range(LONGEST_STEP + 1):
            k = path[j + 1] - step - lowest[j]
            if 0 <= k < width and totals[j, k] + stiffness * (step / FINENESS - 1) ** 2 < least:
                least, path[j] = totals[j, k] + stiffness * (step / FINENESS - 1) ** 2, path[j + 1] - step
    return totals[count - 1, best]
