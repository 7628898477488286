"""Straight cuts that take a protrusion off a closed ring, and the best set of them.

A ring is n points even in arc length, of unit area, and runs from x towards y. A cut runs from point `start` forward
to point `end`, which may be past n.
"""

from typing import Any

import numpy as np

from shapegram.kernels.jit import brief_kernel, inlined, kernel

CUT = np.dtype(
    [
        ("start", "i8"),
        ("end", "i8"),
        ("area", "f8"),
        ("chord", "f8"),
        ("arc", "f8"),
        ("height", "f8"),  # Of the protrusion over its chord.
        ("body", "f8"),  # The radius of the largest inscribed disc that touches the chord from the other side.
        ("deeper", "f8"),  # The concavity of each end in radians, at the chord's own scale.
        ("shallower", "f8"),
    ]
)
LEAST_NOTCH = 0.12  # Radians.
LEAST_STEPS, LEAST_DETOUR = 4, 1.15  # Of a cut's arc, in steps and in chords.
LONGEST_CHORD = 3.0  # In radii of the largest inscribed disc.
MOST_NOTCHES = 96


@inlined
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inlined
def _square(a: complex) -> float:
    return a.real * a.real + a.imag * a.imag


@inlined
def _concavity(z: np.ndarray, i: int, reach: int) -> float:
    n = len(z)
    turn = (z[(i + reach) % n] - z[i % n]) * (z[i % n] - z[(i - reach) % n]).conjugate()
    return -np.arctan2(turn.imag, turn.real)


