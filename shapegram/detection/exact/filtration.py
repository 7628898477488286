"""Filtration parsing (§4.1): the lightest derivation, found coarse to fine with admissible bounds.

A problem comes as a list of levels, coarsest first. No rule of a coarse level may cost more than the finest rules
that map to it. Then cost + context of a coarse statement is a lower bound for every derivation through the statements
that map to it, and once that exceeds the cost of a known derivation they can all be deleted (Theorem 4.1.12).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from shapegram.errors import LimitError

LIFT_WIDTH = 150  # The statements of a group, on average, that a lift follows down from each level.
ROUNDING = 2e-3  # Costs are float32, and a bound must not lose the optimum to rounding.
TRUST = 0.5  # The share of the gap between the bounds that inadmissible pruning keeps.
MAX_STATEMENTS = 80_000_000


@dataclass
class Statements:
    """The surviving statements of a group, with the cost of each and a lower bound on the cost of its context."""

    ids: np.ndarray
    cost: np.ndarray
    context: np.ndarray

    def within(self, bound: float) -> "Statements":
        through = self.cost + self.context
        kept = np.flatnonzero((through <= bound) & (through < np.inf))
        return Statements(self.ids[kept], self.cost[kept], self.context[kept])


Chart = list[Statements]


class Level(Protocol):
    """An acyclic lightest derivation problem (§4.1.1), with its statements in groups that all levels share.

    A group's antecedents lie in earlier groups, and any statement of the last group derives the goal for nothing.
    Statements that are missing from the chart have been deleted.
    """

    @property
    def groups(self) -> int: ...

    @property
    def size(self) -> int:
        """The statements of a group are numbered from 0 up to this."""

    def preimage(self, coarse: np.ndarray) -> np.ndarray:
        """The homomorphism: a row of this level's statements for each statement of the level before."""

    def derive(self, group: int, ids: np.ndarray, ceilings: np.ndarray, chart: Chart) -> np.ndarray:
        """The least cost of each statement. One that is above its ceiling may be given as any cost above it."""

    def pass_contexts(self, group: int, bound: float, chart: Chart) -> None:
        """Lower the contexts of the group's antecedents by each of its rules that a derivation within `bound` uses."""

    def antecedents(self, group: int, statement: int, chart: Chart) -> list[tuple[int, int]]:
        """The group and number of each antecedent of the statement's lightest rule."""


class Step(NamedTuple):
    """A derivation: a statement, and a derivation of each of its antecedents."""

    group: int
    statement: int
    antecedents: list["Step"]


@dataclass
class Solution:
    """`derivation` is None when none is lighter than the ceiling. `examined` counts the statements of each level."""

    cost: float
    derivation: Step | None = None
    examined: list[int] = field(default_factory=list)


def lightest_derivation(levels: Sequence[Level], ceiling: float = np.inf, *, admissible: bool = True) -> Solution:
    """The lightest derivation that costs less than `ceiling` (Algorithm 6).

    Unless `admissible`, each coarse level is taken to cost more than it does (§4.1.6), which may lose the optimum.
    """
    best = Solution(ceiling)
    chart = _unbounded(levels[0])
    for depth, level in enumerate(levels):
        chart, examined = _inside(level, chart, best.cost + ROUNDING, refine=depth > 0)
        best.examined.append(examined)
        lowest = float(chart[-1].cost.min(initial=np.inf))
        if lowest >= best.cost:
            break
        if level is levels[-1]:
            _improve(best, level, chart)
            break
        _outside(level, chart, best.cost + ROUNDING)
        _lift(best, levels[depth + 1 :], chart)
        bound = best.cost if admissible else lowest + TRUST * (best.cost - lowest)
        chart = [group.within(bound + ROUNDING) for group in chart]
    return best


def _unbounded(level: Level) -> Chart:
    unknown = np.full(level.size, -np.inf, np.float32)
    return [Statements(np.arange(level.size, dtype=np.int32), unknown, unknown)] * level.groups


def _inside(level: Level, bounds: Chart, bound: float, *, refine: bool) -> tuple[Chart, int]:
    """Algorithm 3, on the statements of `bounds` or on those that map to them. Also, how many those were."""
    chart: Chart = []
    examined = 0
    for group, given in enumerate(bounds):
        ids, context = given.ids, given.context
        if refine:
            finer = level.preimage(ids)
            ids, context = finer.ravel(), np.repeat(context, finer.shape[1])
        cost = level.derive(group, ids, np.float32(bound) - context, chart)
        with np.errstate(invalid="ignore"):  # An underivable statement with an unbounded context is NaN, and goes.
            chart.append(Statements(ids, cost, context).within(bound))
        examined += len(ids)
        if sum(len(kept.ids) for kept in chart) > MAX_STATEMENTS:
            raise LimitError(
                f"the bounds leave more than the limit of {MAX_STATEMENTS:,} statements; "
                "use a smaller grid, a narrower range of sizes or angles, or admissible=false"
            )
    return chart, examined


def _outside(level: Level, chart: Chart, bound: float) -> None:
    """Algorithm 4, in place."""
    for group in chart:
        group.context = np.full(len(group.ids), 0 if group is chart[-1] else np.inf, np.float32)
    for index in reversed(range(len(chart))):
        chart[index] = chart[index].within(bound)
        level.pass_contexts(index, bound, chart)


def _lift(best: Solution, finer: Sequence[Level], chart: Chart) -> None:
    """Algorithm 5, following the lightest few derivations of a coarse chart, since the very lightest often misleads."""
    for level in finer:
        chart, _ = _inside(level, _lightest_few(chart), best.cost, refine=True)
        if not len(chart[-1].ids):
            return
        if level is not finer[-1]:
            _outside(level, chart, best.cost)
    _improve(best, finer[-1], chart)


def _lightest_few(chart: Chart) -> Chart:
    through = np.concatenate([group.cost + group.context for group in chart])
    width = LIFT_WIDTH * len(chart)
    if len(through) <= width:
        return chart
    bound = float(np.partition(through, width)[width])
    return [group.within(bound + ROUNDING) for group in chart]


def _improve(best: Solution, finest: Level, chart: Chart) -> None:
    def follow(group: int, statement: int) -> Step:
        return Step(group, statement, [follow(*below) for below in finest.antecedents(group, statement, chart)])

    goals = chart[-1]
    lightest = int(goals.cost.argmin())
    if goals.cost[lightest] < best.cost:
        best.cost, best.derivation = float(goals.cost[lightest]), follow(len(chart) - 1, int(goals.ids[lightest]))
