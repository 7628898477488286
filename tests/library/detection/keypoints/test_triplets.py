from types import SimpleNamespace

import numpy as np

from shapegram.detection.keypoints.triplets import Triplets, junction_tree, parse_aspect
from shapegram.detection.keypoints.voting import Constellation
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


def test_the_triplets_shapes_overrule_a_slightly_better_looking_keypoint():
    """Node 2 looks a little better one cell away, where it would bend its triangle."""
    places = PLACES[:3]
    pose = SimpleNamespace(
        observe=lambda at: (
            np.isin(at, places)[:, None] + 1.5 * (at == places[2] + 1)[:, None],
            np.ones(len(at), bool),
        ),
        lattice=SimpleNamespace(steps=np.ones(1), across=1.0),
        level=0,
    )
    nodes = Constellation(places, np.ones((3, 1)), np.zeros(3), np.ones(3))
    fitted = Triplets.fit(np.array([[0, 1]]), places, np.empty((0, 3)), np.empty(0))
    stiff, loose = (fitted._replace(concentrations=np.array([kappa])) for kappa in (1000.0, 1e-3))
    assert parse_aspect(nodes, stiff, pose).places[2] == places[2]
    assert parse_aspect(nodes, loose, pose).places[2] == places[2] + 1
