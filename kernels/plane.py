"""Plane parsing (§4.2.1): rules X(p, r) ← Y(p, q) Z(q, r) over a grid, and the evidence along its segments.

Point (x, y) has the number y·width + x, and a statement about the points p and r has the number p·points + r.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from shapegram.kernels.jit import inlined, kernel
from shapegram.kernels.lanes import WIDTH, load, maximum, splat, store


class Placement(NamedTuple):
    """A rule on a grid. With e = q − p − midpoint·(r − p), it costs `cost` + |e|² / (spread·|r − p|² + floor).

    On a coarse grid each point stands for a square of fine ones. Then each coordinate of e is shortened by `slack`,
    and each of r − p lengthened by `stretch`, which gives a lower bound for every fine rule in those squares.
    """

    width: int
    height: int
    columns: np.ndarray  # 0, 1 … width − 1, then WIDTH infinities.
    cost: float
    midpoint_x: float
    midpoint_y: float
    spread: float
    floor: float
    slack: float
    stretch: float


class Antecedents(NamedTuple):
    """Flat tables of the costs of Y as [p, q] and of Z as [r, q], infinite where deleted, and the least of each row.

    A row of the grid is read as whole vectors, so each table ends in WIDTH spare entries.
    """

    left: np.ndarray
    right: np.ndarray
    least_left: np.ndarray
    least_right: np.ndarray


@inlined
def _divided(number: int, divisor: int) -> tuple[Any, Any]:
    """divmod, in the unsigned 32 bits that divide fastest."""
    quotient = np.int64(np.uint32(number) // np.uint32(divisor))
    return quotient, number - quotient * divisor


@inlined
def _expected(rule: Placement, p: int, r: int) -> tuple[float, float, float]:
    """The commonest place for q, and the cost of each squared unit away from it."""
    (py, px), (ry, rx) = _divided(p, rule.width), _divided(r, rule.width)
    dx, dy = rx - px, ry - py
    long_x, long_y = abs(dx) + rule.stretch, abs(dy) + rule.stretch
    weight = 1 / (rule.spread * (long_x * long_x + long_y * long_y) + rule.floor)
    return px + rule.midpoint_x * dx - rule.midpoint_y * dy, py + rule.midpoint_x * dy + rule.midpoint_y * dx, weight


@inlined
def _affordable(centre: float, budget: float, weight: float, slack: float, size: int) -> tuple[int, int]:
    """The range of one coordinate of q in which its deviation costs no more than `budget`."""
    if not budget >= 0:
        return 0, 0
    reach = math.sqrt(budget / weight) + slack
    return math.ceil(max(centre - reach, 0.0)), math.floor(min(centre + reach, size - 1.0)) + 1


@inlined
def _deviation(at: int, centre: float, weight: float, slack: float) -> float:
    distance = max(abs(at - centre) - slack, 0.0)
    return weight * distance * distance


@inlined
def _deviations(rule: Placement, first: int, centre: float, weight: float) -> Any:
    """Of the WIDTH columns from `first` on. It is infinite for those past the grid's side."""
    offset = load(rule.columns, first) - centre
    distance = maximum(maximum(offset, 0 - offset) - rule.slack, 0)
    return distance * distance * weight


@inlined
def _minimum(a: Any, b: Any) -> Any:
    return 0 - maximum(0 - a, 0 - b)


