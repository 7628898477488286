"""An aspect's geometry (§3.1): a junction tree of triplets with Watson distributions, and its best parse."""

from typing import NamedTuple, Self

import numpy as np

from shapegram.detection.keypoints.voting import SLACK, Constellation, Pose, level_priors
from shapegram.geometry.triangles import shape_of
from shapegram.kernels.junction_tree import best_states

IDEAL_SIDE = 4.0  # Cells. A smaller triangle has no shape to speak of on a lattice, and a larger one binds little.
PRIOR_PARSES = 3.0
PRIOR_DISTANCE = 0.1

MOVES = np.array([column + 1j * row for row in (-1, 0, 1) for column in (-1, 0, 1)])
CANDIDATES = 3
# Neighbouring triplets share most of their evidence, so each counts for less than its whole log density.
SHAPE_WEIGHT = 0.15
ANCHORING = 0.6  # The share of the search's slack that still holds a node to the pose.


def junction_tree(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order of the nodes, and the two parents in that order of each from the third on.

    Each step adds the triplet, on an edge that exists, whose sides are nearest to the ideal.
    """
    with np.errstate(divide="ignore"):
        strain = np.log(abs(places[:, None] - places) / IDEAL_SIDE) ** 2
    order, edges, parents = [0, int(strain[0].argmin())], [(0, 1)], []
    while len(order) < len(places):
        costs = strain[np.array(order)[np.array(edges)]].sum(axis=1)
        costs[:, order] = np.inf
        edge, node = divmod(int(costs.argmin()), len(places))
        parents.append(edges[edge])
        edges += [(end, len(order)) for end in edges[edge]]
        order.append(node)
    return np.array(order), np.array(parents)


class Triplets(NamedTuple):
    """Triplet t is node t + 2 and its two `parents`."""

    parents: np.ndarray
    modes: np.ndarray
    concentrations: np.ndarray

    @classmethod
    def fit(cls, parents: np.ndarray, places: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> Self:
        """From the places (parses, nodes) where the nodes were `seen`, with a prior at their own `places`."""
        shapes = _shapes(parents, np.vstack([places, seen]).T)
        weights = np.concatenate([[PRIOR_PARSES], weights])
        mean = weights @ shapes / weights.sum()
        length = np.linalg.norm(mean, axis=1)
        distance = 1 - length + PRIOR_DISTANCE * PRIOR_PARSES / weights.sum()
        return cls(parents, mean / length[:, None], 2 / distance)

    @property
    def corners(self) -> np.ndarray:
        return np.column_stack([self.parents, np.arange(len(self.parents)) + 2])

    def scores(self, candidates: np.ndarray) -> np.ndarray:
        """Log densities, less those of the modes, for all choices among each node's candidates (nodes, states)."""
        first, second, third = candidates[self.corners.T]
        shapes = shape_of(first[:, :, None, None], third[:, None, None, :], second[:, None, :, None])
        cosines = np.einsum("tabcx,tx->tabc", shapes, self.modes)
        return self.concentrations[:, None, None, None] / 2 * (cosines - 1)


def _shapes(parents: np.ndarray, places: np.ndarray) -> np.ndarray:
    return shape_of(places[parents[:, 0]], places[2:], places[parents[:, 1]])


class AspectParse(NamedTuple):
    score: float
    pose: Pose
    places: np.ndarray  # In the constellation's frame. A missing node stays at its own place.
    visible: np.ndarray


def parse_aspect(nodes: Constellation, triplets: Triplets, pose: Pose) -> AspectParse:
    places = nodes.places[:, None] + MOVES
    descriptors, present = pose.observe(places.ravel())
    responses = (descriptors.reshape(*places.shape, -1) @ nodes.filters[:, :, None])[..., 0]
    gains = responses + nodes.biases[:, None] - ANCHORING * SLACK * np.outer(nodes.spreads, abs(MOVES) ** 2)
    gains[~present.reshape(places.shape)] = -np.inf

    # State 0 is "missing": it gains nothing, and the triplets through it use the place that the pose gives it.
    rows = np.arange(len(places))
    likeliest = rows[:, None], np.argsort(-gains, axis=1)[:, :CANDIDATES]
    candidates = np.column_stack([nodes.places, places[likeliest]])
    gains = np.column_stack([np.zeros(len(places)), gains[likeliest]])
    shapes = SHAPE_WEIGHT * nodes.spreads.mean() * triplets.scores(candidates)
    score, states = best_states(gains, triplets.parents, shapes)
    return AspectParse(
        score + nodes.spreads.sum() * level_priors(pose.lattice)[pose.level], pose, candidates[rows, states], states > 0
    )
