"""Distances that follow chains of similar shapes, by diffusion over a graph of mutual nearest neighbours."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

POOL = 1000
NODES = 200
LINKS = 20
ONE_WAY_WEIGHT = np.float32(0.03)
PERSISTENCE = 0.9  # The share of what reaches a shape that it passes on.
HALVING = 0.01  # A shape's distance is halved if it gets this share of what the query keeps.


def shrinkage(query: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """What multiplies each distance: 1 where no chain leads, and less the more do. The nearest vector comes first."""
    # Chains run through what is near to the query's own neighbours, which need not be nearest to the query.
    closeness = (np.vstack([query, nearest[:LINKS]]) @ nearest[:POOL].T).max(axis=0)
    chosen = np.argsort(-closeness, kind="stable")[:NODES]
    reached = _diffused(np.vstack([query, nearest[chosen]]))
    factors = np.ones(len(nearest))
    factors[chosen] = 1 / (1 + reached[1:].clip(0) / reached[0] / HALVING)
    return factors


def _diffused(nodes: np.ndarray) -> np.ndarray:
    """How much reaches each node of what starts from the first."""
    similarity = (nodes @ nodes.T).clip(0)
    links = min(LINKS + 1, len(nodes))  # Each is also its own neighbour.
    near = similarity >= np.sort(similarity)[:, -links, None]
    weights = ((near & near.T) + ONE_WAY_WEIGHT * (near | near.T)) * similarity * similarity * similarity
    balance = weights.sum(axis=1) ** -0.5
    identity = np.eye(len(nodes), dtype=np.float32)
    system = identity - PERSISTENCE * balance * weights * balance[:, None]
    return cho_solve(cho_factor(system, check_finite=False), identity[0], check_finite=False)
