"""Loops over the vertices of one outline."""

import numpy as np

from shapegram.kernels.jit import inlined, kernel

TIE = 1e-5  # Shapes that differ by less than this share of their size count as the same.


@inlined
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@inlined
def _lopsidedness(ring: np.ndarray, along: np.ndarray, vertex: int, direction: int) -> float:
    """A number that tells apart vertices which are equally far from the centre, by what lies ahead of them."""
    value = 0.0
    for ahead in 0.0371, 0.1618, 0.4142:
        target = (along[vertex] + direction * ahead) % 1
        low, high = 0, len(ring) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if along[middle] <= target else (low, middle)
        share = (target - along[low]) / (along[high] - along[low] + 1e-300)
        point = ring[low] + (ring[high] - ring[low]) * share
        value += ahead * (_square(point) + (point * ring[vertex].conjugate()).imag / 3)
    return value


@inlined
def _reverse(values: np.ndarray, first: int, last: int) -> None:
    for step in range((last - first + 1) // 2):
        values[first + step], values[last - step] = values[last - step], values[first + step]


@inlined
def _normalise(z: np.ndarray, index: np.ndarray, ring: np.ndarray, along: np.ndarray) -> tuple[complex, float]:
    """Fill `ring` and `along` for the vertices z[index]. Moments are of the line, so density cannot move them."""
    extent = 0.0
    for i in index:
        extent = max(extent, abs(z[i].real - z[0].real), abs(z[i].imag - z[0].imag))
    length, moment, second, previous = 0.0, 0j, 0.0, (z[index[0]] - z[0]) * (1 / extent)
    for i in range(len(index)):
        point = ring[i] = (z[index[i]] - z[0]) * (1 / extent)
        side = np.sqrt(_square(point - previous))
        length += side
        moment += (point + previous) * (side / 2)
        second += (_square(point + previous) / 4 + side * side / 12) * side
        along[i], previous = length, point
    centre = moment * (1 / length)
    size = np.sqrt(second / length - _square(centre))
    for i in range(len(index)):
        ring[i], along[i] = (ring[i] - centre) * (1 / size), along[i] / length
    along[len(index) - 1] = 1
    return z[0] + centre * extent, size * extent


@kernel
def canonical_order(
    z: np.ndarray, closed: bool, ring: np.ndarray, along: np.ndarray, index: np.ndarray
) -> tuple[int, bool, complex, float]:
    """Fill the arrays of an Outline, and give their length, whether it runs backwards, its centre and its size."""
    count = 0
    for i in range(len(z)):
        if i == 0 or z[i] != z[i - 1]:
            index[count] = i
            count += 1
    if closed:
        count += z[index[count - 1]] != z[0]
        index[count - 1] = 0
    ring, along, index, last = ring[:count], along[:count], index[:count], count - 1
    _normalise(z, index, ring, along)
    first, farthest, lean = 0, 0.0, 0.0
    for i in range(last):
        farthest = max(farthest, _square(ring[i]))
        lean += ring[i].real * ring[i + 1].imag - ring[i].imag * ring[i + 1].real
    if not closed:
        lean = _square(ring[0]) - _square(ring[last])
    if closed:
        best = -np.inf
        for i in range(last):
            if _square(ring[i]) > farthest * (1 - TIE):
                value = _lopsidedness(ring, along, i, 1 if lean > -TIE else -1)
                if abs(lean) < TIE:
                    value = max(value, _lopsidedness(ring, along, i, -1))
                if value > best:
                    first, best = i, value
    if abs(lean) < TIE:  # A figure of eight, or an open curve whose ends are equally far out.
        lean = _lopsidedness(ring, along, first, 1) - _lopsidedness(ring, along, first if closed else last, -1)
    if first:
        _reverse(index, 0, first - 1)
        _reverse(index, first, last - 1)
        _reverse(index, 0, last - 1)
        index[last] = index[0]
    if lean < 0:
        _reverse(index, 0, last)
    centre, size = _normalise(z, index, ring, along)
    return count, lean < 0, centre, size


@kernel
def best_subset(z: np.ndarray, evenness: float, chosen: np.ndarray) -> None:
    """Choose len(chosen) of the points, the first and last among them, to minimise the objective of §2.3.1:

    the squared distance of each point from its place on the chord that skips it, plus `evenness` times the
    squared difference between each chord's number of steps and the mean.
    """
    last, chords = len(z) - 1, len(chosen) - 1
    ideal = last / chords
    longest = min(int(4 * ideal), last)
    cost = np.empty((chords + 1, last + 1))
    steps = np.empty((chords + 1, last + 1), np.int64)
    for chord in range(chords + 1):
        for end in range(last + 1):
            cost[chord, end] = np.inf if chord or end else 0
    for end in range(1, last + 1):
        for length in range(1, min(longest, end) + 1):
            start, price = end - length, evenness * (length - ideal) ** 2
            for j in range(1, length):
                price += _square(z[start + j] - z[start] - (z[end] - z[start]) * (j / length))
            for chord in range(1, chords + 1):
                if cost[chord - 1, start] + price < cost[chord, end]:
                    cost[chord, end], steps[chord, end] = cost[chord - 1, start] + price, length
    chosen[chords] = last
    for chord in range(chords, 0, -1):
        chosen[chord - 1] = chosen[chord] - steps[chord, chosen[chord]]


@inlined
def _side(a: complex, b: complex, point: complex) -> float:
    return (b - a).real * (point - a).imag - (b - a).imag * (point - a).real


@kernel
def untangle(ring: np.ndarray, most: int) -> int:
    """Undo up to `most` crossings of a line, each by reversing the loop that it closes, and count them.

    Every reversal shortens the line, so it ends up with none. The first and last points stay.
    """
    undone, before = 0, -1
    while before < undone < most:
        before = undone
        for i in range(len(ring) - 3):
            for j in range(i + 2, len(ring) - 1):
                a, b, c, d = ring[i], ring[i + 1], ring[j], ring[j + 1]
                if undone < most and _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
                    _reverse(ring, i + 1, j)
                    undone += 1
    return undone
