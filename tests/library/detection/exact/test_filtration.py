"""Filtration parsing on a problem that has nothing to do with pictures: random rules over small integers."""

import numpy as np
import pytest

from shapegram.detection.exact import filtration
from shapegram.detection.exact.filtration import lightest_derivation
from shapegram.errors import LimitError

GROUPS, SIZE = 5, 64


class Listed:
    """Rules written out as (group, statement, cost, antecedents). Coarsening drops a statement's lowest bit."""

    groups = GROUPS

    def __init__(self, rules, size):
        self.rules, self.size = rules, size

    def coarsened(self):
        rules = [(g, s // 2, cost, [(h, t // 2) for h, t in below]) for g, s, cost, below in self.rules]
        return Listed(rules, self.size // 2)

    def preimage(self, coarse):
        return 2 * coarse[:, None] + np.arange(2)

    def totals(self, group, chart):
        known = {(g, s): cost for g, own in enumerate(chart[:group]) for s, cost in zip(own.ids, own.cost, strict=True)}
        for g, statement, cost, below in self.rules:
            if g == group and all(one in known for one in below):
                yield statement, cost + sum(known[one] for one in below), below, known

    def derive(self, group, ids, ceilings, chart):
        costs = np.full(self.size, np.inf, np.float32)
        for statement, total, _, _ in self.totals(group, chart):
            costs[statement] = min(costs[statement], total)
        return costs[ids]

    def pass_contexts(self, group, bound, chart):
        contexts = dict(zip(chart[group].ids, chart[group].context, strict=True))
        for statement, total, below, known in self.totals(group, chart):
            for g, s in below:
                at = chart[g].ids == s
                chart[g].context[at] = min(
                    chart[g].context[at][0], contexts.get(statement, np.inf) + total - known[g, s]
                )

    def antecedents(self, group, statement, chart):
        return min((total, below) for s, total, below, _ in self.totals(group, chart) if s == statement)[1]


def random_levels(seed):
    rng = np.random.default_rng(seed)
    rules = [(0, s, rng.normal(0, 3), []) for s in range(SIZE)]
    for group in rng.integers(1, GROUPS, 300):
        below = [(int(rng.integers(group)), int(rng.integers(SIZE))) for _ in range(rng.integers(1, 3))]
        rules.append((int(group), int(rng.integers(SIZE)), rng.normal(0, 3), below))
    levels = [Listed(rules, SIZE)]
    for _ in range(3):
        levels.insert(0, levels[0].coarsened())
    return levels


def exhaustive(rules):
    costs = {}
    for group, statement, cost, below in sorted(rules, key=lambda rule: rule[0]):
        total = cost + sum(costs.get(one, np.inf) for one in below)
        costs[group, statement] = min(costs.get((group, statement), np.inf), total)
    return min(cost for (group, _), cost in costs.items() if group == GROUPS - 1)


def weight(step, rules):
    below = [(one.group, one.statement) for one in step.antecedents]
    own = min(cost for g, s, cost, antecedents in rules if (g, s, antecedents) == (step.group, step.statement, below))
    return own + sum(weight(one, rules) for one in step.antecedents)


@pytest.mark.parametrize("seed", range(25))
def test_the_exhaustive_optimum_is_found(seed, monkeypatch):
    monkeypatch.setattr(filtration, "LIFT_WIDTH", 1 + seed % 5)
    levels = random_levels(seed)
    found = lightest_derivation(levels)
    assert found.cost == pytest.approx(exhaustive(levels[-1].rules), abs=1e-4)
    assert weight(found.derivation, levels[-1].rules) == pytest.approx(found.cost, abs=1e-4)


def test_inadmissible_bounds_examine_less_and_never_beat_the_optimum():
    saved = 0
    for levels in map(random_levels, range(8)):
        exact, rough = lightest_derivation(levels), lightest_derivation(levels, admissible=False)
        assert weight(rough.derivation, levels[-1].rules) == pytest.approx(rough.cost, abs=1e-4)
        assert rough.cost >= exact.cost - 1e-4
        saved += sum(exact.examined) - sum(rough.examined)
    assert saved > 0


def test_nothing_is_found_under_a_ceiling_below_the_optimum():
    levels = random_levels(0)
    optimum = exhaustive(levels[-1].rules)
    assert lightest_derivation(levels, -1e6).derivation is None
    assert lightest_derivation(levels, optimum - 0.01).derivation is None
    assert lightest_derivation(levels, optimum + 0.01).cost == pytest.approx(optimum, abs=1e-4)


def test_too_many_statements_are_refused(monkeypatch):
    monkeypatch.setattr(filtration, "MAX_STATEMENTS", 20)
    with pytest.raises(LimitError, match="limit of 20 statements"):
        lightest_derivation(random_levels(0))
