import itertools

import numpy as np
import pytest

from shapegram.kernels.junction_tree import best_states, is_junction_tree


def random_parents(nodes, rng):
    edges, parents = [(0, 1)], []
    for node in range(2, nodes):
        parents.append(edges[rng.integers(len(edges))])
        edges += [(parent, node) for parent in parents[-1]]
    return np.array(parents)


def total(states, gains, parents, scores):
    triplets = (scores[t, states[a], states[b], states[t + 2]] for t, (a, b) in enumerate(parents))
    return sum(gains[node, state] for node, state in enumerate(states)) + sum(triplets)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_states_are_those_found_by_enumeration(seed):
    rng = np.random.default_rng(seed)
    nodes, width = 3 + seed % 5, 3
    parents = random_parents(nodes, rng)
    gains, scores = rng.normal(size=(nodes, width)), rng.normal(size=(nodes - 2, width, width, width))
    gains[:, 1:][rng.random((nodes, width - 1)) < 0.2] = -np.inf
    expected = max(itertools.product(range(width), repeat=nodes), key=lambda s: total(s, gains, parents, scores))

    score, states = best_states(gains, parents, scores)

    assert tuple(states) == expected
    assert score == pytest.approx(total(expected, gains, parents, scores))


@pytest.mark.parametrize("parents", [[[1, 0]], [[0, 2]], [[0, 1], [0, 1], [2, 3]], [[0, 1], [0, 9]]])
def test_parents_that_are_no_earlier_edge_are_refused(parents):
    parents = np.array(parents)
    assert not is_junction_tree(parents)
    with pytest.raises(ValueError, match="junction tree"):
        best_states(np.zeros((len(parents) + 2, 2)), parents, np.zeros((len(parents), 2, 2, 2)))
