"""Elastic matching of two outlines, near a first guess."""

import numpy as np

from shapegram.kernels.jit import brief_kernel, inlined, kernel

FINENESS = 2  # The outline being matched has this many points for each of the reference's.
LONGEST_STEP = 3 * FINENESS
REACHES = (1 / 64, 1 / 32, 1 / 16, 1 / 8)
FEATURES = 4 + 2 * len(REACHES)
POSITION_WEIGHT, TANGENT_WEIGHT, BEND_WEIGHT = 1.5, 0.7, 0.5
STIFFNESS = 0.15


@inlined
def _point(z: np.ndarray, index: int, closed: bool) -> complex:
    """An open curve goes on past its ends as its own image, turned half a circle."""
    last = len(z) - 1
    if index < 0:
        return z[index + last + 1] if closed else 2 * z[0] - z[-index]
    if index > last:
        return z[index - last - 1] if closed else 2 * z[last] - z[2 * last - index]
    return z[index]


@brief_kernel
def describe(z: np.ndarray, closed: bool, features: np.ndarray) -> None:
    """For each of n even points, a column of (FEATURES, n): its position, its tangent, and its bend at each reach."""
    for i in range(len(z)):
        features[0, i], features[1, i] = POSITION_WEIGHT * z[i].real, POSITION_WEIGHT * z[i].imag
    for row, reach in enumerate(REACHES):
        step = max(round(reach * len(z)), 1)
        for i in range(len(z)):
            before, after = z[i] - _point(z, i - step, closed), _point(z, i + step, closed) - z[i]
            bend = after * before.conjugate()
            bend *= BEND_WEIGHT / np.sqrt(bend.real**2 + bend.imag**2 + 1e-30)
            features[4 + 2 * row, i], features[5 + 2 * row, i] = bend.real, bend.imag
            if row == 0:
                tangent = before + after
                tangent *= TANGENT_WEIGHT / np.sqrt(tangent.real**2 + tangent.imag**2 + 1e-30)
                features[2, i], features[3, i] = tangent.real, tangent.imag


@inlined
def _stretch_cost(step: int) -> float:
    return STIFFNESS * (step / FINENESS - 1) ** 2


@inlined
def _cheapest_path(reference: np.ndarray, other: np.ndarray, lowest: np.ndarray, totals: np.ndarray) -> float:
    """Give each column j of `reference` a column of `other`, never going back, at the least cost.

    It lies in a window from lowest[j], as wide as `totals`, and replaces lowest[j]. The cost is the squared
    difference of the columns, plus that of each step's stretch.
    """
    count, width = totals.shape
    for j in range(count):
        row = totals[j]
        for k in range(width):
            row[k] = 1e30 if j else 0
        for step in range(LONGEST_STEP + 1 if j else 0):
            shift, price = lowest[j] - lowest[j - 1] - step, np.float32(_stretch_cost(step))
            for k in range(np.uint64(max(-shift, 0)), np.uint64(min(width, width - shift))):
                value = totals[j - 1, k + np.uint64(shift)] + price
                row[k] = value if value < row[k] else row[k]
        for feature in range(len(reference)):
            wanted, seen = reference[feature, j], other[feature, lowest[j] :]
            for k in range(width):
                row[k] += (seen[k] - wanted) * (seen[k] - wanted)
    best = 0
    for k in range(width):
        best = k if totals[count - 1, k] < totals[count - 1, best] else best
    lowest[count - 1] += best
    for j in range(count - 2, -1, -1):
        least, chosen = np.inf, lowest[j]
        for step in range(LONGEST_STEP + 1):
            k = lowest[j + 1] - step - lowest[j]
            if 0 <= k < width and totals[j, k] + _stretch_cost(step) < least:
                least, chosen = totals[j, k] + _stretch_cost(step), lowest[j] + k
        lowest[j] = chosen
    return totals[count - 1, best]


@kernel
def warp(reference: np.ndarray, other: np.ndarray, guess: np.ndarray, reach: int, found: np.ndarray) -> float:
    """Match the columns of `reference` to those of `other`, each within `reach` columns of the place guessed for it.

    A closed reference has more columns than guesses: it runs up from before its start, and on past its end.
    found[0] gets the places, and found[1] the misfit at each. Gives the mean cost.
    """
    count, columns = reference.shape[1], other.shape[1]
    run_up = (count - len(guess)) // 2
    steps = columns if run_up else columns - 1
    lowest = np.empty(count, np.int64)
    for j in range(count):
        laps, visit = divmod(j - run_up, len(guess))
        lowest[j] = round((guess[visit] + laps) * steps) - reach
        if j:  # Windows must not part by more than a step can cover.
            lowest[j] = max(min(lowest[j], lowest[j - 1] + LONGEST_STEP - 1), lowest[j - 1])
    origin = lowest[0]
    unrolled = np.empty((len(other), lowest[-1] - origin + 2 * reach + 1), np.float32)
    for k in range(unrolled.shape[1]):
        column = (origin + k) % columns
        for feature in range(len(other)):
            unrolled[feature, k] = other[feature, column] if run_up or column == origin + k else 1e3
    for j in range(count):
        lowest[j] -= origin
    cost = _cheapest_path(reference, unrolled, lowest, np.empty((count, 2 * reach + 1), np.float32))
    for j in range(len(guess)):
        found[0, j], found[1, j] = (origin + min(lowest[j + run_up], lowest[run_up] + steps)) / steps, 0
        for feature in range(len(other)):
            found[1, j] += (unrolled[feature, lowest[j + run_up]] - reference[feature, j + run_up]) ** 2
    if not run_up:
        found[0, 0], found[0, -1] = 0, 1
    return cost / count


@brief_kernel
def map_places(at: np.ndarray, sources: np.ndarray, targets: np.ndarray, closed: bool) -> np.ndarray:
    """The piecewise linear map that takes `sources` to `targets`, which both rise. If closed, it repeats every lap."""
    mapped, last = np.empty(len(at)), len(sources) - 1
    for i in range(len(at)):
        laps = np.floor(at[i] - sources[0]) if closed else 0.0
        place, low, high = at[i] - laps, 0, last + closed
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if sources[middle] <= place else (low, middle)
        source, target = (sources[high], targets[high]) if high <= last else (sources[0] + 1, targets[0] + 1)
        share = min(max((place - sources[low]) / (source - sources[low] + 1e-300), 0), 1)
        mapped[i] = laps + targets[low] + share * (target - targets[low])
    return mapped


@brief_kernel
def make_rising(sources: np.ndarray, targets: np.ndarray, closed: bool) -> None:
    """Put targets on the lap nearest their sorted sources' usual offset, and hold still any that would turn back."""
    mean = 0j
    for i in range(len(sources) if closed else 0):
        angle = 2 * np.pi * (targets[i] - sources[i])
        mean += complex(np.cos(angle), np.sin(angle))
    offset = np.arctan2(mean.imag, mean.real) / (2 * np.pi)
    for i in range(len(sources)):
        if closed:
            targets[i] -= np.floor(targets[i] - sources[i] - offset + 0.5)
        if i:
            targets[i] = min(max(targets[i], targets[i - 1]), targets[0] + 1)
