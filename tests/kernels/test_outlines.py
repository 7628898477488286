from itertools import combinations, pairwise

import numpy as np
import pytest

from shapegram.kernels.outlines import best_subset, untangle
from tests.library.made_up import crossings


def objective(z, chosen, evenness):
    ideal = (len(z) - 1) / (len(chosen) - 1)
    chords = [(z[a : b + 1], np.linspace(z[a], z[b], b - a + 1)) for a, b in pairwise(chosen)]
    return sum((abs(arc - line) ** 2).sum() + evenness * (len(arc) - 1 - ideal) ** 2 for arc, line in chords)


@pytest.mark.parametrize("seed", range(5))
def test_the_subset_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    z, chosen = np.cumsum(rng.normal(size=13) + 1j * rng.normal(size=13)), np.empty(5, np.int64)
    best_subset(z, 0.3, chosen)
    assert tuple(chosen) == min(
        ((0, *c, 12) for c in combinations(range(1, 12), 3)), key=lambda c: objective(z, c, 0.3)
    )


@pytest.mark.parametrize("seed", range(5))
def test_untangling_keeps_the_points_and_leaves_no_crossing(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=15) + 1j * rng.normal(size=15)
    ring = np.append(z, z[0])
    assert crossings(z) > 0
    assert untangle(ring, 1000) > 0
    assert crossings(ring[:-1]) == 0
    assert set(ring) == set(z)
