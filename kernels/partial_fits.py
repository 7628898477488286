"""Fitting a label's point distribution to a curve of which any stretch may be a break.

Each seen point is either on the margin, near the fitted outline, or on a break, anywhere inside it. Viterbi's algorithm
says which, and Gauss-Newton steps move the pose and the modes of variation onto the points of the margin.
"""

from typing import NamedTuple

import numpy as np

from shapegram.kernels.jit import inlined, kernel

WEIGHT = 0.5  # Of a point's evidence, since neighbours err together.
FREEDOM = 3.0  # Student's degrees of freedom for a point of the margin.
BREAK_WIDTH = 0.4  # In radii: how widely a break's points lie.
OUTSIDE = 0.5  # Nats for each deviation by which a break's point lies outside, up to six.
FACING = 0.04  # The squared radii that it costs to pair a point with one that faces across it.
DAMPING = 30.0
POSE = 4  # Parameters: scale, turn, x and y.


class Seen(NamedTuple):
    """Even points of a curve of unit radius."""

    z: np.ndarray
    normals: np.ndarray
    switches: np.ndarray  # The cost of a break's beginning or ending just before each point.
    break_costs: np.ndarray  # For a point of a break, apart from where it lies.
    closed: bool


class Variation(NamedTuple):
    """Outlines are `mean` + `modes` @ standard normal coefficients, and stray from that by `deviations`."""

    mean: np.ndarray
    modes: np.ndarray
    deviations: np.ndarray


class Placing(NamedTuple):
    outline: np.ndarray  # The fitted points.
    is_break: np.ndarray  # For each seen point,
    nearest: np.ndarray  # and the fitted point that it is paired with.
    precision: np.ndarray  # Of the pose and the coefficients.


@inlined
def _normal(outline: np.ndarray, k: int) -> complex:
    along = outline[(k + 1) % len(outline)] - outline[k - 1]
    return -1j * along / np.sqrt(along.real**2 + along.imag**2 + 1e-20)


@kernel
def _pair(seen: Seen, outline: np.ndarray, normals: np.ndarray, size: float, nearest: np.ndarray) -> None:
    x, y = outline.real.astype(np.float32), outline.imag.astype(np.float32)
    nx, ny = normals.real.astype(np.float32), normals.imag.astype(np.float32)
    for i in range(len(seen.z)):
        px, py, facing = np.float32(seen.z[i].real), np.float32(seen.z[i].imag), FACING * size**2 * seen.normals[i]
        fx, fy, least = np.float32(facing.real), np.float32(facing.imag), np.float32(np.inf)
        for k in range(len(x)):
            cost = (x[k] - px) * (x[k] - px) + (y[k] - py) * (y[k] - py) - nx[k] * fx - ny[k] * fy
            if cost < least:
                least, nearest[i] = cost, k


@kernel
def choose_breaks(margin: np.ndarray, broken: np.ndarray, seen: Seen, is_break: np.ndarray) -> float:
    """The best total of each point's score as margin or as break, less the switches. Sets `is_break`."""
    count, best = len(margin), -np.inf
    came_from_break = np.empty((count, 2), np.bool_)
    # A closed curve ends in the state that it began in. Beyond an open curve's ends there is margin.
    for begins_broken in range(1 + seen.closed):
        on, off = (-np.inf, 0.0) if begins_broken else (0.0, -np.inf)
        for i in range(count):
            switch = seen.switches[i]
            came_from_break[i, 0], came_from_break[i, 1] = off - switch > on, off > on - switch
            on, off = max(on, off - switch) + margin[i], max(off, on - switch) + broken[i]
        total = off if begins_broken else on
        if total > best:
            best, state = total, begins_broken
            for i in range(count - 1, -1, -1):
                is_break[i] = state
                state = int(came_from_break[i, state])
    return best


