import numpy as np

from shapegram.detection.keypoints.triplets import Triplets, junction_tree
from shapegram.kernels.junction_tree import is_junction_tree

PLACES = np.array([0, 4, 2 + 3j, 6 + 4j, -1 + 5j, 3 - 4j, 9])


def test_the_tree_holds_every_node_once():
    order, parents = junction_tree(PLACES)
    assert sorted(order) == list(range(len(PLACES)))
    assert is_junction_tree(parents)


def test_triplets_ignore_a_similarity_but_not_a_distortion():
    order, parents = junction_tree(PLACES)
    places = PLACES[order]
    noise = np.random.default_rng(0).normal(0, 0.2, (30, len(places), 2)) @ [1, 1j]
    triplets = Triplets.fit(parents, places, places + noise, np.ones(30))

    def score(z):
        return triplets.scores(z[:, None]).sum()

    assert np.isclose(score(places * (2 - 3j) + 7j), score(places))
    assert score(places.real + 2j * places.imag) < score(places) - 5
