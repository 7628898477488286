"""The best parse of one tree in the plane (§4.2.1), with each of its points confined to a few candidates."""

from typing import Any, NamedTuple

import numpy as np

from shapegram.kernels.edges import ORIENTATIONS
from shapegram.kernels.jit import inlined, kernel
from shapegram.kernels.lanes import WIDTH, load, maximum, splat, store

ACROSS, ALONG = 5, 3  # Cells around a point, across the outline and along it. Each cell gives one candidate.
CANDIDATES = ACROSS * ALONG + 1  # With the point itself: half of the lanes.
SAMPLES = 2
LEFT, RIGHT, START, MIDDLE, END = range(5)

Single = np.float32


class Field(NamedTuple):
    """What a line earns at each pixel: `edges[k]` in the plane of its orientation, plus `step` · its normal."""

    edges: np.ndarray  # (ORIENTATIONS, rows, columns), bytes
    step: np.ndarray  # (rows, columns), complex64


class Skeleton(NamedTuple):
    """A parse tree over points 0 to n. Part i < n is the line from point i to the next; part n + j is triangle j.

    The last part is the whole, or, on a closed curve, where point n is point 0, the `halves` are.
    """

    triangles: np.ndarray  # (m, 5) with the columns LEFT, RIGHT, START, MIDDLE, END; children before parents.
    midpoint: np.ndarray  # (m,) complex
    concentration: np.ndarray  # (m,)
    halves: np.ndarray  # Two parts and the point between them; empty if the curve is open.


def best_parse(
    field: Field, skeleton: Skeleton, z: np.ndarray, weights: np.ndarray, cell: float
) -> tuple[np.ndarray, float]:
    """The points near z that maximise what the lines earn less what the triangles' bends cost, and that cost.

    A line earns the field's mean along it, times its length or its weight, whichever is less. Normals point to
    the left of the way, with y down. `cell` is the distance between a point's candidates.
    """
    closed = len(skeleton.halves) > 0
    if not len(weights) == len(z) - (not closed) == len(skeleton.triangles) + 1 + closed:
        raise ValueError(f"{len(z)} points and {len(weights)} lines do not fit {len(skeleton.triangles)} triangles")
    if field.edges.shape != (ORIENTATIONS, *field.step.shape):
        raise ValueError(f"edges of shape {field.edges.shape} do not fit steps of shape {field.step.shape}")
    field = Field(np.ascontiguousarray(field.edges, np.uint8), np.ascontiguousarray(field.step, np.complex64))
    z, points = z.astype(np.complex128), np.empty((len(z), 2, CANDIDATES), np.float32)
    chart = np.empty((len(weights) + len(skeleton.triangles), CANDIDATES, CANDIDATES), np.float32)
    _candidates(field, z, closed, float(cell), points)
    _lines(field, points, np.ascontiguousarray(weights, np.float64), chart)
    _inside(skeleton, points, chart, np.empty((CANDIDATES + 2) * WIDTH, np.float32))
    whole = chart[skeleton.halves[0]] + chart[skeleton.halves[1]].T if closed else chart[-1]
    chosen = np.zeros(len(z), np.int64)
    chosen[0], chosen[skeleton.halves[2] if closed else -1] = divmod(int(whole.argmax()), CANDIDATES)
    return z, _trace(skeleton, points, chart, chosen, z)


@inlined
def _plane(nx: Single, ny: Single) -> int:
    """The plane of a unit normal, by comparing it with the borders between planes."""
    x = np.float32(-nx if ny < 0 else nx)
    plane = 0
    for k in range(ORIENTATIONS):
        plane += 1 if x < np.float32(np.cos((k + 0.5) * np.pi / ORIENTATIONS)) else 0
    return plane & (ORIENTATIONS - 1)


@inlined
def _earned(field: Field, plane: int, x: Single, y: Single, nx: Single, ny: Single) -> Single:
    column, row = np.uint32(np.int32(x + np.float32(0.5))), np.uint32(np.int32(y + np.float32(0.5)))
    if column >= field.step.shape[1] or row >= field.step.shape[0]:
        return np.float32(0)
    step = field.step[row, column]
    return np.float32(field.edges[np.uint32(plane), row, column]) + step.real * nx + step.imag * ny


