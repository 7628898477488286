import numpy as np
import pytest

from shapegram.errors import LimitError
from shapegram.grammar.plan import BandedRules, lay_out, longest_yields
from tests.library.naive import sparse_family

CASES = [(n, k, closed) for n in (5, 16, 37, 101) for k in (8, 16) for closed in (False, True)]


def planned_family(n, k, closed):
    """Every decomposition that the plan holds for X → X X, in the indices of the whole signal."""
    zero = np.zeros(1, int)
    plan = lay_out(BandedRules(zero, zero, zero, zero + 1, zero + n), n, closed=closed, flexibility=k).plan
    family = set()
    for cell in plan.cells:
        step = plan.steps[cell["step"]]
        for use in plan.uses[cell["first_use"] : cell["end_use"]]:
            for split in range(use["first_split"], use["end_split"]):
                laps, at = np.divmod(np.arange(step["starts"])[:, None] + [0, split, step["length"]], step["segments"])
                family |= set(map(tuple, (laps * n + (at << step["level"])).tolist()))
    return family


def middles_of_reachable_spans(family, n):
    middles = {}
    for a, b, c in family:
        middles.setdefault((a, c), []).append(b)
    reached, pending = {}, [span for span in middles if span[1] - span[0] == n]
    while pending:
        a, c = pending.pop()
        a, c = a % n, c - a + a % n
        if (a, c) not in reached:
            reached[a, c] = middles.get((a, c), [])
            pending += [span for b in reached[a, c] for span in ((a, b), (b, c))]
    return reached


@pytest.mark.parametrize(("n", "k", "closed"), CASES)
def test_the_family_is_the_theorems_and_within_its_size(n, k, closed):
    family = planned_family(n, k, closed)
    assert family == sparse_family(n, k, closed)
    assert len(family) <= 2 * n * k**2


@pytest.mark.parametrize(("n", "k", "closed"), CASES)
def test_the_family_is_flexible(n, k, closed):
    """Within 1/k of the span, as the theorem has it, except beside the span's ends, which are no midpoints."""
    for (a, c), middles in middles_of_reachable_spans(planned_family(n, k, closed), n).items():
        for wanted in range(a + 1, c):
            assert min(abs(wanted - b) for b in [a, *middles, c]) <= (c - a) / k
            assert min(abs(wanted - b) for b in middles) < 2 * (c - a) / k


@pytest.mark.parametrize(("n", "k", "closed"), CASES)
def test_the_family_is_complete(n, k, closed):
    spans = np.array(list(middles_of_reachable_spans(planned_family(n, k, closed), n)))
    spans = np.vstack([spans, spans + n, spans - n])
    for i in range(n):
        for j in range(i + 1, i + n if closed else n + 1):
            assert abs(spans - [i, j]).max(axis=1).min() < 2 / k * (j - i)


def test_with_k_past_the_length_the_family_holds_every_decomposition():
    assert planned_family(12, 12, False) == planned_family(12, None, False)
    assert len(planned_family(12, None, False)) == 13 * 12 * 11 // 6


def test_yields_are_bounded_unless_a_symbol_recurs():
    parent, left, right = np.array([[0, 1, 3], [1, 2, 2], [2, 2, 3]])
    assert longest_yields(parent[:2], left[:2], right[:2], 3, 1000).tolist() == [3, 2, 1]
    assert longest_yields(parent, left, right, 4, 1000)[3] == 1000


def test_a_chart_past_the_limit_is_refused_before_it_is_made():
    zero = np.zeros(1, int)
    with pytest.raises(LimitError, match="lower the flexibility"):
        lay_out(BandedRules(zero, zero, zero, zero + 1, zero + 10**5), 10**5, closed=False)
