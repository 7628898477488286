import numpy as np
import pytest
from scipy.spatial import procrustes

from shapegram.geometry.curve import as_pairs
from shapegram.geometry.procrustes import aligned, mean_shape, preshapes, procrustes_distances, rotation, similarity

SHAPE, NOISE = np.random.default_rng(0).normal(size=(2, 20, 2)) @ [1, 1j]


def test_a_similarity_is_recovered():
    assert similarity(SHAPE, SHAPE * (2 - 1j) + 5) == pytest.approx(2 - 1j)
    assert rotation(SHAPE - SHAPE.mean(), SHAPE * 3j + 5) == pytest.approx(1j)


def test_distances_are_scipys_from_any_start():
    other = (SHAPE + 0.2 * NOISE) * (1 + 2j)
    expected = procrustes(as_pairs(SHAPE), as_pairs(other))[2]
    for closed, given in (False, other), (True, np.roll(other, 7)):
        assert procrustes_distances(preshapes(SHAPE[None]), preshapes(given[None]), closed) == pytest.approx(expected)


def test_the_mean_of_turned_copies_is_the_shape_the_way_up_that_most_are():
    copies = SHAPE * np.exp([[0.2j], [0], [-0.2j]]) * [[1], [5], [2]]
    assert mean_shape(copies) == pytest.approx(preshapes(SHAPE) * 20**0.5)
    assert aligned(copies, SHAPE) == pytest.approx(np.tile(preshapes(SHAPE), (3, 1)))
