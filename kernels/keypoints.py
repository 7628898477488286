"""SIFT descriptors on a lattice, and the votes of a constellation's nodes for its pose.

A pyramid is stored flat. Row l of `levels` is (first site, rows, columns), and a level's sites are in row order.
"""

import numpy as np

from shapegram.kernels.jit import kernel

SIDE = 4  # A descriptor is SIDE × SIDE cells.


@kernel
def _pool(magnitude: np.ndarray, turn: np.ndarray, cell: int, margin: int, cells: np.ndarray) -> None:
    bins = cells.shape[2]
    for y in range(magnitude.shape[0]):
        down = (y + 0.5) / cell + margin - 0.5
        row = int(down)
        down -= row
        for x in range(magnitude.shape[1]):
            if magnitude[y, x] == 0:
                continue
            across = (x + 0.5) / cell + margin - 0.5
            column = int(across)
            across -= column
            share = turn[y, x] * bins
            low = int(share)
            share -= low
            low = low if low < bins else 0
            high = low + 1 if low + 1 < bins else 0
            for i in range(2):
                for j in range(2):
                    weight = magnitude[y, x] * (down if i else 1 - down) * (across if j else 1 - across)
                    cells[row + i, column + j, low] += weight * (1 - share)
                    cells[row + i, column + j, high] += weight * share


def pool_gradients(magnitude: np.ndarray, turn: np.ndarray, *, cell: int, bins: int, margin: int) -> np.ndarray:
    """Trilinear histograms (rows, columns, bins) of gradient directions, with `margin` more cells on every side.

    `turn` is each pixel's direction in [0, 1], and a cell is `cell` pixels wide.
    """
    if margin < 1 or magnitude.shape != turn.shape or not 0 <= turn.min() <= turn.max() <= 1:
        raise ValueError("Pooling needs a margin, and a direction in [0, 1] for each pixel.")
    rows, columns = (-(-side // cell) + 2 * margin for side in magnitude.shape)
    cells = np.zeros((rows, columns, bins), np.float32)
    _pool(np.ascontiguousarray(magnitude, np.float32), np.ascontiguousarray(turn, np.float32), cell, margin, cells)
    return cells


@kernel
def _describe(cells: np.ndarray, starts: np.ndarray, strides: np.ndarray, floor: float, out: np.ndarray) -> None:
    run = out.shape[1] // SIDE
    for k in range(len(starts)):
        descriptor = out[k]
        for i in range(SIDE):
            source, target = cells[starts[k] + i * strides[k] :], descriptor[i * run :]
            for j in range(run):
                target[j] = source[j]
        energy = np.float32(floor)
        for j in range(len(descriptor)):
            energy += descriptor[j] * descriptor[j]
        scale = np.float32(1) / np.sqrt(energy)
        for j in range(len(descriptor)):
            descriptor[j] *= scale


def describe(cells: np.ndarray, levels: np.ndarray, sites: np.ndarray, floor: float) -> np.ndarray:
    """The windows of `cells` (sites, bins) whose first cells are `sites`, each over √(its energy + `floor`)."""
    bins = cells.shape[1]
    sites = np.asarray(sites, np.int64)
    columns = levels[np.searchsorted(levels[:, 0], sites, "right") - 1, 2].astype(np.int64)
    if len(sites) and (sites.min() < 0 or (sites + (SIDE - 1) * (columns + 1)).max() >= len(cells)):
        raise ValueError("A window lies outside the pyramid.")
    out = np.empty((len(sites), SIDE * SIDE * bins), np.float32)
    _describe(np.ascontiguousarray(cells, np.uint8).ravel(), sites * bins, columns * bins, float(floor), out)
    return out


@kernel
def _spread(source: np.ndarray, step: int, slack: np.float32, out: np.ndarray) -> None:
    before, here, after, target = source, source[step:], source[2 * step :], out[step:]
    for i in range(len(source) - 2 * step):
        side = (before[i] if before[i] > after[i] else after[i]) - slack
        target[i] = here[i] if here[i] > side else side
    for i in range(step):
        last = len(source) - 1 - i
        out[i], out[last] = max(source[i], source[i + step] - slack), max(source[last], source[last - step] - slack)


@kernel
def _vote(
    gains: np.ndarray, sites: np.ndarray, levels: np.ndarray, nodes: np.ndarray, slack: np.ndarray, totals: np.ndarray
) -> None:
    field, wide = np.empty(totals.shape[1], np.float32), np.empty(totals.shape[1], np.float32)
    for n in range(len(nodes)):
        gain, total, down, across = gains[n], totals[nodes[n, 0]], nodes[n, 1], nodes[n, 2]
        for i in range(len(field)):
            field[i] = 0
        for k in range(len(sites)):
            field[sites[k]] = gain[k] if gain[k] > 0 else 0
        _spread(field, 1, slack[n], wide)
        for level in range(len(levels)):
            first, rows, columns = levels[level, 0], levels[level, 1], levels[level, 2]
            _spread(wide[first : first + rows * columns], columns, slack[n], field[first:])
            for row in range(max(0, -down), min(rows, rows - down)):
                # Unsigned indices cannot wrap around, which lets the loop use vectors.
                target = np.uint64(first + row * columns + max(0, -across))
                source = np.uint64(first + (row + down) * columns + max(0, across))
                for j in range(np.uint64(max(columns - abs(across), 0))):
                    total[target + j] += field[source + j]


def vote(gains: np.ndarray, sites: np.ndarray, levels: np.ndarray, nodes: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """The score (constellations, all sites) of each constellation with its origin at each site.

    Row n of `nodes` is (constellation, rows down, columns across). The node earns gains[n, k] on the keypoint at
    sites[k], less slack[n] for a step of one row and again for one column, or nothing if it is missing.
    A level has at least three rows, and its outermost columns must hold no keypoints.
    """
    count = int(levels[-1, 0] + levels[-1, 1] * levels[-1, 2])
    if gains.shape != (len(nodes), len(sites)) or len(slack) != len(nodes) or sites.max(initial=0) >= count:
        raise ValueError(f"Gains of shape {gains.shape} do not fit the nodes and the sites.")
    nodes = np.ascontiguousarray(nodes, np.int64)
    totals = np.zeros((nodes[:, 0].max() + 1, count), np.float32)
    _vote(
        np.ascontiguousarray(gains, np.float32),
        np.ascontiguousarray(sites, np.uint32),
        np.ascontiguousarray(levels, np.int64),
        nodes,
        np.ascontiguousarray(slack, np.float32),
        totals,
    )
    return totals
