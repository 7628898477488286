"""The best states of a junction tree of triplets, by dynamic programming (Zhu, Chen and Yuille, §3.1)."""

import numpy as np

from shapegram.kernels.jit import kernel


@kernel
def _maximise(
    gains: np.ndarray, pairs: np.ndarray, scores: np.ndarray, inbox: np.ndarray, choice: np.ndarray, states: np.ndarray
) -> float:
    # inbox[n, side] is the best that the triplets hanging from an edge can add, by the states of its two ends:
    # the edge from node n to its first or second parent. Node 1 has only node 0.
    count, width = gains.shape
    for n in range(count - 1, 1, -1):
        early, late = pairs[n - 2, 0], pairs[n - 2, 1]
        side = 0 if late == 1 or pairs[late - 2, 0] == early else 1
        for a in range(width):
            for b in range(width):
                best = -np.inf
                for c in range(width):
                    value = scores[n - 2, a, b, c] + gains[n, c] + inbox[n, 0, a, c] + inbox[n, 1, b, c]
                    if value > best:
                        best, choice[n, a, b] = value, c
                inbox[late, side, a, b] += best
    best = -np.inf
    for a in range(width):
        for b in range(width):
            value = gains[0, a] + gains[1, b] + inbox[1, 0, a, b]
            if value > best:
                best, states[0], states[1] = value, a, b
    for n in range(2, count):
        states[n] = choice[n, states[pairs[n - 2, 0]], states[pairs[n - 2, 1]]]
    return best


def is_junction_tree(parents: np.ndarray) -> bool:
    """Whether each row n - 2, the parents of node n, is an edge (earlier node, later node) that exists by then."""
    edges = {(0, 1)}
    for node, (early, late) in enumerate(parents.tolist(), 2):
        if (early, late) not in edges:
            return False
        edges |= {(early, node), (late, node)}
    return True


def best_states(gains: np.ndarray, parents: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """Maximise Σ gains[n, s_n] + Σ scores[n - 2, s_a, s_b, s_n] over states s, where (a, b) = parents[n - 2].

    It takes nodes × states³ steps.
    """
    count, width = gains.shape
    if parents.shape != (count - 2, 2) or scores.shape != (count - 2, *[width] * 3) or not is_junction_tree(parents):
        raise ValueError(f"{count} nodes need {count - 2} triplets that form a junction tree.")
    states = np.zeros(count, np.int64)
    best = _maximise(
        np.ascontiguousarray(gains, np.float64),
        np.ascontiguousarray(parents, np.int64),
        np.ascontiguousarray(scores, np.float64),
        np.zeros((count, 2, width, width)),
        np.zeros((count, width, width), np.int64),
        states,
    )
    return best, states