@kernel
def inscribed_discs(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the radius of the largest disc that touches each point from inside."""
    n = len(z)
    x, y = np.concatenate((z.real, z.real)), np.concatenate((z.imag, z.imag))
    centres, radii = np.empty(n, np.complex128), np.empty(n)
    for i in range(n):
        along = z[(i + 2) % n] - z[i - 2]
        inward = 1j * along / np.sqrt(_square(along) + 1e-30)
        xs, ys, curvature = x[i + 3 : i + n - 2], y[i + 3 : i + n - 2], 0.0
        for j in range(len(xs)):
            dx, dy = xs[j] - x[i], ys[j] - y[i]
            curvature = max(curvature, 2 * (dx * inward.real + dy * inward.imag) / (dx * dx + dy * dy + 1e-30))
        radii[i] = 1 / curvature if curvature > 1 else 0
        centres[i] = z[i] + inward * radii[i]
    return centres, radii


@kernel
def _notches(z: np.ndarray) -> np.ndarray:
    """The deepest local maxima of concavity."""
    n = len(z)
    depth, peaks = np.empty(n), np.zeros(n)
    for i in range(n):
        depth[i] = (_concavity(z, i, 2) + _concavity(z, i, 4) + _concavity(z, i, 8)) / 3
    for i in range(n):
        before, after = max(depth[i - 1], depth[i - 2]), max(depth[(i + 1) % n], depth[(i + 2) % n])
        if depth[i] > max(LEAST_NOTCH, before) and depth[i] >= after:
            peaks[i] = depth[i]
    if np.count_nonzero(peaks) > MOST_NOTCHES:
        peaks[peaks <= np.sort(peaks)[-MOST_NOTCHES - 1]] = 0
    return np.flatnonzero(peaks)


@inlined
def _stays_inside(twice: np.ndarray, start: int, end: int) -> bool:
    """`twice` is the ring twice over."""
    n, chord = len(twice) // 2, twice[end] - twice[start]
    for first, last in ((start + 2, end - 2), (end + 2, start + n - 2)):
        for i in range(first, last):
            u, v = twice[i] - twice[start], twice[i + 1] - twice[start]
            side_u, side_v = _cross(chord, u), _cross(chord, v)
            if side_u * side_v < 0 and 0 < _cross(u, v) / (side_v - side_u) < 1:
                return False
    return True


@inlined
def _measure(z: np.ndarray, centres: np.ndarray, radii: np.ndarray, cut: Any, step: float) -> None:
    n, start, end, chord = len(z), cut["start"], cut["end"], cut["chord"]
    middle, across = (z[start] + z[end % n]) / 2, (z[end % n] - z[start]) / chord
    cut["height"], cut["body"] = 0, 0
    for i in range(start, end):
        cut["height"] = max(cut["height"], abs(_cross(across, z[i % n] - middle)))
    for i in range(n):
        if _cross(across, centres[i] - middle) > 0 and _square(centres[i] - middle) < (radii[i] + chord / 4) ** 2:
            cut["body"] = max(cut["body"], radii[i])
    reach = min(max(round(chord / step / 3), 2), n // 8)
    near = max(reach // 2, 2)
    first = (_concavity(z, start, reach) + _concavity(z, start, near)) / 2
    second = (_concavity(z, end, reach) + _concavity(z, end, near)) / 2
    cut["deeper"], cut["shallower"] = max(first, second), min(first, second)


@kernel
def find_cuts(z: np.ndarray, cuts: np.ndarray) -> int:
    """Fill `cuts` with those inside the ring that join a notch to another, or to a nearest point. Gives their count."""
    n, notches = len(z), _notches(z)
    if not len(notches):
        return 0
    twice = np.concatenate((z, z, z[:1]))
    swept, step = np.zeros(2 * n + 1), np.abs(np.diff(z)).mean()
    for i in range(2 * n):
        swept[i + 1] = swept[i] + _cross(twice[i], twice[i + 1]) / 2
    centres, radii = inscribed_discs(z)
    longest, count, is_notch = LONGEST_CHORD * radii.max(), 0, np.zeros(n, np.bool_)
    is_notch[notches] = True
    for notch in notches:
        for other in range(n):
            gap = _square(z[other] - z[notch])
            nearest = _square(z[other - 1] - z[notch]) > gap <= _square(twice[other + 1] - z[notch])
            if not ((is_notch[other] or nearest) and 0 < gap < longest**2):
                continue
            for way in range(1 if is_notch[other] else 2):
                start = other if way else notch
                end = start + ((notch if way else other) - start) % n
                area, chord = swept[end] - swept[start] + _cross(twice[end], z[start]) / 2, np.sqrt(gap)
                sticks_out = end - start >= LEAST_STEPS and (end - start) * step > LEAST_DETOUR * chord
                if sticks_out and 0 < area < 0.5 and count < len(cuts) and _stays_inside(twice, start, end):
                    cut = cuts[count]
                    cut["start"], cut["end"], cut["area"] = start, end, area
                    cut["chord"], cut["arc"] = chord, (end - start) * step
                    _measure(z, centres, radii, cut, step)
                    count += 1
    return count


@brief_kernel
def best_cover(starts: np.ndarray, ends: np.ndarray, values: np.ndarray, n: int) -> np.ndarray:
    """The indices, in order of start, of the cuts that do not overlap and have the greatest total value."""
    worthy = np.flatnonzero(values > 0)
    worthy = worthy[np.argsort(starts[worthy], kind="mergesort")]
    count, best, chosen = len(worthy), 0.0, worthy[:0]
    totals, previous = np.empty(count), np.empty(count, np.int64)
    for first in range(count):
        totals[:] = -np.inf
        totals[first], previous[first] = values[worthy[first]], -1
        for k in range(first + 1, count):
            for j in range(first, k if ends[worthy[k]] <= starts[worthy[first]] + n else first):
                if ends[worthy[j]] <= starts[worthy[k]] and totals[j] + values[worthy[k]] > totals[k]:
                    totals[k], previous[k] = totals[j] + values[worthy[k]], j
        last = totals.argmax()
        if totals[last] > best:
            best, path = totals[last], [last]
            while previous[path[-1]] >= 0:
                path.append(previous[path[-1]])
            chosen = worthy[np.array(path[::-1])]
    return chosen


@inlined
def _shared(start: float, length: float, other_start: float, other_length: float, period: float) -> float:
    offset = (other_start - start) % period
    return max(min(length - offset, other_length), 0) + max(min(offset + other_length - period, length), 0)


@brief_kernel
def overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The intersection over union of each two spans (start, length) of a circle of length one."""
    found = np.empty((len(spans), len(others)))
    for i in range(len(spans)):
        for j in range(len(others)):
            shared = _shared(spans[i, 0], spans[i, 1], others[j, 0], others[j, 1], 1.0)
            found[i, j] = shared / (spans[i, 1] + others[j, 1] - shared + 1e-12)
    return found


@brief_kernel
def nested(starts: np.ndarray, ends: np.ndarray, order: np.ndarray, n: int, alike: float) -> np.ndarray:
    """Those of the cuts in `order` that neither cross an earlier one that is kept, nor overlap it by over `alike`."""
    kept, count = np.empty_like(order), 0
    for i in order:
        fits = True
        for j in kept[:count]:
            own, other = ends[i] - starts[i], ends[j] - starts[j]
            shared = _shared(starts[i], own, starts[j], other, n)
            fits &= shared == 0 or alike * max(own, other) >= shared == min(own, other)
        if fits:
            kept[count], count = i, count + 1
    return kept[:count]
