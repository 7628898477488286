"""Parsing in the plane as a lightest derivation problem, and its coarsening (§4.2.1).

A statement X(p, r) says that the part X runs from grid point p to grid point r. Each coarser grid halves the last.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import minimum_filter

from shapegram.detection.exact.filtration import Chart, Statements
from shapegram.detection.exact.grid_grammar import Part, Split
from shapegram.kernels import plane as kernels
from shapegram.kernels.lanes import WIDTH

COARSEST_SIDE = 8
CHUNK = 200_000  # The statements between two chances to cancel.
ROUNDING_VARIANCE = 1 / 6  # Of a point that is rounded to the grid, over both axes.


@dataclass(frozen=True, eq=False)
class Grid:
    """Points `spacing` fine points apart, with the least cost of a segment between any two as [py, px, qy, qx]."""

    segments: np.ndarray
    spacing: int
    heartbeat: Callable[[], None]

    @property
    def shape(self) -> tuple[int, int]:
        return self.segments.shape[:2]

    @property
    def points(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def tables(self) -> np.ndarray:
        """Room for the costs of a rule's two antecedents. It is all infinite between uses."""
        return np.full((2, self.points**2 + WIDTH), np.inf, np.float32)

    @cached_property
    def columns(self) -> np.ndarray:
        return np.r_[np.arange(self.shape[1]), np.full(WIDTH, np.inf)].astype(np.float32)

    def ends(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(ids, self.points)

    def place(self, point: np.ndarray) -> np.ndarray:
        y, x = np.divmod(point, self.shape[1])
        return x + 1j * y


def coarsened_grids(segments: np.ndarray, heartbeat: Callable[[], None] = lambda: None) -> list[Grid]:
    """The grid and its coarsenings, coarsest first. Sides are padded with unusable points until they halve evenly."""
    halvings = max(1, int(np.ceil(np.log2(max(segments.shape) / COARSEST_SIDE))))
    segments = np.pad(segments, [(0, -side % 2**halvings) for side in segments.shape], constant_values=np.inf)
    grids = [Grid(segments, 1, heartbeat)]
    for _ in range(halvings):
        for _ in range(4):
            segments = np.moveaxis(np.minimum(segments[::2], segments[1::2]), 0, -1)
        grids.append(Grid(np.ascontiguousarray(segments), 2 * grids[-1].spacing, heartbeat))
    return grids[::-1]


def plane_levels(grids: list[Grid], parts: list[Part], pose_cost: Callable[[np.ndarray], np.ndarray]) -> list["Plane"]:
    """The problem on each grid. `pose_cost` prices the complex step from the start form's first point to its second."""
    rows, columns = grids[-1].shape
    y, x = np.ogrid[1 - rows : rows, 1 - columns : columns]
    poses = pose_cost(x + 1j * y).astype(np.float32)
    levels = []
    for grid in reversed(grids):
        levels.append(Plane(grid, parts, poses))
        # A coarse step d stands for the steps from 2d − 1 to 2d + 1.
        poses = minimum_filter(poses, 3)[1::2, 1::2]
    return levels[::-1]


@dataclass(frozen=True, eq=False)
class Plane:
    """A `filtration.Level` with a group for each part. The last part is the starting form, which pays for its pose."""

    grid: Grid
    parts: list[Part]
    poses: np.ndarray

    @property
    def groups(self) -> int:
        return len(self.parts)

    @property
    def size(self) -> int:
        return self.grid.points**2

    def preimage(self, coarse: np.ndarray) -> np.ndarray:
        rows, columns = self.grid.shape
        corners = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[::2, ::2].ravel()
        square = np.array([0, 1, columns, columns + 1], np.int32)
        p, r = np.divmod(coarse, len(corners))
        points = self.grid.points
        return (corners[p] * points + corners[r])[:, None] + (square[:, None] * points + square).ravel()

    def derive(self, group: int, ids: np.ndarray, ceilings: np.ndarray, chart: Chart) -> np.ndarray:
        self.grid.heartbeat()
        part = self.parts[group]
        if part.sides:
            return self._start_costs(part, ids, chart).sum(axis=0)
        costs = self.grid.segments.ravel()[ids] + np.float32(part.line_cost)
        for split in part.splits:
            with self._loaded(chart[split.left], chart[split.right]) as below:
                for chunk in self._chunks(ids):
                    kernels.derive(self._placement(split), below, ids[chunk], ceilings[chunk], costs[chunk])
        return costs

    def pass_contexts(self, group: int, bound: float, chart: Chart) -> None:
        part, above = self.parts[group], chart[group]
        if part.sides:
            costs = self._start_costs(part, above.ids, chart)
            for index, side in enumerate(part.sides):
                table = np.full(self.size, np.inf, np.float32)
                table[above.ids] = np.delete(costs, index + 1, axis=0).sum(axis=0)
                self._lower(chart[side], table, transposed=index == 1)
        for split in part.splits:
            lowered = np.full_like(self.grid.tables, np.inf)
            with self._loaded(chart[split.left], chart[split.right]) as below:
                for chunk in self._chunks(above.ids):
                    rule = self._placement(split)
                    kernels.pass_contexts(rule, below, above.ids[chunk], above.context[chunk], float(bound), lowered)
            self._lower(chart[split.left], lowered[0], transposed=False)
            self._lower(chart[split.right], lowered[1], transposed=True)

    def antecedents(self, group: int, statement: int, chart: Chart) -> list[tuple[int, int]]:
        part, points = self.parts[group], self.grid.points
        p, r = divmod(statement, points)
        best = list(zip(part.sides, (statement, r * points + p), strict=False))
        least, totals = self.grid.segments.flat[statement] + part.line_cost, np.empty(points)
        for split in part.splits:
            kernels.price(self._placement(split), p, r, totals)
            with self._loaded(chart[split.left], chart[split.right]) as below:
                totals += below.left[p * points :][:points] + below.right[r * points :][:points]
            q = int(totals.argmin())
            if totals[q] < least:
                least, best = totals[q], [(split.left, p * points + q), (split.right, q * points + r)]
        return best

    def _start_costs(self, start: Part, ids: np.ndarray, chart: Chart) -> np.ndarray:
        """A row for the cost of each statement's pose, and one for each side: out from p to q, and perhaps back."""
        (rows, columns), (p, q) = self.grid.shape, self.grid.ends(ids)
        pose = self.poses[q // columns - p // columns + rows - 1, q % columns - p % columns + columns - 1]
        with self._loaded(chart[start.sides[0]], chart[start.sides[-1]]) as below:
            return np.stack([pose, below.left[ids], below.right[ids]][: 1 + len(start.sides)])

    def _placement(self, split: Split) -> kernels.Placement:
        """Watson's density to second order about its mode, widened by the rounding of its three points."""
        weights = np.array([1, split.midpoint, 1 - split.midpoint])
        norm, spacing = float((abs(weights) ** 2).sum()), self.grid.spacing
        play = (spacing - 1) / (2 * spacing)
        return kernels.Placement(
            width=self.grid.shape[1],
            height=self.grid.shape[0],
            columns=self.grid.columns,
            cost=float(split.cost),
            midpoint_x=split.midpoint.real,
            midpoint_y=split.midpoint.imag,
            spread=norm**2 / (3 * float(split.concentration)),
            floor=norm * ROUNDING_VARIANCE / spacing**2,
            slack=play * float((abs(weights.real) + abs(weights.imag)).sum()),
            stretch=2 * play,
        )

    @contextmanager
    def _loaded(self, left: Statements, right: Statements) -> Iterator[kernels.Antecedents]:
        tables, least = self.grid.tables, np.full((2, self.grid.points), np.inf, np.float32)
        for side, group in enumerate((left, right)):
            kernels.scatter(group.ids, group.cost, side == 1, tables[side], least[side])
        yield kernels.Antecedents(*tables, *least)
        for side, group in enumerate((left, right)):
            kernels.scatter(group.ids, np.full_like(group.cost, np.inf), side == 1, tables[side], least[side])

    def _lower(self, group: Statements, contexts: np.ndarray, *, transposed: bool) -> None:
        p, r = self.grid.ends(group.ids)
        np.minimum(group.context, contexts[r * self.grid.points + p if transposed else group.ids], out=group.context)

    def _chunks(self, ids: np.ndarray) -> Iterator[slice]:
        for first in range(0, len(ids), CHUNK):
            self.grid.heartbeat()
            yield slice(first, first + CHUNK)
