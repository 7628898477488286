"""Clusters of shapes, by Ward's method, where they are more distinct than those of an even cloud."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform

from shapegram.arrays import even_indices

MOST_CLUSTERS = 20
MOST_LINKED = 500
DIMENSIONS = 20
FEWEST_MEMBERS, LEAST_SHARE = 3, 0.05
EVEN_CLOUDS = 39


def clusters_of(scores: np.ndarray, seed: int) -> np.ndarray:
    """The cluster of each row of principal component scores, numbered from 0 by falling size."""
    scores, rng = scores[:, :DIMENSIONS], np.random.default_rng(seed)
    linked = scores[even_indices(len(scores), MOST_LINKED)]
    if len(linked) < 2 * FEWEST_MEMBERS or not scores.size:
        return np.zeros(len(scores), int)
    width, members = _best_cut(linked)
    clouds = (rng.uniform(-1, 1, linked.shape) * linked.std(axis=0) for _ in range(EVEN_CLOUDS))
    if any(_best_cut(cloud)[0] >= width for cloud in clouds):
        return np.zeros(len(scores), int)
    centres = [linked[members == cluster].mean(axis=0) for cluster in np.unique(members)]
    nearest = cdist(scores, centres).argmin(axis=1)
    return (-np.bincount(nearest)).argsort(kind="stable").argsort()[nearest]


def _best_cut(points: np.ndarray) -> tuple[float, np.ndarray]:
    """The greatest mean silhouette width, and its clusters. A cut that only sets strays apart does not count."""
    condensed = pdist(points)
    tree, distances = linkage(condensed, "ward"), squareform(condensed)
    best = -1.0, np.zeros(len(points), int)
    for count in range(2, min(MOST_CLUSTERS, len(points) // FEWEST_MEMBERS) + 1):
        members = fcluster(tree, count, "maxclust") - 1
        if (np.bincount(members) >= max(FEWEST_MEMBERS, LEAST_SHARE * len(points))).sum() > 1:
            best = max(best, (_silhouette(distances, members), members), key=lambda cut: cut[0])
    return best


def _silhouette(distances: np.ndarray, members: np.ndarray) -> float:
    sizes = np.bincount(members)
    belongs = np.eye(len(sizes), dtype=bool)[members]
    sums = distances @ belongs
    inside = sums[belongs] / np.maximum(sizes[members] - 1, 1)
    outside = np.where(belongs, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((sizes[members] > 1) * (outside - inside) / np.maximum(inside, outside)))