@kernel
def derive(rule: Placement, below: Antecedents, ids: np.ndarray, ceilings: np.ndarray, costs: np.ndarray) -> None:
    """Lower each statement's cost by the rule, trying only the midpoints that could bring it under its ceiling."""
    points, lanes = rule.width * rule.height, np.empty(WIDTH, np.float32)
    for index in range(len(ids)):
        p, r = _divided(ids[index], points)
        budget = min(ceilings[index], costs[index]) - rule.cost - below.least_left[p] - below.least_right[r]
        if not budget >= 0:
            continue
        centre_x, centre_y, weight = _expected(rule, p, r)
        top, bottom = _affordable(centre_y, budget, weight, rule.slack, rule.height)
        first, last = _affordable(centre_x, budget, weight, rule.slack, rule.width)
        for column in range(first, last, WIDTH):
            best = splat(-np.inf)
            for y in range(top, bottom):
                q = y * rule.width + column
                children = load(below.left, p * points + q) + load(below.right, r * points + q)
                best = maximum(best, -_deviation(y, centre_y, weight, rule.slack) - children)
            store(lanes, 0, _deviations(rule, column, centre_x, weight) - best)
            least = np.float32(np.inf)
            for lane in range(min(last - column, WIDTH)):
                least = min(least, lanes[lane])
            costs[index] = min(costs[index], least + rule.cost)


@kernel
def price(rule: Placement, p: int, r: int, costs: np.ndarray) -> None:
    """What the rule itself costs for each midpoint of one statement."""
    centre_x, centre_y, weight = _expected(rule, p, r)
    for y in range(rule.height):
        row_cost = rule.cost + _deviation(y, centre_y, weight, rule.slack)
        for x in range(rule.width):
            costs[y * rule.width + x] = row_cost + _deviation(x, centre_x, weight, rule.slack)


@kernel
def pass_contexts(
    rule: Placement, below: Antecedents, ids: np.ndarray, contexts: np.ndarray, bound: float, lowered: np.ndarray
) -> None:
    """Lower the contexts of Y in lowered[0] and of Z in lowered[1], laid out as `below`, by the uses within `bound`."""
    points, of_left, of_right = rule.width * rule.height, lowered[0], lowered[1]
    for index in range(len(ids)):
        p, r = _divided(ids[index], points)
        above = contexts[index] + rule.cost
        budget = bound - above - below.least_left[p] - below.least_right[r]
        centre_x, centre_y, weight = _expected(rule, p, r)
        top, bottom = _affordable(centre_y, budget, weight, rule.slack, rule.height)
        for column in range(0, rule.width, WIDTH):
            across = _deviations(rule, column, centre_x, weight) + above
            for y in range(top, bottom):
                context = across + _deviation(y, centre_y, weight, rule.slack)
                left, right = p * points + y * rule.width + column, r * points + y * rule.width + column
                store(of_left, left, _minimum(load(of_left, left), context + load(below.right, right)))
                store(of_right, right, _minimum(load(of_right, right), context + load(below.left, left)))


@kernel
def scatter(ids: np.ndarray, costs: np.ndarray, transposed: bool, table: np.ndarray, least: np.ndarray) -> None:
    """Write statements into a flat table by their points, and lower the least of each row."""
    points = len(least)
    for index in range(len(ids)):
        row, column = _divided(ids[index], points)
        if transposed:
            row, column = column, row
        table[row * points + column] = costs[index]
        least[row] = min(least[row], costs[index])


@kernel
def sum_segments(maps: np.ndarray, step: int, dy: int, sums: np.ndarray) -> None:
    """Integrate maps[direction, y, x] along each segment that descends `dy` rows, into sums[py, px, qy, qx].

    The maps have `step` pixels to a unit of the grid, and the directions divide the full turn evenly.
    """
    rows, columns = maps.shape[1] // step, maps.shape[2] // step
    for dx in range(1 - columns, columns):
        length = math.sqrt(dx * dx + dy * dy)
        count = math.ceil(2 * length)
        direction = math.floor(math.atan2(dy, dx) / (2 * math.pi) * len(maps) + 0.5) % len(maps)
        for py in range(max(0, -dy), min(rows, rows - dy)):
            for px in range(max(0, -dx), min(columns, columns - dx)):
                total = 0.0
                for sample in range(count):
                    along = (sample + 0.5) / count
                    y, x = np.uint32(step * (py + 0.5 + along * dy)), np.uint32(step * (px + 0.5 + along * dx))
                    total += maps[direction, y, x]
                sums[py, px, py + dy, px + dx] = total * length / count if count else np.inf