@kernel
def fit(seen: Seen, variation: Variation, pose: np.ndarray, blurs: np.ndarray, found: Placing) -> float:
    """Improve `pose`, a similarity's (factor, shift), with a round for each of `blurs`, which widen the deviations.

    Gives the log posterior of the last round, which moves nothing.
    """
    mean, modes, deviations = variation
    outline, is_break, nearest, precision = found
    count, unknowns = len(seen.z), len(precision)
    coefficients, normals, slope = np.zeros(unknowns - POSE), np.empty_like(outline), np.empty(unknowns)
    offsets, weights, margin, broken = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for round, blur in enumerate(blurs):
        size = abs(pose[0])
        for k in range(len(mean)):
            point = mean[k]
            for mode in range(len(coefficients)):
                point += modes[k, mode] * coefficients[mode]
            outline[k] = pose[0] * point + pose[1]
        for k in range(len(mean)):
            normals[k] = _normal(outline, k)
        _pair(seen, outline, normals, size, nearest)
        for i, k in enumerate(nearest):
            apart, deviation = (seen.z[i] - outline[k]) * normals[k].conjugate(), deviations[k] * size * blur
            spacing = outline[(k + 1) % len(mean)] - outline[k - 1]
            aside = max(abs(apart.imag) - 0.3 * np.sqrt(spacing.real**2 + spacing.imag**2), 0)
            misfit, turned = (apart.real**2 + aside**2) / deviation**2, 1 - (normals[k] / seen.normals[i]).real
            margin[i] = -WEIGHT * (np.log(2.6 * deviation * (1 + misfit / FREEDOM) ** 2) + turned)
            outside = OUTSIDE * min(max(apart.real / deviation, 0), 6)
            broken[i] = -WEIGHT * (np.log(BREAK_WIDTH) + outside + seen.break_costs[i])
            offsets[i], weights[i] = apart.real, WEIGHT * (FREEDOM + 1) / (FREEDOM + misfit) / deviation**2
        score = choose_breaks(margin, broken, seen, is_break) - (coefficients**2).sum() / 2
        centre, rows = outline.mean(), np.zeros((count, unknowns))
        for i, k in enumerate(nearest):
            inward, root = normals[k].conjugate(), np.sqrt(weights[i]) * (not is_break[i])
            spoke, offsets[i] = (outline[k] - centre) * inward, offsets[i] * root
            rows[i, 0], rows[i, 1] = root * spoke.real, -root * spoke.imag
            rows[i, 2], rows[i, 3] = root * normals[k].real, root * normals[k].imag
            for mode in range(len(coefficients)):
                rows[i, POSE + mode] = root * (modes[k, mode] * pose[0] * inward).real
        precision[:], slope[:] = rows.T @ rows, offsets @ rows
        for unknown in range(unknowns):
            precision[unknown, unknown] += DAMPING if unknown < POSE else 1
        if round < len(blurs) - 1:
            slope[POSE:] -= coefficients
            step = np.linalg.solve(precision, slope)
            factor = 1 + complex(step[0], step[1])
            pose[0], pose[1] = pose[0] * factor, (pose[1] - centre) * factor + centre + complex(step[2], step[3])
            coefficients += step[POSE:]
    return score


@kernel
def screen(seen: Seen, variation: Variation, poses: np.ndarray, blurs: np.ndarray, found: Placing) -> np.ndarray:
    """Fit each of `poses` in turn, with `found` to work in. Gives their scores, and the areas of their outlines."""
    results, outline = np.zeros((2, len(poses))), found.outline
    for index in range(len(poses)):
        results[0, index] = fit(seen, variation, poses[index], blurs, found)
        for k in range(len(outline)):
            results[1, index] += (outline[k - 1].conjugate() * outline[k]).imag / 2
    return results


@kernel
def distinct_poses(
    correlations: np.ndarray, windows: np.ndarray, arcs: np.ndarray, sizes: tuple[float, float], count: int
) -> np.ndarray:
    """Up to `count` unlike (factor, shift) that lay an arc well on a window, of a size within `sizes`.

    Each row of `windows` and `arcs` is a centre and a norm, and `correlations` are of their centred, unit forms.
    """
    misfit = np.empty(correlations.shape, np.float32)
    for window in range(len(windows)):
        total, scale = 0.0, windows[window, 1].real
        for arc in range(len(arcs)):
            square = correlations[window, arc].real ** 2 + correlations[window, arc].imag ** 2
            total += 1 - square
            allowed = (sizes[0] * arcs[arc, 1].real) ** 2 < square * scale**2 < (sizes[1] * arcs[arc, 1].real) ** 2
            misfit[window, arc] = 1 - square if allowed else 1e9
        # A plain window fits everywhere, so its fit says less.
        misfit[window] /= np.sqrt(total / len(arcs) + 1e-9)
    flat, poses, found = misfit.ravel(), np.empty((count, 2), np.complex128), 0
    shortlist = np.flatnonzero(flat <= min(np.partition(flat[::7], 6 * count)[6 * count], 1e8))
    for entry in shortlist[np.argsort(flat[shortlist])]:
        window, arc = divmod(entry, len(arcs))
        factor = correlations[window, arc] * windows[window, 1] / arcs[arc, 1]
        shift, is_new = windows[window, 0] - factor * arcs[arc, 0], found < count
        for other in range(found * is_new):
            is_new &= abs(factor - poses[other, 0]) + abs(shift - poses[other, 1]) > 0.25 * abs(factor)
        if is_new:
            poses[found, 0], poses[found, 1], found = factor, shift, found + 1
    return poses[:found]
