from itertools import pairwise

import numpy as np
import pytest

from benchmarks.arms import armed
from shapegram.geometry.triangles import shape_of
from shapegram.learning.constituents import cheapest_decomposition, natural_decomposition, optimal_decomposition


def every_tree(start, end):
    if end - start < 2:
        yield []
    for middle in range(start + 1, end):
        for left in every_tree(start, middle):
            yield from ([(start, middle, end), *left, *right] for right in every_tree(middle, end))


def spans(decomposition, points):
    return {(a % points, b % points) for cut in decomposition for a, b in pairwise(cut)}


@pytest.mark.parametrize("closed", [False, True])
def test_the_cheapest_tree_is_that_of_enumeration(closed):
    table = np.random.default_rng(0).random((7, 7, 7))

    def cost(a, b, c):
        return table[a % 7, b % 7, c % 7]

    segments = 6 + closed
    trees = [tree for start in range(7 if closed else 1) for tree in every_tree(start, start + segments)]
    found = cheapest_decomposition(cost, segments, closed)
    assert sum(cost(*cut) for cut in found) == pytest.approx(min(sum(cost(*cut) for cut in tree) for tree in trees))


@pytest.mark.parametrize("shift", [0, 1, 5])
def test_each_arm_is_a_natural_constituent_wherever_the_curve_starts(shift):
    arms = (0, 1, 1, 0, 1, 0, 0, 1)
    z = np.roll(armed(arms, np.random.default_rng(0)).z, shift)
    notches = (shift + np.cumsum([0, *(2 + square for square in arms)])) % len(z)
    assert set(pairwise(notches.tolist())) <= spans(natural_decomposition(z, True), len(z))


def test_a_spike_on_an_open_curve_is_a_natural_constituent():
    z = np.array([0, 1, 2, 3, 4, 5, 5.2 + 3j, 5.5, 7, 8])
    assert (5, 7) in spans(natural_decomposition(z, False), len(z))


def test_the_optimal_tree_keeps_a_jointed_limb_together():
    rng = np.random.default_rng(0)
    z = np.tile(np.exp(2j * np.pi * np.arange(9) / 9), (30, 1))
    z[:, [2, 6]] += rng.normal(0, 0.2, (30, 2)) + 1j * rng.normal(0, 0.2, (30, 2))
    z[:, 3:6] = z[:, [2]] + (z[:, [6]] - z[:, [2]]) * np.array([0.1 - 1j, 0.5 - 2j, 0.9 - 1j])
    z += rng.normal(0, 0.002, z.shape)
    found = optimal_decomposition(z * np.exp(1j * rng.random((30, 1))), True)
    limb = [cut for cut in found if {index % 9 for index in cut} & {3, 4, 5}]
    assert len(limb) == 3
    assert all(shape_of(*z[:, np.array(cut) % 9].T).std(axis=0).max() < 0.01 for cut in limb)
