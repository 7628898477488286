"""Which spans a chart holds: a decomposition family (§6.2), narrowed to each symbol's band of lengths."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapegram.errors import LimitError
from shapegram.kernels.chart_plan import CELL, STEP, USE, Plan
from shapegram.kernels.lanes import WIDTH

MAX_CHART_ENTRIES = 400_000_000
MAX_USES = 3_000_000
APPLICATIONS_PER_BATCH = 300_000_000


class BandedRules(NamedTuple):
    """The binary rules of a grammar, and the fewest and the most segments that each symbol is tried on."""

    parent: np.ndarray
    left: np.ndarray
    right: np.ndarray
    shortest: np.ndarray
    longest: np.ndarray


@dataclass(frozen=True)
class Layout:
    plan: Plan
    size: int  # Of the chart, in entries.
    point_index: np.ndarray  # The points of every level, in the order that the kernels read them.
    whole: np.ndarray  # For each symbol, its cell that spans the whole signal, or -1.
    applications: np.ndarray  # For each step, how many rule applications it takes.

    @property
    def nbytes(self) -> int:
        return self.plan.cells.nbytes + self.plan.uses.nbytes + self.plan.steps.nbytes + self.point_index.nbytes

    @cached_property
    def segments(self) -> int:
        return int(self.plan.steps["segments"][0])

    @cached_property
    def widest(self) -> int:
        return int(self.plan.steps["length"].max())

    @cached_property
    def whole_entries(self) -> np.ndarray:
        """(symbols, starts): where the `whole` cells are in the chart, or -1."""
        rows = np.append(self.plan.cells["row"], 0)[self.whole, None]
        return np.where(self.whole[:, None] < 0, -1, rows + np.arange(self.plan.steps["starts"][-1]))

    @cached_property
    def batches(self) -> list[tuple[int, int]]:
        """Runs of steps that each take a fraction of a second, since a running kernel hears no cancel."""
        ends = np.flatnonzero(np.diff(np.cumsum(self.applications) // APPLICATIONS_PER_BATCH)) + 1
        return list(pairwise([0, *ends.tolist(), len(self.applications)]))


def level_sizes(segments: int, flexibility: int | None) -> list[int]:
    """How many segments each level has. Each keeps every other point of the last, and the end (Theorem 6.4.1)."""
    sizes = [segments]
    while flexibility is not None and sizes[-1] > flexibility:
        sizes.append(-(-sizes[-1] // 2))
    return sizes


def longest_yields(parent: np.ndarray, left: np.ndarray, right: np.ndarray, symbols: int, cap: int) -> np.ndarray:
    """For each symbol, an upper bound on how many segments it can derive, at most `cap`."""
    longest = np.ones(symbols, np.int64)
    for _ in range(64):
        grown = longest.copy()
        np.maximum.at(grown, parent, np.minimum(longest[left] + longest[right], cap))
        if (grown == longest).all():
            return longest
        longest = grown
    return np.where(np.bincount(parent, minlength=symbols), cap, 1)


def lay_out(rules: BandedRules, segments: int, *, closed: bool, flexibility: int | None = None) -> Layout:
    """Plan a chart. `flexibility` is the sparse family's k, rounded up to be even; None is the complete family."""
    widest = segments if flexibility is None else flexibility + flexibility % 2
    sizes = np.array(level_sizes(segments, widest))
    spans = np.minimum(sizes, widest)
    stride = (sizes + closed * spans + 3 * WIDTH) // WIDTH * WIDTH + WIDTH // 2  # Odd in cache lines.
    unit = 1 << np.arange(len(sizes))[:, None]
    low, high = -(-rules.shortest // unit), np.minimum(-(-rules.longest // unit), spans[:, None])
    lengths = np.maximum(high - low + 1, 0)
    size = int(lengths.sum(axis=1) @ stride)
    if size > MAX_CHART_ENTRIES or lengths[:, rules.parent].sum() > MAX_USES:
        raise LimitError(
            f"parsing {segments:,} segments with {len(rules.parent):,} rules needs a chart past the limit of "
            f"{MAX_CHART_ENTRIES:,} entries or {MAX_USES:,} uses of rules; lower the flexibility or the resolution"
        )
    bands = _Bands(low, high, (np.cumsum(lengths) - lengths.ravel()).reshape(low.shape) - low)
    steps = _steps(sizes, spans, stride, closed)
    cells = _cells(bands, steps, np.cumsum(spans) - spans)
    uses, use_cell = _uses(rules, bands, cells, steps)
    schedule = np.argsort(cells["step"], kind="stable")
    steps["first_cell"], steps["end_cell"] = _runs(cells["step"], len(steps))
    use_step, splits = cells["step"][use_cell], uses["end_split"] - uses["first_split"]
    steps["first_split"] = steps["length"]
    np.minimum.at(steps["first_split"], use_step, uses["first_split"])
    np.maximum.at(steps["end_split"], use_step, uses["end_split"])
    points = [np.arange(count) for count in stride]
    points = [at % m if closed else np.minimum(at, m) for at, m in zip(points, sizes, strict=True)]
    return Layout(
        plan=Plan(steps, schedule, cells, uses, closed),
        size=size,
        point_index=np.concatenate([np.minimum(at << level, segments) for level, at in enumerate(points)]),
        whole=bands.cell(len(sizes) - 1, np.arange(low.shape[1]), sizes[-1]),
        applications=np.bincount(use_step, splits, len(steps)) * steps["starts"],
    )


class _Bands(NamedTuple):
    """Each of shape (levels, symbols). A cell's index is `origin` plus its length."""

    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray

    def cell(self, level: np.ndarray | int, symbol: np.ndarray, length: np.ndarray) -> np.ndarray:
        held = (np.asarray(level) >= 0) & (self.low[level, symbol] <= length) & (length <= self.high[level, symbol])
        return np.where(held, self.origin[level, symbol] + length, -1)


def _ranges(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, value) with low[i] <= value <= high[i], in order."""
    counts = np.maximum(high - low + 1, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (low + counts - np.cumsum(counts))[owner]


def _runs(owner: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each owner's entries begin and end once they are sorted by owner."""
    sizes = np.bincount(owner, minlength=count)
    return np.cumsum(sizes) - sizes, np.cumsum(sizes)


def _steps(sizes: np.ndarray, spans: np.ndarray, stride: np.ndarray, closed: bool) -> np.ndarray:
    level, length = _ranges(np.ones_like(spans), spans)
    steps = np.zeros(len(level), STEP)
    steps["level"], steps["length"], steps["stride"] = level, length, stride[level]
    steps["derived"] = length > np.where(level, spans[0] // 2, 1)
    steps["segments"], steps["finer_segments"] = sizes[level], sizes[level - 1]
    steps["starts"] = sizes[level] if closed else sizes[level] - length + 1
    steps["points"] = (np.cumsum(stride) - stride)[level]
    return steps


def _cells(bands: _Bands, steps: np.ndarray, first_step: np.ndarray) -> np.ndarray:
    owner, length = _ranges(bands.low.ravel(), bands.high.ravel())
    level, symbol = np.divmod(owner, bands.low.shape[1])
    cells = np.zeros(len(owner), CELL)
    cells["symbol"], cells["step"] = symbol, first_step[level] + length - 1
    stride = steps["stride"][cells["step"]]
    cells["row"] = np.cumsum(stride) - stride
    cells["finer"] = bands.cell(level - 1, symbol, 2 * length)
    cells["finer_short"] = bands.cell(level - 1, symbol, 2 * length - 1)
    return cells


def _uses(rules: BandedRules, bands: _Bands, cells: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The uses and each one's cell. Also tells the cells which uses are theirs, and how far they are read."""
    owner, length = _ranges(bands.low[:, rules.parent].ravel(), bands.high[:, rules.parent].ravel())
    level, rule = np.divmod(owner, max(len(rules.parent), 1))
    left, right = (level, rules.left[rule]), (level, rules.right[rule])
    first = np.maximum(bands.low[left], length - bands.high[right])
    last = np.minimum(bands.high[left], length - bands.low[right])
    cell = bands.origin[level, rules.parent[rule]] + length
    uses = np.zeros(len(rule), USE)
    uses["rule"], uses["first_split"], uses["end_split"] = rule, first, last + 1
    uses["left"], uses["right"] = bands.origin[left] + first, bands.origin[right] + length - first
    kept = np.flatnonzero((first <= last) & (steps["derived"][cells["step"][cell]] == 1))
    kept = kept[np.argsort(cell[kept], kind="stable")]
    cells["first_use"], cells["end_use"] = _runs(cell[kept], len(cells))
    reach = np.zeros_like(bands.low)
    np.maximum.at(reach, (level[kept], rules.right[rule[kept]]), last[kept])
    step = steps[cells["step"]]
    cells["reach"] = np.minimum(reach[step["level"], cells["symbol"]], step["segments"] - step["length"])
    return uses[kept], cell[kept]