@kernel
def _candidates(field: Field, z: np.ndarray, closed: bool, cell: float, points: np.ndarray) -> None:
    for i in range(len(z)):
        tangent = z[(i + 1) % len(z)] - z[i - 1] if closed else z[min(i + 1, len(z) - 1)] - z[max(i - 1, 0)]
        tangent *= 1 / np.sqrt(tangent.real**2 + tangent.imag**2 + 1e-18)
        nx, ny = np.float32(tangent.imag), np.float32(-tangent.real)
        plane = _plane(nx, ny)
        points[i, 0, 0], points[i, 1, 0] = z[i].real, z[i].imag
        for k in range(CANDIDATES - 1):
            best = np.float32(-np.inf)
            for shift in (0.0, -1 / 3, 1 / 3):
                place = z[i] + tangent * cell * complex(k % ALONG - ALONG // 2, k // ALONG - ACROSS // 2 + shift)
                earned = _earned(field, plane, np.float32(place.real), np.float32(place.imag), nx, ny)
                if earned > best:
                    best, points[i, 0, k + 1], points[i, 1, k + 1] = earned, place.real, place.imag


@kernel
def _lines(field: Field, points: np.ndarray, weights: np.ndarray, chart: np.ndarray) -> None:
    for i in range(len(weights)):
        j, weight = (i + 1) % len(points), np.float32(weights[i])
        for p in range(CANDIDATES):
            x, y = points[i, 0, p], points[i, 1, p]
            for q in range(CANDIDATES):
                dx, dy = points[j, 0, q] - x, points[j, 1, q] - y
                inverse = np.float32(1) / np.sqrt(dx * dx + dy * dy + np.float32(1e-6))
                nx, ny = dy * inverse, -dx * inverse
                plane, total = _plane(nx, ny), np.float32(0)
                for sample in range(SAMPLES):
                    t = np.float32((sample + 0.5) / SAMPLES)
                    total += _earned(field, plane, x + t * dx, y + t * dy, nx, ny)
                # A line earns for its own length at most, and never for more than the model's.
                chart[i, p, q] = total * min(weight, np.float32(1) / inverse) / np.float32(SAMPLES)


@inlined
def _bend(ax: Any, ay: Any, bx: Any, by: Any, law: tuple[Single, Single, Single]) -> Any:
    """Watson's κ·sin²ρ for the triangle (0, a, b), whose commonest a is m·b. For numbers or for lanes."""
    mx, my, stiffness = law
    ex, ey = ax - (mx * bx - my * by), ay - (mx * by + my * bx)
    return stiffness * (ex * ex + ey * ey) / (ax * (ax - bx) + ay * (ay - by) + (bx * bx + by * by + np.float32(1e-6)))


@inlined
def _law(skeleton: Skeleton, t: int) -> tuple[Single, Single, Single]:
    mx, my = skeleton.midpoint[t].real, skeleton.midpoint[t].imag
    stiffness = 0.75 * skeleton.concentration[t] / (1 - mx + mx * mx + my * my)
    return np.float32(mx), np.float32(my), np.float32(stiffness)


@kernel
def _inside(skeleton: Skeleton, points: np.ndarray, chart: np.ndarray, twice: np.ndarray) -> None:
    """Fill the parts' rows of the chart. The lanes hold every end of a part, for each of two starts."""
    triangles = skeleton.triangles
    for k in range(WIDTH):
        twice[k] = k >= CANDIDATES
    second = load(twice, 0)
    for t in range(len(triangles)):
        left, right = chart[triangles[t, LEFT]], chart[triangles[t, RIGHT]]
        start, middle, end = points[triangles[t, START]], points[triangles[t, MIDDLE]], points[triangles[t, END]]
        for q in range(CANDIDATES + 2):
            row = right[q] if q < CANDIDATES else end[q - CANDIDATES]
            for r in range(CANDIDATES):
                twice[q * WIDTH + r] = twice[q * WIDTH + CANDIDATES + r] = row[r]
        law, whole = _law(skeleton, t), chart[len(chart) - len(triangles) + t]
        for p in range(0, CANDIDATES, 2):
            x = start[0, p] + second * (start[0, p + 1] - start[0, p])
            y = start[1, p] + second * (start[1, p + 1] - start[1, p])
            bx, by = load(twice, CANDIDATES * WIDTH) - x, load(twice, (CANDIDATES + 1) * WIDTH) - y
            best = splat(-np.inf)
            for q in range(CANDIDATES):
                parts = left[p, q] + second * (left[p + 1, q] - left[p, q]) + load(twice, q * WIDTH)
                best = maximum(best, parts - _bend(middle[0, q] - x, middle[1, q] - y, bx, by, law))
            store(whole, p * CANDIDATES, best)


@kernel
def _trace(skeleton: Skeleton, points: np.ndarray, chart: np.ndarray, chosen: np.ndarray, z: np.ndarray) -> float:
    """Choose each middle point from the top down, given the ends of the whole. Returns what the bends cost."""
    triangles, cost = skeleton.triangles, 0.0
    for t in range(len(triangles) - 1, -1, -1):
        i, j, k = triangles[t, START], triangles[t, MIDDLE], triangles[t, END]
        p, r, best, paid = chosen[i], chosen[k], -np.inf, 0.0
        x, y, law = points[i, 0, p], points[i, 1, p], _law(skeleton, t)
        for q in range(CANDIDATES):
            bend = _bend(points[j, 0, q] - x, points[j, 1, q] - y, points[k, 0, r] - x, points[k, 1, r] - y, law)
            score = chart[triangles[t, LEFT], p, q] + chart[triangles[t, RIGHT], q, r] - bend
            if score > best:
                best, chosen[j], paid = score, q, bend
        cost += paid
    for i in range(len(z)):
        z[i] = complex(points[i, 0, chosen[i]], points[i, 1, chosen[i]])
    return cost
